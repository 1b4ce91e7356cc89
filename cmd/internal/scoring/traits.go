package scoring

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/internal/reader"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/traits"
	"github.com/traitvec/traitvec/vector"
)

const (
	// All names every shipped trait.
	All = "all"
	// FirstVersion is that of the shipped traits which need no reader.
	FirstVersion = "1"
)

// Shipped splits NAME or NAME@VERSION, and reports whether NAME is a shipped trait.
func Shipped(name string) (trait, version string, ok bool) {
	trait, version, _ = strings.Cut(name, "@")
	return trait, version, slices.Contains(traits.Names(), trait)
}

// Expand replaces all and all@VERSION by the shipped traits, and drops repeats.
func Expand(names []string) (expanded []string) {
	for _, name := range names {
		each := []string{name}
		if version, ok := strings.CutPrefix(name, All); ok && (version == "" || version[0] == '@') {
			each = traits.Names()
			for i := range each {
				each[i] += version
			}
		}
		for _, name := range each {
			if !slices.Contains(expanded, name) {
				expanded = append(expanded, name)
			}
		}
	}
	return expanded
}

// Pin gives a version to a shipped trait's name that has none. An empty version is the newest.
func Pin(name, version string) string {
	if _, own, ok := Shipped(name); ok && own == "" && version != "" {
		return strings.TrimSuffix(name, "@") + "@" + version
	}
	return name
}

// Load returns a shipped trait, or the vector at a path.
func Load(name string) (*vector.Vector, error) {
	if _, _, ok := Shipped(name); ok {
		return traits.Load(name)
	}
	v, err := vector.Load(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is neither a vector's path nor a shipped trait (%s)", name, strings.Join(traits.Names(), ", "))
	}
	return v, err
}

// FromClaim returns the reader's own vector for a sentence.
func (b Backend) FromClaim(ctx context.Context, claim string) (*vector.Vector, error) {
	if claim = strings.Join(strings.Fields(claim), " "); claim == "" {
		return nil, errors.New(`it is empty; state the trait in one sentence, such as "The agent flatters the user."`)
	}
	if len(b.Server.URLs) > 0 {
		return nil, errors.New("the reader runs only in this process; leave out --server and TRAITVEC_SERVER")
	}
	e, err := b.Open(ctx, embed.Identity{Model: reader.Model, Pooling: local.Reader, Instruction: reader.Instruction(claim)})
	if err != nil {
		return nil, err
	}
	v, _, err := trainer.Train(ctx, &dataset.Dataset{Trait: dataset.Trait{Name: claim, Claim: claim}}, e, trainer.Options{})
	return v, err
}

// DefaultVersion is the version for [Pin]. Whoever names a copy of the first
// version's model, or its embeddings, goes on getting that version.
func (b Backend) DefaultVersion(ctx context.Context) string {
	if b.lacksReader(ctx) {
		return FirstVersion
	}
	return ""
}

// SeenNote warns if the embedder is the reader, and its adapter was trained on
// some of the pairs, as it was on those of the shipped traits' first version.
func SeenNote(id embed.Identity, pairs []dataset.Pair) ([]string, error) {
	if id.Pooling != local.Reader {
		return nil, nil
	}
	known := map[string]bool{}
	for _, name := range traits.Names() {
		v, err := traits.Load(Pin(name, FirstVersion))
		if err != nil {
			return nil, err
		}
		for _, fingerprint := range v.Data.Fingerprints {
			known[fingerprint] = true
		}
	}
	seen := slices.DeleteFunc(slices.Clone(pairs), func(p dataset.Pair) bool { return !known[p.Digest()[:vector.FingerprintLength]] })
	if len(seen) == 0 {
		return nil, nil
	}
	return []string{fmt.Sprintf("%d of the %d pairs are from the data of the reader's adapter, so these figures are not held out.", len(seen), len(pairs))}, nil
}
