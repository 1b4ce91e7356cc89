package embed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/traitvec/traitvec/embed/internal/store"
	"github.com/traitvec/traitvec/internal/cachedir"
)

const (
	defaultCacheBytes = 4 << 30
	batchBytesPerCore = 24_000
	// longPrefix is the length in bytes from which a common prefix is worth sharing.
	longPrefix = 64
)

// CacheOptions configure [Cached]. The zero value is ready to use.
type CacheOptions struct {
	// Dir is the cache's folder. The default is [DefaultCacheDir].
	Dir string
	// MaxBytes bounds the folder, over all embedders; the least recently used
	// files go first. The default is 4 GiB.
	MaxBytes int64
	// Batch is the number of texts handed to the backend, and saved, at a
	// time. By default a batch has about 24 kB of text for each core and at
	// least two texts, and grows to keep texts with a long common prefix together.
	Batch int
	// Progress is called before the first batch and after each, with the bytes
	// of text that the call has embedded and has to embed in all. It is not
	// called when every text is cached.
	Progress func(done, total int64)
	// Warn is told once that the cache is damaged, and once that it cannot be
	// read or written. Neither fails a call.
	Warn func(error)
}

// DefaultCacheDir returns $TRAITVEC_CACHE, or else the folder "traitvec" in
// [os.UserCacheDir].
func DefaultCacheDir() (string, error) { return cachedir.Default() }

// CacheUsage returns the size of the embeddings in dir, or in
// [DefaultCacheDir] if dir is empty. A folder that does not exist holds none.
func CacheUsage(dir string) (bytes int64, err error) {
	if dir, err = cacheDir(dir); err != nil {
		return 0, err
	}
	return store.Usage(dir)
}

func cacheDir(dir string) (string, error) {
	if dir != "" {
		return dir, nil
	}
	return DefaultCacheDir()
}

// Cached returns an Embedder that keeps e's embeddings on disk, in Arrow IPC
// files, by e's [Identity] and the SHA-256 of each text. Texts are not stored.
// Any number of processes can share the cache.
//
// Texts that are not cached go to e once each, in sorted order. Each batch is
// saved before the next begins, so a run that fails or is killed goes on where
// it stopped. If e returns an error along with an embedding for each text,
// those that have a Vector are saved too.
func Cached(e Embedder, o CacheOptions) Embedder {
	return &cache{Embedder: e, options: o}
}

type cache struct {
	Embedder
	options           CacheOptions
	damaged, unusable sync.Once
}

func (c *cache) Embed(ctx context.Context, texts []string) ([]Embedding, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	id := c.Identity()
	disk, err := c.open(id)
	if err != nil {
		return nil, err
	}
	places := make(map[store.Key][]int, len(texts))
	var keys []store.Key
	for i, text := range texts {
		k := keyOf(text)
		if places[k] = append(places[k], i); len(places[k]) == 1 {
			keys = append(keys, k)
		}
	}
	out := make([]Embedding, len(texts))
	deliver := func(r store.Row) {
		for n, i := range places[r.Key] {
			if n > 0 {
				r.Vector = slices.Clone(r.Vector) // the caller may change one of them
			}
			out[i] = Embedding{Vector: r.Vector, Tokens: int(r.Tokens), Windows: int(r.Windows)}
		}
	}

	var found map[store.Key]store.Row
	if disk != nil {
		found, err = disk.Get(keys)
		c.warn(err)
	}
	var misses []string
	for _, k := range keys {
		if r, ok := found[k]; ok {
			deliver(r)
		} else {
			misses = append(misses, texts[places[k][0]])
		}
	}
	if len(misses) == 0 {
		return out, nil
	}

	slices.Sort(misses)
	done, total := int64(0), textBytes(misses)
	c.progress(done, total)
	for len(misses) > 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n := min(c.options.Batch, len(misses))
		if n == 0 {
			n = batchLen(misses, batchBytesPerCore*runtime.GOMAXPROCS(0))
		}
		rows, err := c.compute(ctx, id, misses[:n:n])
		if disk != nil {
			c.warn(disk.Put(rows))
		}
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			deliver(r)
		}
		done += textBytes(misses[:n])
		c.progress(done, total)
		misses = misses[n:]
	}
	return out, nil
}

// open returns the store for id, or nil if there is no folder for one.
func (c *cache) open(id Identity) (*store.Store, error) {
	o := c.options
	if o.MaxBytes < 0 || o.Batch < 0 {
		return nil, fmt.Errorf("cache size %d and batch size %d must not be negative; 0 means the default", o.MaxBytes, o.Batch)
	}
	if id.Dimensions < 1 {
		return nil, fmt.Errorf("embedder %q states %d dimensions; it needs at least 1", id.Model, id.Dimensions)
	}
	identity, err := json.Marshal(id)
	if err != nil {
		return nil, err
	}
	dir, err := cacheDir(o.Dir)
	if err != nil {
		c.warn(err)
		return nil, nil
	}
	return store.New(dir, string(identity), id.Dimensions, cmp.Or(o.MaxBytes, defaultCacheBytes)), nil
}

// compute asks the backend for texts and checks its answer. The rows are worth
// saving even if there is an error.
func (c *cache) compute(ctx context.Context, id Identity, texts []string) ([]store.Row, error) {
	got, err := c.Embedder.Embed(ctx, texts)
	if len(got) != len(texts) {
		return nil, cmp.Or(err, fmt.Errorf("embedder %q returned %d embeddings for %d texts", id.Model, len(got), len(texts)))
	}
	rows := make([]store.Row, 0, len(got))
	for i, e := range got {
		switch {
		case len(e.Vector) != id.Dimensions:
			err = cmp.Or(err, fmt.Errorf("embedder %q returned a vector of %d dimensions, not %d", id.Model, len(e.Vector), id.Dimensions))
		case slices.ContainsFunc(e.Vector, notFinite):
			err = cmp.Or(err, fmt.Errorf("embedder %q returned a vector with NaN or infinity", id.Model))
		default:
			rows = append(rows, store.Row{Key: keyOf(texts[i]), Vector: e.Vector, Tokens: int32(e.Tokens), Windows: int32(e.Windows)})
		}
	}
	return rows, err
}

func (c *cache) progress(done, total int64) {
	if c.options.Progress != nil {
		c.options.Progress(done, total)
	}
}

func (c *cache) warn(err error) {
	if err == nil || c.options.Warn == nil {
		return
	}
	once, outcome := &c.unusable, "some texts may be embedded again next time"
	if errors.Is(err, store.ErrDamaged) {
		once, outcome = &c.damaged, "what it lost is embedded again"
	}
	once.Do(func() { c.options.Warn(fmt.Errorf("embedding cache: %w; %s", err, outcome)) })
}

// batchLen returns how many of the sorted texts make the next batch: enough to
// fill budget bytes, and at least two. If that would part two texts with a long
// common prefix, it looks as far again for the cut that parts the least.
func batchLen(texts []string, budget int) int {
	n, size := 0, 0
	for ; n < len(texts) && (n < 2 || size < budget); n++ {
		size += len(texts[n])
	}
	best, least := n, math.MaxInt
	for limit := 2 * size; n < len(texts); n++ {
		shared := commonPrefix(texts[n-1], texts[n])
		if shared < longPrefix {
			return n
		}
		if shared < least {
			best, least = n, shared
		}
		if size >= limit {
			return best
		}
		size += len(texts[n])
	}
	return n
}

func commonPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func keyOf(text string) store.Key { return sha256.Sum256([]byte(text)) }

func notFinite(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }

func textBytes(texts []string) (n int64) {
	for _, t := range texts {
		n += int64(len(t))
	}
	return n
}
