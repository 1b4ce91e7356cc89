package sandbox

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// The most that an image may unpack to.
const (
	maxImageBytes   = 40 << 30
	maxImageEntries = 1000
)

// pinned refuses a name that a registry could point at another image.
func pinned(image string) (name.Digest, error) {
	ref, err := name.NewDigest(image, name.StrictValidation)
	if err != nil || strings.HasPrefix(image, "-") {
		return ref, fmt.Errorf("the image %q is not pinned; it must be named as REGISTRY/NAME@sha256:DIGEST", image)
	}
	return ref, nil
}

// pull returns the folder in cache that holds an image's files, and fetches them
// if it does not exist. The folder appears only after every digest has matched.
func pull(ctx context.Context, ref name.Digest, cache string) (string, error) {
	dir := filepath.Join(cache, strings.ReplaceAll(ref.DigestStr(), ":", "-"))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	image, err := remote.Image(ref, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return "", err
	}
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return "", err
	}
	if err := unpack(image, partial); err != nil {
		return "", errors.Join(err, os.RemoveAll(partial))
	}
	return dir, os.Rename(partial, dir)
}

// unpack writes plain files and folders, inside dir alone, and refuses all else.
func unpack(image v1.Image, dir string) error {
	config, err := image.ConfigFile()
	if err != nil {
		return err
	}
	if config.OS != runtime.GOOS || config.Architecture != runtime.GOARCH {
		return fmt.Errorf("it is for %s/%s, and this machine is %s/%s", config.OS, config.Architecture, runtime.GOOS, runtime.GOARCH)
	}
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	u := unpacker{bytesLeft: maxImageBytes, entriesLeft: maxImageEntries}
	if u.root, err = os.OpenRoot(dir); err != nil {
		return err
	}
	defer func() { _ = u.root.Close() }()
	for _, l := range layers {
		contents, err := l.Uncompressed()
		if err != nil {
			return err
		}
		if err := errors.Join(u.layer(contents), contents.Close()); err != nil {
			return err
		}
	}
	return nil
}

type unpacker struct {
	root                   *os.Root
	bytesLeft, entriesLeft int64
}

func (u *unpacker) layer(contents io.Reader) error {
	for in := tar.NewReader(contents); ; {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			// The digest is checked when the last byte is read.
			if _, err = io.CopyN(io.Discard, contents, 1<<20); err == io.EOF { //nolint:errorlint // only a clean end will do
				return nil
			}
			return errors.Join(errors.New("a layer does not end as its digest says"), err)
		} else if err != nil {
			return err
		}
		u.bytesLeft, u.entriesLeft = u.bytesLeft-max(0, header.Size), u.entriesLeft-1
		switch {
		case u.bytesLeft < 0 || u.entriesLeft < 0:
			err = fmt.Errorf("the image is over the limit of %d GiB or %d files", maxImageBytes>>30, maxImageEntries)
		case header.Typeflag == tar.TypeDir:
			err = u.root.MkdirAll(path.Clean(header.Name), 0o755)
		case header.Typeflag == tar.TypeReg:
			err = u.file(header, in)
		default:
			err = errors.New("only plain files and folders may be in the image")
		}
		if err != nil {
			return fmt.Errorf("%q: %w", header.Name, err)
		}
	}
}

func (u *unpacker) file(header *tar.Header, contents io.Reader) error {
	f, err := u.root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, header.FileInfo().Mode()&0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, contents)
	return errors.Join(err, f.Sync(), f.Close())
}
