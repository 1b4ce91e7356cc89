package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

var (
	errInterrupted = errors.New("the download broke off (run again to resume it)")
	errDigest      = errors.New("the download does not match its published digest, and was discarded")
)

// download puts a verified file at path, as a link to its blob.
func (r *Repo) download(ctx context.Context, file, path string, m metadata) error {
	err := r.install(ctx, file, path, m)
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		// Not wrapped: trouble with the cache must not pass for a file that the model lacks.
		return fmt.Errorf("%w: %s", errCache, err.Error())
	}
	return err
}

func (r *Repo) install(ctx context.Context, file, path string, m metadata) error {
	blob, lock := r.cache.blob(m.digest), flock.New(r.cache.lock(m.digest), flock.SetPermissions(0o666))
	for _, p := range []string{blob, lock.Path(), path} {
		if err := os.MkdirAll(filepath.Dir(p), 0o777); err != nil {
			return err
		}
	}
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if hasSize(path, m.size) {
		return nil // whoever held the lock fetched it
	}
	if !hasSize(blob, m.size) {
		partial := blob + ".incomplete"
		if err := r.complete(ctx, file, partial, m); err != nil {
			return err
		}
		if err := os.Rename(partial, blob); err != nil {
			return err
		}
	}
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	_ = os.Remove(path) // a link whose blob was deleted
	if os.Symlink(target, path) != nil {
		return os.Rename(blob, path) // as the Python client does where links are not allowed
	}
	return nil
}

// complete grows partial into the whole, verified file. It gives up after
// several broken transfers that got no further, or a second wrong digest.
func (r *Repo) complete(ctx context.Context, file, partial string, m metadata) error {
	var furthest int64
	fruitless, discarded := 0, false
	for {
		have, err := r.transfer(ctx, file, partial, m)
		if err == nil {
			err = verify(ctx, partial, m)
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errDigest) && !discarded:
			discarded, furthest = true, 0
		case errors.Is(err, errInterrupted) && have > furthest:
			furthest, fruitless = have, 0
		case errors.Is(err, errInterrupted) && fruitless < retries:
			fruitless++
		default:
			return err
		}
	}
}

// transfer appends what one request gives to partial, and returns that file's size.
func (r *Repo) transfer(ctx context.Context, file, partial string, m metadata) (have int64, err error) {
	f, err := os.OpenFile(partial, os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if have, err = f.Seek(0, io.SeekEnd); err != nil || have >= m.size {
		return have, err
	}
	if free, err := r.FreeSpace(); err == nil && free < m.size-have {
		return have, fmt.Errorf("it needs %d MB and %s has %d MB free; make room, or set HF_HUB_CACHE to a folder on another disk",
			(m.size-have)/1e6, r.cache.root, free/1e6)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	resp, err := r.remote.send(ctx, http.MethodGet, m.url, have)
	if err != nil {
		return have, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusPartialContent {
		have = 0 // the server ignores ranges
	}
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("no data for %v", stallTimeout)) })
	defer stall.Stop()

	body, buf := io.LimitReader(resp.Body, m.size-have), make([]byte, 256<<10)
	for have < m.size {
		stall.Reset(stallTimeout)
		n, readErr := body.Read(buf)
		stall.Stop()
		if _, err := f.WriteAt(buf[:n], have); err != nil {
			return have, err
		}
		have += int64(n)
		if r.progress != nil {
			r.progress(file, have, m.size)
		}
		if readErr != nil && have < m.size {
			return have, fmt.Errorf("%w at byte %d of %d: %w", errInterrupted, have, m.size, readErr)
		}
	}
	return have, f.Sync()
}

// verify checks partial against the digest, and removes it if they differ.
func verify(ctx context.Context, partial string, m metadata) error {
	h := sha256.New()
	if sha1Pattern.MatchString(m.digest) {
		h = sha1.New()
		h.Write(fmt.Appendf(nil, "blob %d\x00", m.size))
	}
	sum, err := hashFile(ctx, h, partial)
	if err != nil || sum == m.digest {
		return err
	}
	if err := os.Remove(partial); err != nil {
		return err
	}
	return fmt.Errorf("%w: got %s, want %s; check HF_ENDPOINT and any proxy", errDigest, sum, m.digest)
}
