package atomicfile

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits until no other caller, in any process, holds the path. It locks
// path+".lock", which unlock removes. One that a killed process leaves holds nobody up.
func Lock(ctx context.Context, path string) (unlock func(), _ error) {
	for {
		lock := flock.New(path+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return nil, fmt.Errorf("%s: %w", lock.Path(), cause(err))
		}
		held, err := lock.Stat()
		if named, _ := os.Stat(lock.Path()); err == nil && os.SameFile(held, named) {
			return func() { release(lock) }, nil
		}
		// The last holder removed the file after this caller had opened it.
		if _ = lock.Close(); err != nil {
			return nil, err
		}
	}
}

// release removes the file while it is locked, so that it cannot be another's by
// then. Windows removes only a file that nobody has open, which does as well.
func release(lock *flock.Flock) {
	if runtime.GOOS == "windows" {
		_, _ = lock.Close(), os.Remove(lock.Path())
	} else {
		_, _ = os.Remove(lock.Path()), lock.Close()
	}
}
