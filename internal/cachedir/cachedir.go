// Package cachedir says where traitvec keeps what it can fetch or compute again.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
)

// Default returns $TRAITVEC_CACHE, or else the folder "traitvec" in
// [os.UserCacheDir].
func Default() (string, error) {
	if dir := os.Getenv("TRAITVEC_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder: %w; set TRAITVEC_CACHE", err)
	}
	return filepath.Join(dir, "traitvec"), nil
}
