// Package store keeps vectors in a folder of Arrow IPC files, by key.
//
// A file is written under a temporary name, renamed, and never changed, so any
// number of processes can share a folder, and any of them can be killed. Files
// are not synced: what a power cut tears fails its checksum like other damage.
// Several identities share a folder and its size limit. Files with names that
// the package did not choose are left alone.
package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// ErrDamaged means that a file or one of its rows failed its checksum.
var ErrDamaged = errors.New("the file is damaged")

// A Key is the SHA-256 of a text.
type Key [sha256.Size]byte

func (k Key) compare(other Key) int { return bytes.Compare(k[:], other[:]) }

// A Row is what is kept of one text.
type Row struct {
	Key             Key
	Vector          []float32
	Tokens, Windows int32
}

// A Store holds the rows of one identity. It is safe for concurrent use.
type Store struct {
	dir      string
	identity string
	owner    string // a digest of identity, with which file names begin
	dims     int
	maxBytes int64
	fullRows int // a file with this many rows is not merged further
}

// New returns the store in dir for vectors of length dims that were made by
// identity. The files of all identities are kept within maxBytes. New does
// not touch the disk.
func New(dir, identity string, dims int, maxBytes int64) *Store {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s", format, dims, identity))
	// A file is the unit of eviction, and a merge holds one in memory.
	fullBytes := min(32<<20, maxBytes/32)
	return &Store{
		dir: dir, identity: identity, owner: fmt.Sprintf("%x", sum[:16]),
		dims: dims, maxBytes: maxBytes,
		fullRows: min(max(int(fullBytes)/(4*dims+keyBytes+16), 1), 1<<14),
	}
}

// Get returns the rows that it has for keys, and marks their files as used.
// It reads the keys of each file, and no vector that was not asked for. It
// drops the damage that it meets. The rows are good even if there is an error.
func (s *Store) Get(keys []Key) (map[Key]Row, error) {
	found := make(map[Key]Row, len(keys))
	wanted := slices.Clone(keys)
	seen := map[string]bool{}
	r := &reader{store: s}
	var errs []error
	// A file that vanishes may have been merged into one not yet listed.
	for vanished := true; vanished && len(wanted) > 0; {
		vanished = false
		files, err := list(s.dir)
		if err != nil {
			return found, err
		}
		for _, f := range files {
			if f.owner != s.owner || f.temporary() || seen[f.path] || len(wanted) == 0 {
				continue
			}
			seen[f.path] = true
			rows, err := r.lookup(f, wanted)
			if len(rows) > 0 {
				for _, row := range rows {
					found[row.Key] = row
				}
				wanted = slices.DeleteFunc(wanted, func(k Key) bool { return found[k].Vector != nil })
				_ = os.Chtimes(f.path, time.Time{}, time.Now()) // a read-only cache still serves
			}
			switch {
			case errors.Is(err, fs.ErrNotExist):
				vanished = true
			case errors.Is(err, ErrDamaged):
				_, repair := s.merge([]file{f})
				if errors.Is(repair, ErrDamaged) {
					repair = nil
				}
				errs = append(errs, err, repair)
			case err != nil:
				errs = append(errs, err)
			}
		}
	}
	return found, errors.Join(errs...)
}

// lookup returns the sound rows of f that have one of keys.
func (r *reader) lookup(f file, keys []Key) ([]Row, error) {
	return r.collect(f, func(yield func(int) bool) {
		for _, k := range keys {
			if i, ok := r.find(k); ok && !yield(i) {
				return
			}
		}
	})
}

// collect opens f, checks its seal and returns the sound rows among indexes.
func (r *reader) collect(f file, indexes func(yield func(int) bool)) (rows []Row, err error) {
	in, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer func() {
		_ = in.Close() // opened only to read
		if errors.Is(err, ErrDamaged) {
			err = fmt.Errorf("%s: %w", f.path, err)
		}
	}()
	seal, err := r.load(in, f.rows)
	if err != nil {
		return nil, err
	}
	if seal != f.seal {
		return nil, ErrDamaged
	}
	for i := range indexes {
		switch row, rowErr := r.row(i); {
		case rowErr == nil:
			rows = append(rows, row)
		case errors.Is(rowErr, ErrDamaged):
			err = rowErr
		default:
			return rows, rowErr
		}
	}
	return rows, err
}

// Put saves rows, whose vectors have the store's length, and then merges small
// files and evicts old ones.
func (s *Store) Put(rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	for part := range slices.Chunk(slices.Clone(rows), s.fullRows) {
		if _, err := s.write(part); err != nil {
			return errors.Join(err, s.evict())
		}
	}
	return errors.Join(s.compact(), s.evict())
}

// write sorts rows in place and publishes them, without repeats, as one file.
func (s *Store) write(rows []Row) (file, error) {
	slices.SortFunc(rows, func(a, b Row) int { return a.Key.compare(b.Key) })
	rows = slices.CompactFunc(rows, func(a, b Row) bool { return a.Key == b.Key })

	stem := filepath.Join(s.dir, fmt.Sprintf("%s-%016x", s.owner, rand.Uint64()))
	out, err := os.OpenFile(stem+".tmp", os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return file{}, err
	}
	f := file{owner: s.owner, rows: len(rows)}
	if err = s.encode(out, rows); err == nil {
		f.seal, err = (&reader{store: s}).load(out, f.rows)
	}
	if err = errors.Join(err, out.Close()); err == nil {
		f.path = fmt.Sprintf("%s-%d-%016x.arrow", stem, f.rows, f.seal)
		err = os.Rename(out.Name(), f.path)
	}
	if err != nil {
		return file{}, errors.Join(err, remove(out.Name()))
	}
	return f, nil
}

// A file is what a name in the folder says: OWNER-RANDOM-ROWS-SEAL.arrow, or
// OWNER-RANDOM.tmp while it is written.
type file struct {
	path  string
	owner string
	rows  int
	seal  uint64
}

var fileName = regexp.MustCompile(`^([0-9a-f]{32})-[0-9a-f]{16}(?:\.tmp|-([1-9][0-9]{0,5})-([0-9a-f]{16})\.arrow)$`)

func (f file) temporary() bool { return f.rows == 0 }

// list returns the package's files in dir, which need not exist.
func list(dir string) ([]file, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []file
	for _, e := range entries {
		m := fileName.FindStringSubmatch(e.Name())
		if m == nil || !e.Type().IsRegular() {
			continue
		}
		// The pattern admits only numbers that parse, or none, which leaves 0.
		rows, _ := strconv.Atoi(m[2])
		seal, _ := strconv.ParseUint(m[3], 16, 64)
		files = append(files, file{filepath.Join(dir, e.Name()), m[1], rows, seal})
	}
	return files, nil
}

// remove removes a file, unless another process already has.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
