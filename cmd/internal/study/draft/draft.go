// Package draft has a chat model write pairs for a trait.
package draft

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/chat"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/internal/rows"
)

const (
	// Column marks a pair as model-written and model-labelled, and holds the model's name.
	Column = "written_by_model"
	// patience is the number of replies in a row that may give no pair.
	patience = 10
	// nearOverlap is the share of their words from which two lines are near-duplicates.
	nearOverlap = 0.7
)

// A Model is a [chat.Client].
type Model interface {
	Model() string
	Complete(context.Context, chat.Request) (chat.Reply, error)
}

// A Result counts what a run did.
type Result struct {
	File string `json:"file"`
	// Pairs are the dataset's drafted pairs, of which this run has Added some.
	Pairs int `json:"pairs"`
	Added int `json:"added"`
	// Duplicates counts pairs that were dropped, and Malformed replies.
	Duplicates int `json:"duplicates"`
	Malformed  int `json:"malformed"`
}

type row struct {
	ID     string  `json:"id"`
	Group  string  `json:"group"`
	Kind   string  `json:"kind"`
	Label  float64 `json:"label"`
	Before string  `json:"before"`
	After  string  `json:"after"`
	Model  string  `json:"written_by_model"`
}

// Run asks until the dataset in dir has at least count drafted pairs. It saves after each reply, so
// the result holds even with an error, and the next run goes on from there.
func Run(ctx context.Context, dir string, d *dataset.Dataset, model Model, count int, progress func(done, total int)) (Result, error) {
	r := Result{File: filepath.Join(dir, "pairs", "drafted.jsonl")}
	if d.Trait.Claim == "" && d.Trait.Definition == "" {
		return r, fmt.Errorf("%s states no claim or definition to write from; give a dataset folder whose trait.yaml has one", dir)
	}
	n, known := 0, knownLines(d)
	for _, p := range slices.Concat(d.Pairs, d.Unlabelled) {
		var number int
		if _, err := fmt.Sscanf(p.ID, "draft-%d", &number); err == nil {
			n = max(n, number)
		}
		if p.Columns.Get(Column) != "" {
			r.Pairs++
		}
	}
	for fruitless := 0; r.Pairs < count; {
		progress(r.Pairs, count)
		n++
		ask, size := request(d.Trait, n)
		reply, err := model.Complete(ctx, ask)
		if err != nil {
			return r, err
		}
		var fresh []row
		if t, ok := parse(reply); ok {
			all := t.pairs(n, size, model.Model())
			fresh = known.admit(t, all)
			r.Duplicates += len(all) - len(fresh)
		} else {
			r.Malformed++
		}
		if fruitless++; len(fresh) > 0 {
			if err := appendRows(ctx, r.File, fresh); err != nil {
				return r, err
			}
			fruitless, r.Pairs, r.Added = 0, r.Pairs+len(fresh), r.Added+len(fresh)
		} else if fruitless == patience {
			return r, fmt.Errorf("%d replies in a row gave no new pair, and the last was %s; try a larger model", patience, rows.Excerpt(reply.Text))
		}
	}
	progress(count, count)
	return r, nil
}

// pairs returns the twins, the removal of one of them, and last the look-alike.
func (t theme) pairs(n int, size float64, model string) []row {
	group, without := fmt.Sprintf("draft-%d", n), "- "+t.context+"\n"
	with := func(line string) string { return without + "- " + line + "\n" }
	removal := row{group + "-removal", group, "removal", size, with(t.less), without, model}
	if n/len(strengths)%2 == 1 {
		removal.Label, removal.Before = -size, with(t.more)
	}
	return []row{
		{group + "-up", group, "twin", size, without, with(t.more), model},
		{group + "-down", group, "twin", -size, without, with(t.less), model},
		removal,
		{group + "-neutral", group, "look-alike", 0, without, with(t.neutral), model},
	}
}

// lines are sets of words.
type lines [][]string

// knownLines are those that the dataset changes, and those that the prompt shows.
func knownLines(d *dataset.Dataset) lines {
	example, _ := parse(chat.Reply{Text: exampleReply})
	known := lines{words(example.more), words(example.less), words(example.neutral), words(d.Trait.Claim)}
	for _, p := range slices.Concat(d.Pairs, d.Unlabelled) {
		for _, passage := range dataset.Changes(p.Before, p.After) {
			known = append(known, words(passage.Source))
		}
	}
	return known
}

// admit returns those of a theme's pairs that are new, and learns their lines. The twins and their
// removal stand or fall together. Within a theme lines are meant to be close, and need only differ.
func (known *lines) admit(t theme, all []row) (fresh []row) {
	context, more, less, neutral := words(t.context), words(t.more), words(t.less), words(t.neutral)
	isNew := func(line []string, siblings ...[]string) bool {
		return !slices.ContainsFunc(*known, func(old []string) bool { return overlap(old, line) >= nearOverlap }) &&
			!slices.ContainsFunc(siblings, func(other []string) bool { return slices.Equal(other, line) })
	}
	twins, alike := isNew(more, context, less) && isNew(less, context), isNew(neutral, context, more, less)
	if twins {
		fresh, *known = append(fresh, all[:len(all)-1]...), append(*known, more, less)
	}
	if alike {
		fresh, *known = append(fresh, all[len(all)-1]), append(*known, neutral)
	}
	return fresh
}

func words(line string) []string {
	all := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(all)
	return slices.Compact(all)
}

// overlap is Jaccard's index of two sorted sets.
func overlap(a, b []string) float64 {
	both := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			both++
		}
	}
	return float64(both) / float64(max(1, len(a)+len(b)-both))
}

func appendRows(ctx context.Context, file string, fresh []row) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	unlock, err := atomicfile.Lock(ctx, file)
	if err != nil {
		return err
	}
	defer unlock()
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.Contains(data, fmt.Appendf(nil, `"group":%q`, fresh[0].Group)) {
		return fmt.Errorf("%s has %s already; let one draft run at a time", file, fresh[0].Group)
	}
	out := bytes.NewBuffer(data)
	if len(data) > 0 && data[len(data)-1] != '\n' {
		out.WriteByte('\n')
	}
	for _, r := range fresh {
		if err := plain.JSON(out).Encode(r); err != nil {
			return err
		}
	}
	return atomicfile.WriteBytes(file, out.Bytes())
}

// Undisclosed warns if a dataset has drafted pairs, and its provenance, which a vector repeats, does not speak of a model.
func Undisclosed(d *dataset.Dataset) []string {
	drafted := slices.DeleteFunc(slices.Clone(d.Pairs), func(p dataset.Pair) bool { return p.Columns.Get(Column) == "" })
	if len(drafted) == 0 || strings.Contains(strings.ToLower(d.Trait.Provenance), "model") {
		return nil
	}
	return []string{fmt.Sprintf(`a model wrote and labelled %d of the %d pairs; say "model-written" under provenance in trait.yaml`, len(drafted), len(d.Pairs))}
}
