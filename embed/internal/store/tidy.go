package store

import (
	"errors"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	// Files of one tier are merged once there are 1<<tierBits of them. A row
	// is thus rewritten at most five times, and at most 35 files are not full.
	tierBits = 3
	// A temporary file lives for the length of one write, unless its writer is killed.
	staleAfter = 10 * time.Minute
)

func tier(rows int) int { return (bits.Len(uint(rows)) - 1) / tierBits }

// compact merges small files. The lock only keeps two processes from storing
// the same rows twice, so nobody waits for it.
func (s *Store) compact() (err error) {
	lock := flock.New(filepath.Join(s.dir, "merge.lock"), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	files, err := list(s.dir)
	if err != nil {
		return err
	}
	var errs []error
	tiers := map[int][]file{}
	for i := 0; i < len(files); i++ {
		f := files[i]
		if f.owner != s.owner || f.temporary() || f.rows >= s.fullRows {
			continue
		}
		t := tier(f.rows)
		tiers[t] = append(tiers[t], f)
		rows := 0
		for _, f := range tiers[t] {
			rows += f.rows
		}
		if len(tiers[t]) == 1<<tierBits || rows >= s.fullRows {
			merged, err := s.merge(tiers[t])
			files, errs = append(files, merged), append(errs, err)
			tiers[t] = nil
		}
	}
	return errors.Join(errs...)
}

// merge replaces files by one with their sound rows, last used when the latest
// of them was. It returns the zero file if it wrote none, and ErrDamaged if it
// dropped anything.
func (s *Store) merge(files []file) (merged file, err error) {
	var (
		rows   []Row
		used   time.Time
		damage error
	)
	r := &reader{store: s}
	for _, f := range stat(files) {
		sound, err := r.collect(f.file, func(yield func(int) bool) {
			for i := 0; i < f.rows && yield(i); i++ {
			}
		})
		if errors.Is(err, ErrDamaged) {
			damage = err
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return file{}, err
		}
		rows = append(rows, sound...)
		if f.used.After(used) {
			used = f.used
		}
	}
	if len(rows) > 0 {
		if merged, err = s.write(rows); err != nil {
			return file{}, err
		}
		_ = os.Chtimes(merged.path, time.Time{}, used) // only the order of eviction depends on it
	}
	for _, f := range files {
		// Windows keeps a file that a reader has open. A later merge gets it.
		_ = os.Remove(f.path)
	}
	return merged, damage
}

// evict removes stale temporary files, and then the least recently used files
// of any identity until the rest fit.
func (s *Store) evict() error {
	files, err := list(s.dir)
	if err != nil {
		return err
	}
	entries := stat(files)
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	var total int64
	for _, e := range entries {
		if !e.temporary() {
			total += e.size
		} else if time.Since(e.used) > staleAfter {
			err = errors.Join(err, remove(e.path))
		}
	}
	var stuck error
	for _, e := range entries {
		if total <= s.maxBytes || e.temporary() {
			continue
		}
		if err := remove(e.path); err != nil {
			stuck = err
		} else {
			total -= e.size
		}
	}
	if total > s.maxBytes {
		return errors.Join(err, stuck)
	}
	return err
}

// Usage returns the size of the files that all stores have in dir.
func Usage(dir string) (int64, error) {
	files, err := list(dir)
	var total int64
	for _, e := range stat(files) {
		total += e.size
	}
	return total, err
}

type entry struct {
	file
	size int64
	used time.Time
}

// stat describes those of files that are still there.
func stat(files []file) []entry {
	var entries []entry
	for _, f := range files {
		if info, err := os.Stat(f.path); err == nil {
			entries = append(entries, entry{f, info.Size(), info.ModTime()})
		}
	}
	return entries
}
