package scan

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// readFile reads a zip or tar archive, which it knows by its first bytes, or else the file itself.
func (t *tree) readFile(name string, info fs.FileInfo) (archive bool, err error) {
	f, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer func() { _ = f.Close() }() // it was only read
	r := bufio.NewReader(f)
	peeked, _ := r.Peek(512) // a shorter file is no tar, and any other error comes again
	switch start := string(peeked); {
	case info.Size() > maxBytes:
		return false, errTooLarge
	case strings.HasPrefix(start, "PK\x03\x04") || strings.HasPrefix(start, "PK\x05\x06"):
		err = t.readZip(f, info.Size())
	case strings.HasPrefix(start, "\x1f\x8b"):
		var unpacked io.Reader
		if unpacked, err = gzip.NewReader(r); err == nil {
			err = t.readTar(unpacked)
		}
	case len(start) == 512 && strings.HasPrefix(start[257:], "ustar") && strings.Contains(start, "\x00"):
		err = t.readTar(r)
	case strings.HasPrefix(start, "BZh9") || strings.HasPrefix(start, "\xfd7zXZ") || strings.HasPrefix(start, "\x28\xb5\x2f\xfd") ||
		strings.HasPrefix(start, "7z\xbc\xaf") || strings.HasPrefix(start, "Rar!\x1a"):
		return true, errors.New("only zip, tar and tar.gz archives are read; unpack it, and scan the folder")
	default:
		return false, t.add(filepath.Base(name), info.Mode(), info.Size(), func() (io.ReadCloser, error) { return io.NopCloser(r), nil })
	}
	if err != nil && !errors.Is(err, errTooLarge) {
		err = fmt.Errorf("the archive cannot be read (%w); download it again, or unpack it and scan the folder", err)
	}
	return true, err
}

// entryName returns an entry's path in the tree. It refuses one that would be unpacked elsewhere.
func (t *tree) entryName(stated string) (name string, ok bool) {
	name = strings.ReplaceAll(stated, `\`, "/")
	climbs := strings.Contains("/"+name+"/", "/../")
	if name = path.Clean(name); climbs || !fs.ValidPath(name) || len(name) > 1 && name[1] == ':' || len(name) > 4096 {
		t.refuse("(outside) "+strings.ReplaceAll(stated[:min(len(stated), 200)], "/", `\`), "its path leads out of the folder that the archive is unpacked in")
		return "", false
	}
	return name, true
}

func (t *tree) readZip(r io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, e := range archive.File {
		// The package refuses an entry that is longer than it says.
		mode, size := e.Mode(), int64(min(e.UncompressedSize64, maxBytes+1))
		switch name, ok := t.entryName(e.Name); {
		case !ok || mode.IsDir() && size == 0:
			err = t.count(0)
		case e.Flags&1 != 0:
			t.refuse(name, "encrypted")
			err = t.count(0)
		case mode&fs.ModeSymlink != 0:
			err = t.readZipLink(name, e)
		default:
			err = t.add(name, mode, size, e.Open)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) readZipLink(name string, e *zip.File) error {
	r, err := e.Open()
	if err != nil {
		return err
	}
	target, err := io.ReadAll(io.LimitReader(r, 4096))
	t.addLink(name, string(target))
	return errors.Join(err, r.Close(), t.count(int64(len(target))))
}

func (t *tree) addLink(name, target string) {
	if earlier, twice := t.links[name]; twice && earlier != target {
		t.refuse(name, "in the archive twice")
	}
	t.links[name] = target
}

func (t *tree) readTar(r io.Reader) error {
	// Headers count too, or they could be unpacked without end.
	limited := &io.LimitedReader{R: r, N: maxBytes + maxEntries<<11}
	archive := tar.NewReader(limited)
	for {
		h, err := archive.Next()
		switch {
		case limited.N <= 0:
			return errTooLarge
		case errors.Is(err, io.EOF):
			return checkEnd(limited)
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		}
		switch name, ok := t.entryName(h.Name); {
		case !ok || h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeXGlobalHeader:
			err = t.count(0)
		case h.Typeflag == tar.TypeSymlink || h.Typeflag == tar.TypeLink:
			if h.Typeflag == tar.TypeLink && !path.IsAbs(h.Linkname) { // a hard link's target starts at the top
				h.Linkname = strings.Repeat("../", strings.Count(name, "/")) + h.Linkname
			}
			t.addLink(name, h.Linkname)
			err = t.count(int64(len(h.Linkname)))
		default:
			err = t.add(name, h.FileInfo().Mode(), h.Size, func() (io.ReadCloser, error) { return io.NopCloser(archive), nil })
		}
		if err != nil {
			return err
		}
	}
}

// checkEnd refuses anything but padding after a tar's last entry, since some programs read on.
func checkEnd(r *io.LimitedReader) error {
	block := make([]byte, 32<<10)
	for {
		n, err := r.Read(block)
		switch {
		case strings.Trim(string(block[:n]), "\x00") != "":
			return errors.New("more follows its end")
		case r.N <= 0:
			return errTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}
