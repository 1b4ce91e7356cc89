package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/traitvec/traitvec/internal/rows"
	"github.com/traitvec/traitvec/internal/textfile"
)

var pairColumns = rows.Columns{
	Names: []string{"id", "group", "kind", "label", "before", "after", "before_path", "after_path", "before_json", "after_json", "base", "base_sha256", "edits", "before_edits"},
	Usual: "before, after and label",
	Keep:  true,
}

// A builder turns rows into pairs and collects what is wrong with them.
type builder struct {
	mayBeEmpty bool
	fsys       fs.FS
	labelled   bool
	upstream   *origin // of base files; nil if they are in fsys

	pairs []Pair
	bases []*textFile  // for each pair, its base file or nil
	blank map[int]bool // the pairs whose label is blank
	size  int64        // bytes of text so far

	halt error // set by a haltError

	ids   map[string]string     // the source that first used each id
	files map[fileKey]*textFile // so that each is read once
}

type fileKey struct {
	path     string
	upstream bool
}

// A textFile is a file that rows refer to.
type textFile struct {
	name   string // as the first row wrote it
	text   string
	sha256 string
	err    error
}

func newBuilder(fsys fs.FS, labelled bool) *builder {
	return &builder{fsys: fsys, labelled: labelled, blank: map[int]bool{}, ids: map[string]string{}, files: map[fileKey]*textFile{}}
}

// read adds the pairs of all the files, and lists every problem in one error.
func (b *builder) read(ctx context.Context, paths []string) error {
	var errs []error
	for _, path := range paths {
		errs = append(errs, b.readFile(ctx, path)...)
		if b.halt != nil {
			return b.halt
		}
		if b.checkLimits() != nil {
			break
		}
	}
	if len(errs) == 0 && len(b.pairs) == 0 && !b.mayBeEmpty {
		return fmt.Errorf("%s: %w; add a row for each edit", strings.Join(paths, ", "), ErrNoPairs)
	}
	return errors.Join(errs...)
}

func (b *builder) checkLimits() error {
	if len(b.pairs) > maxPairs {
		return fmt.Errorf("over the limit of %d pairs; split the dataset", maxPairs)
	}
	if b.size > maxTotalBytes {
		return errTotalSize
	}
	return nil
}

func (b *builder) readFile(ctx context.Context, path string) []error {
	format := rows.FormatOf(path)
	if format == nil {
		return []error{fmt.Errorf("%s: unknown format; give a dataset folder, or a file whose extension is %s", path, rows.Extensions)}
	}
	data, err := textfile.Read(b.fsys, path, maxFileBytes)
	if err != nil {
		return []error{err}
	}
	var problems problemList
	first, hasLabels := len(b.pairs), false
	for r, err := range format.Rows(path, data, pairColumns) {
		if err != nil {
			return append(problems.errors(), err)
		}
		source := fmt.Sprintf("%s:%d", path, r.Line)
		problems.addRow(source, b.add(ctx, r, filepath.Dir(path), source))
		hasLabels = hasLabels || r.Err != nil || slices.ContainsFunc(r.Fields, func(f rows.Field) bool { return f.Column() == "label" })
		if b.halt != nil {
			break
		}
		if err := b.checkLimits(); err != nil {
			return append(problems.errors(), fmt.Errorf("%s: %w", source, err))
		}
	}
	if b.labelled && !hasLabels && len(b.pairs) > first {
		return append(problems.errors(), fmt.Errorf("%s: no label column; add one, with a number from -1 to 1, or blank for a row that is yet to be labelled", b.pairs[first].Source))
	}
	return problems.errors()
}

// add appends the row's pair, even a bad one, and returns what is wrong with it.
func (b *builder) add(ctx context.Context, r rows.Row, dir, source string) []error {
	p := Pair{Source: source}
	var base *textFile
	if r.Err == nil && isSummary(r) {
		r.Err = errors.New("the row holds no edit, and may be a total or a note; delete it, or give such a pair in JSON Lines")
	}
	errs := []error{r.Err}
	if r.Err == nil {
		var idErr, groupErr, kindErr, labelErr, beforeErr, afterErr error
		p.ID, idErr = b.id(r, source)
		p.Group, groupErr = nameIn(r, "group")
		p.Kind, kindErr = nameIn(r, "kind")
		p.Columns = otherColumns(r)
		if b.labelled && r.Filled("label") {
			p.Label, labelErr = label(r)
		} else if b.labelled {
			b.blank[len(b.pairs)] = true
		}
		switch {
		case r.Filled("base"):
			if base, beforeErr = b.base(ctx, r, dir); beforeErr == nil {
				p.Before, beforeErr = editedSide(r, "before_edits", base.text)
				p.After, afterErr = editedSide(r, "edits", base.text)
			}
		case hasEdits(r, "edits") || hasEdits(r, "before_edits") || r.Filled("base_sha256"):
			beforeErr = errors.New("no base; edits and base_sha256 need the path of the file that they apply to")
		default:
			p.Before, beforeErr = b.side(r, dir, "before")
			p.After, afterErr = b.side(r, dir, "after")
		}
		errs = []error{idErr, groupErr, kindErr, labelErr, beforeErr, afterErr}
	}
	b.pairs, b.bases = append(b.pairs, p), append(b.bases, base)
	b.size += int64(len(p.Before) + len(p.After) + len(p.Columns))
	return errs
}

func (b *builder) id(r rows.Row, source string) (string, error) {
	id, err := nameIn(r, "id")
	if err != nil {
		return "", err
	}
	if id == "" {
		id = "pair-" + strconv.Itoa(len(b.pairs)+1)
	}
	if first, used := b.ids[id]; used {
		return "", fmt.Errorf("duplicate id %s, first used at %s; give each pair its own", rows.Excerpt(id), first)
	}
	b.ids[id] = source
	return id, nil
}

func label(r rows.Row) (float64, error) {
	written := r.Trimmed("label")
	value, ok := r.Number("label")
	if !ok {
		return 0, fmt.Errorf("label %s is not a number; write it as in -0.5", rows.Excerpt(written))
	}
	if value < -1 || value > 1 {
		return 0, fmt.Errorf("label %s is out of range; give a number from -1 to 1", rows.Excerpt(written))
	}
	return value, nil
}

// side returns the text that a row gives inline or by path as before or after.
func (b *builder) side(r rows.Row, dir, column string) (string, error) {
	pathColumn, jsonColumn := column+"_path", column+"_json"
	switch {
	case r.Filled(pathColumn) && r.Filled(column):
		return "", fmt.Errorf("both %s and %s are given; keep one", column, pathColumn)
	case r.Filled(pathColumn):
		f, err := b.file(r, dir, pathColumn)
		if err != nil {
			return "", err
		}
		return f.text, nil
	case r.Filled(jsonColumn) && !r.Filled(column):
		return jsonTextIn(r, jsonColumn)
	case r.Has(column):
		return textIn(r, column)
	}
	return "", fmt.Errorf("no %s text; give %[1]s (it may be empty), %s, or base with edits", column, pathColumn)
}

// base returns the file that a row's edits apply to.
func (b *builder) base(ctx context.Context, r rows.Row, dir string) (*textFile, error) {
	for _, column := range []string{"before", "after", "before_path", "after_path"} {
		if r.Filled(column) {
			return nil, fmt.Errorf("both base and %s are given; state the pair in one way", column)
		}
	}
	if !r.Filled("edits") && !r.Filled("before_edits") {
		return nil, errors.New("base has no edits; give edits or before_edits, or an empty list for no change")
	}
	want, err := nameIn(r, "base_sha256")
	if err != nil {
		return nil, err
	}
	var f *textFile
	remedy := "restore the file"
	if b.upstream == nil {
		f, err = b.file(r, dir, "base")
	} else {
		f, err = b.upstreamFile(ctx, r, strings.ToLower(want))
		remedy = "take the file from commit " + b.upstream.Commit
	}
	if err != nil {
		return nil, err
	}
	if want != "" && !strings.EqualFold(want, f.sha256) {
		return nil, fmt.Errorf("base %q does not match base_sha256, since its digest is %s; %s, or check the edits and update base_sha256", f.name, f.sha256, remedy)
	}
	return f, nil
}

// file returns the file that a column names.
func (b *builder) file(r rows.Row, dir, column string) (*textFile, error) {
	name, err := pathIn(r, column)
	if err != nil {
		return nil, err
	}
	path := resolve(dir, name)
	return b.readOnce(fileKey{path: path}, column, name, func() (string, error) { return readText(b.fsys, path) })
}

// upstreamFile returns a row's base from the upstream repository.
func (b *builder) upstreamFile(ctx context.Context, r rows.Row, sum string) (*textFile, error) {
	name, err := pathIn(r, "base")
	if err != nil {
		return nil, err
	}
	if err := checkUpstreamBase(name, sum); err != nil {
		return nil, err
	}
	f, err := b.readOnce(fileKey{path: name, upstream: true}, "base", name, func() (string, error) { return b.upstream.text(ctx, name, sum) })
	if halt, ok := errors.AsType[haltError](err); ok {
		b.halt = halt
	}
	return f, err
}

// pathIn returns the path in a column, clean and slash-separated.
func pathIn(r rows.Row, column string) (string, error) {
	name, err := nameIn(r, column)
	if err != nil {
		return "", err
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("%s %s holds a line break or a control character; give the path of a file", column, rows.Excerpt(name))
	}
	return filepath.ToSlash(resolve("", name)), nil
}

func (b *builder) readOnce(key fileKey, column, name string, read func() (string, error)) (*textFile, error) {
	f := b.files[key]
	if f == nil {
		f = &textFile{name: name}
		f.text, f.err = read()
		f.sha256 = hexSHA256(f.text)
		b.files[key] = f
	}
	if f.err != nil {
		return nil, fmt.Errorf("%s: %w", column, f.err)
	}
	return f, nil
}
