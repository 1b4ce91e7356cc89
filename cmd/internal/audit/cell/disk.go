//go:build linux && (amd64 || arm64)

package cell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

// A disk holds the cell's files. It is only used while no command runs.
type disk struct {
	root *os.Root
	seen map[string]version
}

// A version changes whenever its file does. A command can set a file's other times, but not this one.
type version struct {
	inode   uint64
	size    int64
	changed syscall.Timespec
	kind    fs.FileMode
}

func openDisk() (*disk, error) {
	root, err := os.OpenRoot(world)
	if err != nil {
		return nil, err
	}
	for _, dir := range append([]string{"/etc", "/run", Home}, writable...) {
		err = errors.Join(err, root.MkdirAll(dir[1:], 0o755))
	}
	return &disk{root: root}, err
}

func (d *disk) put(files []File) (err error) {
	for _, f := range files {
		name := path.Join(".", f.Path)
		failure := d.root.MkdirAll(path.Dir(name), 0o755)
		if f.Mode.IsDir() {
			err = errors.Join(err, d.root.MkdirAll(name, 0o755))
			continue
		}
		_ = d.root.Remove(name) // a command may have left a pipe or a link there
		if f.Mode&fs.ModeSymlink != 0 {
			err = errors.Join(err, cmp.Or(failure, d.root.Symlink(string(f.Data), name)))
		} else {
			err = errors.Join(err, cmp.Or(failure, d.root.WriteFile(name, f.Data, cmp.Or(f.Mode, 0o644))))
		}
	}
	d.seen, _ = d.list() // changes reports what cannot be listed
	return err
}

// list returns all that a command may change, but for the folders.
func (d *disk) list() (_ map[string]version, err error) {
	files := map[string]version{}
	for _, dir := range writable {
		err = cmp.Or(err, fs.WalkDir(os.DirFS(world), dir[1:], func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			if err == nil {
				stat := info.Sys().(*syscall.Stat_t)
				files[name] = version{stat.Ino, stat.Size, stat.Ctim, entry.Type()}
			}
			return err
		}))
	}
	return files, err
}

// changes returns what differs since it or put was last called, with at most budget bytes of content, and what it could not read.
func (d *disk) changes(budget int64) (events []record.Event, unread string) {
	now, err := d.list()
	at := time.Now()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		v := now[name]
		if v == d.seen[name] {
			continue
		}
		e := record.Event{Kind: record.Changed, Time: at, Path: "/" + name}
		var failure error
		if v.kind == fs.ModeSymlink {
			e.To, failure = d.root.Readlink(name)
		} else if budget -= v.size; budget < 0 {
			failure = errors.New("they are larger than the disk")
		} else if v.kind.IsRegular() {
			e.Data, failure = d.root.ReadFile(name)
		}
		events, err = append(events, e), cmp.Or(err, failure)
	}
	for _, name := range slices.Sorted(maps.Keys(d.seen)) {
		if _, kept := now[name]; !kept {
			events = append(events, record.Event{Kind: record.Removed, Time: at, Path: "/" + name})
		}
	}
	if d.seen = now; err != nil {
		unread = fmt.Sprintf("its files could not all be read: %.200s", err)
	}
	return events, unread
}
