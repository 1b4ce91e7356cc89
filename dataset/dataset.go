// Package dataset reads labelled edits to text files.
//
// [Load] reads a pairs file or a dataset folder for training and evaluation,
// and [ReadPairs] reads the same inputs for scoring. The formats and their
// limits are described in docs/datasets.md.
package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/internal/rows"
	"github.com/traitvec/traitvec/internal/textfile"
)

const (
	maxTextBytes  = 2 << 20
	maxFileBytes  = 512 << 20
	maxTotalBytes = int64(2) << 30
	maxPairs      = 100_000

	minNonZeroPairs = 6
)

// ErrNoPairs matches the error for a dataset that needs pairs, and has none.
var ErrNoPairs = errors.New("no pairs")

// A Pair is one edit: a text before and after it.
type Pair struct {
	ID     string // unique in its dataset
	Group  string // pairs of one group are held out together
	Kind   string // the author's category for the edit, if any
	Before string
	After  string
	Label  float64 // how far the edit moves the trait, from -1 to 1
	Source string  // "file:line", or "file:row" for Parquet and Arrow

	Columns Columns // the row's other columns
}

// A File is a named text.
type File struct {
	Name string
	Text string
}

// A Dataset is a trait with its labelled pairs.
type Dataset struct {
	Trait      Trait
	Pairs      []Pair
	Background []File // ordinary text, named relative to trait.yaml

	// Unlabelled holds the rows whose label is blank. They are not among Pairs, and have no part in training.
	Unlabelled []Pair
}

// Options say where the base files of a dataset with an [Upstream] come from.
// Other datasets ignore them.
type Options struct {
	// Upstream is a folder with a checkout, or a URL prefix that serves the
	// repository's files. The default is raw.githubusercontent.com at the commit.
	Upstream string
	// CacheDir keeps downloads by digest. The default is $TRAITVEC_CACHE, or
	// else the folder "traitvec" in [os.UserCacheDir].
	CacheDir string
}

// Load reads a pairs file, or a folder that holds trait.yaml and pairs.EXT,
// pairs/*.EXT or both. The trait of a lone file is named after the file.
// A folder whose trait has a claim needs no pairs.
// Every pair is given a group. The error lists every bad row.
func Load(ctx context.Context, path string, o Options) (*Dataset, error) {
	return load(ctx, disk{}, path, o)
}

// LoadFS is like [Load] for the dataset folder at the root of fsys.
func LoadFS(ctx context.Context, fsys fs.FS, o Options) (*Dataset, error) {
	return load(ctx, portable{fsys}, ".", o)
}

func load(ctx context.Context, fsys fs.FS, path string, o Options) (*Dataset, error) {
	b := newBuilder(fsys, true)
	trait, files, err := b.open(path, o)
	if err != nil {
		return nil, err
	}
	background, backgroundErr := readBackground(fsys, path, trait.Background)
	for _, f := range background {
		b.size += int64(len(f.Text))
	}
	if err := errors.Join(backgroundErr, b.read(ctx, files)); err != nil {
		return nil, err
	}
	d := &Dataset{Trait: trait, Background: background}
	var bases, blankBases []*textFile
	for i, p := range b.pairs {
		if b.blank[i] {
			d.Unlabelled, blankBases = append(d.Unlabelled, p), append(blankBases, b.bases[i])
		} else {
			d.Pairs, bases = append(d.Pairs, p), append(bases, b.bases[i])
		}
	}
	// Apart, so that a row with no label cannot join two groups, and so change the digest.
	assignGroups(d.Pairs, bases)
	assignGroups(d.Unlabelled, blankBases)
	return d, nil
}

// ReadPairs reads the pairs of anything that [Load] accepts, for scoring. It
// ignores labels, needs no trait.yaml, and keeps only the groups that are stated.
func ReadPairs(ctx context.Context, path string, o Options) ([]Pair, error) {
	b := newBuilder(disk{}, false)
	_, files, err := b.open(path, o)
	if err != nil {
		return nil, err
	}
	if err := b.read(ctx, files); err != nil {
		return nil, err
	}
	return b.pairs, nil
}

// open returns the trait and the pairs files of the dataset at path, and
// points the builder at its upstream.
func (b *builder) open(path string, o Options) (Trait, []string, error) {
	info, err := fs.Stat(b.fsys, path)
	if err != nil {
		return Trait{}, nil, textfile.PathError(path, err)
	}
	if !info.IsDir() {
		return Trait{Name: stem(path)}, []string{path}, nil
	}
	trait, err := readTrait(b.fsys, filepath.Join(path, traitFile))
	if err != nil && (b.labelled || !errors.Is(err, fs.ErrNotExist)) {
		return Trait{}, nil, err
	}
	files, err := findPairFiles(b.fsys, path, trait.Include)
	if b.mayBeEmpty = b.labelled && trait.Claim != ""; err == nil && len(files) == 0 && !b.mayBeEmpty {
		err = fmt.Errorf("%s: %w file; add pairs.EXT or pairs/NAME.EXT, where EXT is %s", path, ErrNoPairs, rows.Extensions)
	}
	if err == nil && trait.Upstream != nil {
		b.upstream, err = newOrigin(*trait.Upstream, o)
	}
	return trait, files, err
}

// findPairFiles returns a folder's pairs.EXT, its pairs/*.EXT and then the
// included files. A file that is listed twice counts once.
func findPairFiles(fsys fs.FS, path string, include []string) (files []string, err error) {
	entries, err := fs.ReadDir(fsys, path)
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	var nested []string
	for _, e := range entries {
		name := filepath.Join(path, e.Name())
		if stem(name) == "pairs" && rows.FormatOf(name) != nil {
			files = append(files, name)
		}
		if e.Name() != "pairs" {
			continue
		}
		inner, err := fs.ReadDir(fsys, name)
		if err != nil {
			return nil, textfile.PathError(name, err)
		}
		for _, e := range inner {
			if !strings.HasPrefix(e.Name(), ".") && rows.FormatOf(e.Name()) != nil {
				nested = append(nested, filepath.Join(name, e.Name()))
			}
		}
	}
	files = append(files, nested...)
	for _, entry := range include {
		if name := resolve(path, entry); !slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	return files, nil
}

func stem(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// CheckTrainable reports what the labels lack for training: at least six must
// be non-zero, with one or more on each side of zero.
func (d *Dataset) CheckTrainable() error {
	var up, down int
	for _, p := range d.Pairs {
		if p.Label > 0 {
			up++
		} else if p.Label < 0 {
			down++
		}
	}
	var needs []string
	if up+down < minNonZeroPairs {
		needs = append(needs, fmt.Sprintf("at least %d pairs with a non-zero label (add %d)", minNonZeroPairs, minNonZeroPairs-up-down))
	}
	if up == 0 {
		needs = append(needs, "a label above 0 (add edits that raise the trait)")
	}
	if down == 0 {
		needs = append(needs, "a label below 0 (add edits that lower the trait)")
	}
	if len(needs) == 0 {
		return nil
	}
	return fmt.Errorf("the labels are %d above 0, %d below 0 and %d at 0; training needs %s",
		up, down, len(d.Pairs)-up-down, strings.Join(needs, " and "))
}

// Digest identifies what training sees, as "sha256:HEX": the pairs' texts,
// labels and grouping, and the background texts, all in order. Ids, kinds, the
// names of groups and files, and the file format do not enter it.
func (d *Dataset) Digest() string {
	var parts []string
	groups := map[string]int{}
	for _, p := range d.Pairs {
		if _, seen := groups[p.Group]; !seen {
			groups[p.Group] = len(groups)
		}
		label := p.Label
		if label == 0 {
			label = 0 // -0 and 0 are one label
		}
		parts = append(parts, fmt.Sprintf("pair %s %s %d", p.Digest(), strconv.FormatFloat(label, 'g', -1, 64), groups[p.Group]))
	}
	for _, f := range d.Background {
		parts = append(parts, "background "+digest(f.Text))
	}
	return "sha256:" + digest(parts...)
}

// Digest returns the hex SHA-256 of the two texts, each preceded by its length
// in bytes and a colon.
func (p Pair) Digest() string { return digest(p.Before, p.After) }

func digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		// Writing to a hash cannot fail.
		_, _ = io.WriteString(h, strconv.Itoa(len(part))+":")
		_, _ = io.WriteString(h, part)
	}
	return hex.EncodeToString(h.Sum(nil))
}
