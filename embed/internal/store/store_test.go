package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/gofrs/flock"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample returns the rows numbered from first to first+n-1.
func sample(first, n, dims int) []Row {
	rows := make([]Row, n)
	for i := range rows {
		id := first + i
		rows[i] = Row{Key: sha256.Sum256(fmt.Append(nil, id)), Vector: make([]float32, dims), Tokens: int32(id + 2), Windows: int32(id%3 + 1)}
		for j := range dims {
			rows[i].Vector[j] = float32(id) + 1/float32(j+2)
		}
	}
	return rows
}

// get returns how many of rows s has, and fails if any comes back changed.
func get(t testing.TB, s *Store, rows []Row) (int, error) {
	t.Helper()
	var keys []Key
	for _, r := range rows {
		keys = append(keys, r.Key)
	}
	found, err := s.Get(keys)
	for _, want := range rows {
		if got, ok := found[want.Key]; ok && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	return len(found), err
}

func wantFound(t testing.TB, s *Store, rows []Row, want int) {
	t.Helper()
	if n, err := get(t, s, rows); n != want || err != nil {
		t.Fatalf("found %d of %d rows, want %d; error %v", n, len(rows), want, err)
	}
}

func filesOf(t testing.TB, s *Store) []file {
	t.Helper()
	files, err := list(s.dir)
	must(t, err)
	return files
}

// age makes every file of s older by d.
func age(t testing.TB, s *Store, d time.Duration) {
	t.Helper()
	for _, e := range stat(filesOf(t, s)) {
		must(t, os.Chtimes(e.path, time.Time{}, e.used.Add(-d)))
	}
}

func TestBothReadersAgreeWithWhatWasPut(t *testing.T) {
	for _, dims := range []int{1, 3, 16, 9216} {
		for _, n := range []int{1, 2, 7, 33} {
			s := New(t.TempDir(), `{"model":"m"}`, dims, 1<<30)
			want := sample(0, n, dims)
			must(t, s.Put(want))
			wantFound(t, s, sample(0, n+5, dims), n)

			f, err := os.Open(filesOf(t, s)[0].path)
			must(t, err)
			r, err := ipc.NewFileReader(f)
			must(t, err)
			b, err := r.RecordBatch(0)
			must(t, err)
			values := b.Column(4).(*array.FixedSizeList).ListValues().(*array.Float32).Float32Values()
			var got []Row
			for i := range int(b.NumRows()) {
				got = append(got, Row{
					Key(b.Column(0).(*array.FixedSizeBinary).Value(i)), values[i*dims:][:dims],
					b.Column(2).(*array.Int32).Value(i), b.Column(3).(*array.Int32).Value(i),
				})
			}
			slices.SortFunc(want, func(a, b Row) int { return a.Key.compare(b.Key) })
			if id, _ := r.Schema().Metadata().GetValue("identity"); id != s.identity || !reflect.DeepEqual(got, want) {
				t.Errorf("%d rows of %d: package ipc reads other rows, or identity %q", n, dims, id)
			}
			must(t, errors.Join(r.Close(), f.Close()))
		}
	}
}

func TestDamageAtEveryByte(t *testing.T) {
	s := New(t.TempDir(), "m", 3, 1<<30)
	rows := sample(0, 2, 3) // an even count leaves no padding
	must(t, s.Put(rows))
	path := filesOf(t, s)[0].path
	sound, err := os.ReadFile(path)
	must(t, err)
	for at := range sound {
		flipped := slices.Clone(sound)
		flipped[at] ^= 1 << (at % 8)
		for kind, data := range map[string][]byte{"flip": flipped, "cut": sound[:at]} {
			must(t, os.WriteFile(path, data, 0o600))
			n, err := get(t, s, rows)
			if n == len(rows) || !errors.Is(err, ErrDamaged) {
				t.Fatalf("%s at %d: found %d rows, error %v", kind, at, n, err)
			}
			wantFound(t, s, rows, n) // the damage is gone, and the rest is kept
			for _, f := range filesOf(t, s) {
				must(t, os.Remove(f.path))
			}
		}
	}
}

func TestDamagedVectorCostsOnlyItsRow(t *testing.T) {
	s := New(t.TempDir(), "m", 4096, 1<<30)
	rows := sample(0, 3, 4096)
	must(t, s.Put(rows))
	path := filesOf(t, s)[0].path
	data, err := os.ReadFile(path)
	must(t, err)
	data[len(data)/2] ^= 1
	must(t, os.WriteFile(path, data, 0o600))

	slices.SortFunc(rows, func(a, b Row) int { return a.Key.compare(b.Key) })
	wantFound(t, s, []Row{rows[0], rows[2]}, 2) // the middle vector is not even read
	if n, err := get(t, s, rows[1:2]); n != 0 || !errors.Is(err, ErrDamaged) {
		t.Fatalf("found %d rows, error %v", n, err)
	}
	wantFound(t, s, rows, 2)
}

func TestSmallFilesAreMerged(t *testing.T) {
	s := New(t.TempDir(), "m", 4, 1<<30)
	rows := sample(0, 600, 4)
	for i := range rows {
		must(t, s.Put(rows[i:i+1]))
		if n := len(filesOf(t, s)); n > 21 {
			t.Fatalf("%d files after %d puts", n, i+1)
		}
	}
	wantFound(t, s, rows, len(rows))
}

func TestPutDoesNotWaitForAnotherMerge(t *testing.T) {
	s := New(t.TempDir(), "m", 4, 1<<30)
	lock := flock.New(filepath.Join(s.dir, "merge.lock"))
	must(t, lock.Lock())
	for range 15 {
		must(t, s.Put(sample(0, 1, 4)))
	}
	if n := len(filesOf(t, s)); n != 15 {
		t.Fatalf("%d files while locked, want 15", n)
	}
	must(t, lock.Unlock())
	must(t, s.Put(sample(0, 1, 4)))
	if n := len(filesOf(t, s)); n != 2 {
		t.Fatalf("%d files, want 2", n)
	}
	wantFound(t, s, sample(0, 1, 4), 1)
}

func TestLeastRecentlyUsedGoFirst(t *testing.T) {
	const dims, limit = 4096, 60_000 // room for three files of one row
	dir := t.TempDir()
	a, b := New(dir, "a", dims, limit), New(dir, "b", dims, limit)
	rows := sample(0, 4, dims)
	for i := range 3 {
		must(t, a.Put(rows[i:i+1]))
		age(t, a, time.Hour)
	}
	wantFound(t, a, rows[:1], 1)
	must(t, b.Put(rows[3:]))

	wantFound(t, a, rows[1:2], 0)
	wantFound(t, a, rows, 2)
	wantFound(t, b, rows, 1)
	must(t, b.Put(sample(10, 20, dims)))
	if size, err := Usage(dir); size == 0 || size > limit || err != nil {
		t.Fatalf("%d bytes used of %d, error %v", size, limit, err)
	}
}

func TestOnlyOwnStaleFilesAreRemoved(t *testing.T) {
	s := New(t.TempDir(), "m", 4, 1)
	stale, fresh := s.owner+"-0000000000000001.tmp", s.owner+"-0000000000000002.tmp"
	names := []string{stale, fresh, "notes.tmp", "data.arrow"}
	for _, name := range names {
		path := filepath.Join(s.dir, name)
		must(t, os.WriteFile(path, []byte("half"), 0o600))
		if name != fresh {
			must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*staleAfter)))
		}
	}
	must(t, s.Put(sample(0, 1, 4)))
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(s.dir, name)); (err != nil) != (name == stale) {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

// BenchmarkColdLookup finds one row, or none, among 100,000 with a new Store,
// as a new process does. The files have as many rows as they would with vectors
// of 9,216 dimensions, and the last 2,000 rows were put one at a time.
func BenchmarkColdLookup(b *testing.B) {
	const dims, n, singly, limit = 8, 100_000, 2000, 4 << 30
	s := New(b.TempDir(), "m", dims, limit)
	s.fullRows = New(s.dir, "m", 9216, limit).fullRows
	rows := sample(0, n+1, dims)
	must(b, s.Put(rows[:n-singly]))
	for i := n - singly; i < n; i++ {
		must(b, s.Put(rows[i:i+1]))
	}
	b.Run("hit", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			wantFound(b, New(s.dir, "m", dims, limit), rows[i*7919%n:][:1], 1)
		}
	})
	b.Run("miss", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			wantFound(b, New(s.dir, "m", dims, limit), rows[n:], 0)
		}
		b.ReportMetric(float64(len(filesOf(b, s))), "files")
	})
}
