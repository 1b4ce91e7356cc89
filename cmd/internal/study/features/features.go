// Package features gives other programs what a vector's weights multiply, and the texts behind it.
package features

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/reader"
	"github.com/traitvec/traitvec/vector"
)

// A Text is one thing to embed, with its key in an embeddings file.
type Text struct {
	Text   string `json:"text"`
	SHA256 string `json:"sha256"`
}

// List gives each text its key.
func List(texts []string) (list []Text) {
	for _, text := range texts {
		list = append(list, Text{text, fmt.Sprintf("%x", sha256.Sum256([]byte(text)))})
	}
	return list
}

// NamesReader reports whether a model's name, which may be empty, stands for the reader. It opens nothing.
func NamesReader(model string) bool {
	name, _, _ := strings.Cut(model, "@")
	_, noAdapter := os.Stat(filepath.Join(model, reader.AdapterFile))
	return model == "" || strings.EqualFold(filepath.Base(name), filepath.Base(reader.Model)) || noAdapter == nil
}

// An Edit is all that a vector's rule needs to score a pair.
type Edit struct {
	ID    string `json:"id"`
	Parts []Part `json:"parts"`
}

// A Part is one embedded text. Sign and Change are as in [vector.Part]; for the
// method paper, the texts before and after have the signs -1 and 1.
type Part struct {
	Sign      int       `json:"sign"`
	Change    int       `json:"change"`
	Text      string    `json:"text"`
	Embedding []float32 `json:"embedding"`
}

// Edits are pairs as one vector cuts them.
type Edits struct {
	pairs []dataset.Pair
	diffs []vector.Diff
	whole bool
}

// Cut finds what v needs embedded for each pair.
func Cut(v *vector.Vector, pairs []dataset.Pair) (edits Edits, err error) {
	edits = Edits{pairs, make([]vector.Diff, len(pairs)), v.Method == vector.Paper}
	for i, p := range pairs {
		if edits.diffs[i], err = v.NewDiff(p); err != nil {
			return Edits{}, err
		}
	}
	return edits, nil
}

// Texts returns the distinct texts that scoring embeds, the probes' among them.
func (s Edits) Texts() []string {
	texts := vector.ProbeTexts()
	for _, d := range s.diffs {
		texts = append(texts, d.Texts()...)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// Each embeds the edits, a few at a time, and passes them to use in order.
func (s Edits) Each(ctx context.Context, e embed.Embedder, use func(Edit) error) error {
	pairs := s.pairs
	for some := range slices.Chunk(s.diffs, 64) {
		some = slices.Clone(some) // so that their embeddings are not kept
		if err := vector.Embed(ctx, e, some); err != nil {
			return err
		}
		for i, d := range some {
			parts, err := s.parts(ctx, e, d)
			if err == nil {
				err = use(Edit{pairs[i].ID, parts})
			}
			if err != nil {
				return err
			}
		}
		pairs = pairs[len(some):]
	}
	return nil
}

func (s Edits) parts(ctx context.Context, e embed.Embedder, d vector.Diff) ([]Part, error) {
	parts, texts := []Part{}, d.Texts()
	if s.whole && len(texts) > 0 {
		sides, err := e.Embed(ctx, texts) // a diff's own parts are already subtracted
		for i, side := range sides {
			parts = append(parts, Part{2*i - 1, 0, texts[i], side.Vector})
		}
		return parts, err
	}
	for i, p := range d.Parts() {
		parts = append(parts, Part{p.Sign, p.Change, texts[i], p.Vector})
	}
	return parts, nil
}
