package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/traitvec/traitvec/embed/internal/model"
	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/reader"
)

// files are a model's large files, which may not be downloaded yet.
type files struct {
	*model.Model
	shards []string
	digest string
	// adapter is set for the reader.
	adapter []byte
	// size counts their bytes, and missing those still to download.
	size, missing int64
}

// findFiles also takes the digest: of what sha256sum prints for the files that
// define the network, then a line with the context, and then one for any adapter.
func findFiles(ctx context.Context, m *model.Model, adapted bool) (*files, error) {
	shards, err := m.Shards(ctx)
	if err != nil {
		return nil, err
	}
	f := &files{Model: m, shards: shards}
	var listing []byte
	for _, name := range append([]string{"config.json", "tokenizer.json"}, shards...) {
		info, err := m.Repo.Stat(ctx, name)
		if err != nil {
			return nil, err
		}
		listing = fmt.Appendf(listing, "%s  %s\n", info.SHA256, name)
		if f.size += info.Size; !info.Local {
			f.missing += info.Size
		}
	}
	listing = fmt.Appendf(listing, "%d\n", m.Context)
	if adapted {
		if f.adapter, err = findAdapter(m, listing); err != nil {
			return nil, err
		}
		listing = fmt.Appendf(listing, "%x  %s\n", sha256.Sum256(f.adapter), reader.AdapterFile)
	}
	f.digest = fmt.Sprintf("sha256:%x", sha256.Sum256(listing))
	return f, nil
}

// findAdapter returns the adapter in the model's folder, or else ours, if the listing is that of its base.
func findAdapter(m *model.Model, listing []byte) ([]byte, error) {
	if m.Repo.Folder != "" {
		if data, err := os.ReadFile(filepath.Join(m.Repo.Folder, reader.AdapterFile)); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
	}
	if fmt.Sprintf("%x", sha256.Sum256(listing)) != reader.BaseDigest {
		return nil, fmt.Errorf("%w: its files are not those of %s@%s, for which the adapter was made", ErrNotReader, reader.Model, reader.Revision)
	}
	return []byte(reader.Adapter), nil
}

// tokenizer puts the instruction before each text or, for the reader, beside it.
func (f *files) tokenizer(ctx context.Context, instruction string) (*model.Reader, error) {
	if f.adapter == nil {
		return f.Reader(ctx, instruction)
	}
	r, err := f.Reader(ctx, "")
	if err != nil {
		return nil, err
	}
	return r, r.Beside(cmp.Or(instruction, reader.SharedClaim), reader.Context)
}

// checkRoom refuses a download that would be of no use. Weights that are
// already here do run in too little memory, slowly, since they are mapped.
func (f *files) checkRoom(warn func(error)) error {
	const remedy = "use a smaller model, or a server"
	// A size that the system does not tell is taken to be enough.
	if memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)(); err == nil && uint64(f.size) > memory {
		short := fmt.Errorf("the model's %.1f GB do not fit in the %.1f GB of memory here; %s", float64(f.size)/1e9, float64(memory)/1e9, remedy)
		if f.missing > 0 {
			return short
		}
		if warn != nil {
			warn(short)
		}
	}
	if free, err := f.Repo.FreeSpace(); err == nil && f.missing > free {
		return fmt.Errorf("the download needs %.1f GB, and the disk has %.1f GB free; set HF_HOME to a larger disk, %s", float64(f.missing)/1e9, float64(free)/1e9, remedy)
	}
	return nil
}

func (f *files) network(ctx context.Context, fast bool) (*safetensors.Weights, network.Network, error) {
	o := network.Options{Fast: fast}
	if f.adapter != nil {
		var err error
		if o.Adapter, err = safetensors.Parse(f.adapter); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", reader.AdapterFile, err)
		}
	}
	var paths []string
	for _, shard := range f.shards {
		path, err := f.Repo.Fetch(ctx, shard)
		if err != nil {
			return nil, nil, err
		}
		paths = append(paths, path)
	}
	weights, err := safetensors.Open(paths...)
	if err != nil {
		return nil, nil, err
	}
	net, err := network.New(f.Config, weights, o)
	if err != nil {
		return nil, nil, errors.Join(err, weights.Close())
	}
	return weights, net, nil
}
