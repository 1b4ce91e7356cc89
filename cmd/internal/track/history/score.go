package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/cmd/internal/track/scan"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/secret"
	"github.com/traitvec/traitvec/vector"
)

// A Scorer returns, for each pair, one result for each vector.
type Scorer func([]dataset.Pair) ([][]vector.Result, error)

// A Need says what [Score] is to work out. Each file's last level always is.
type Need struct {
	// Edits asks for the score and the flag of every step.
	Edits bool
	// Levels asks for the level after every step.
	Levels bool
	// Scan has package scan judge the files that have no baseline.
	Scan bool
}

// Score returns the files' history on each vector's trait. It gives score each
// distinct edit once, and does not call it if there is none.
func Score(files []*File, vectors []*vector.Vector, need Need, score Scorer) ([]Trait, error) {
	if slices.ContainsFunc(vectors, func(v *vector.Vector) bool { return v.Method == vector.Paper }) {
		need.Edits = true
	}
	b := batch{vectors: vectors, need: need, places: map[[2]string]*request{}, texts: map[*Version]string{}}
	plans := make([]plan, len(files))
	for i, f := range files {
		plans[i] = b.plan(f)
	}
	if err := b.run(score); err != nil {
		return nil, err
	}
	traits := make([]Trait, len(vectors))
	for t, v := range vectors {
		traits[t] = Trait{Name: v.Trait.Name, Skills: skills(plans, t, v)}
	}
	return traits, nil
}

// A plan is what has to be scored of one file.
type plan struct {
	file *File
	// origin is what levels and drift are measured from: the baseline, or else the first version or no text.
	origin *Version
	// versions correspond to the file's.
	versions []comparisons
	// scanned is set if the file is judged as a whole, and start is then the scan of the origin.
	scanned bool
	start   *request
}

// comparisons score a version against the last readable one, against the
// origin, and against no text. One that is not needed is nil.
type comparisons struct {
	edit, direct, whole *request
	before              string
}

// A request is an edit to score, and what is kept of its results.
type request struct {
	pair     dataset.Pair
	outcomes []outcome
	// scanned is the file to judge as a whole, if any.
	scanned capability.File
}

// An outcome is what one trait makes of a request.
type outcome struct {
	score   float64
	flagged *bool
	lines   []Line
	alarm   Alarm
}

// of returns a trait's outcome, which is zero if nothing was scored.
func (r *request) of(trait int) outcome {
	if r == nil {
		return outcome{}
	}
	return r.outcomes[trait]
}

// A batch collects the requests of all files.
type batch struct {
	vectors  []*vector.Vector
	need     Need
	requests []*request
	places   map[[2]string]*request
	texts    map[*Version]string
}

// joinedLater reports whether the file was added to a skill that existed
// already, which makes all its text an edit to that skill.
func (f *File) joinedLater() bool { return f.Versions[0].order > f.skill.Versions[0].order }

func (b *batch) plan(f *File) plan {
	p := plan{file: f, origin: f.Versions[0], versions: make([]comparisons, len(f.Versions))}
	if f.joinedLater() {
		p.origin = &Version{Commit: p.origin.Commit}
	}
	// An unreadable version has no text, so approving it does not review the text that replaces it.
	previous := p.origin
	p.origin = cmp.Or(f.baseline, p.origin)
	p.scanned = b.need.Scan && f.baseline == nil
	last := len(f.Versions) - 1
	for last > 0 && f.Versions[last].Unreadable != "" {
		last--
	}
	for i, v := range f.Versions {
		if v.Unreadable != "" {
			continue
		}
		c := &p.versions[i]
		if i > 0 {
			c.before = previous.text
		}
		if b.need.Edits {
			c.edit = b.add(previous, v)
		}
		previous = v
		if b.need.Levels || i == last && !f.skill.gone {
			if c.direct = b.add(p.origin, v); p.scanned && v.text != "" {
				c.whole, p.start = b.scan(v), b.scan(p.origin)
			}
		}
	}
	return p
}

// add returns nil if the edit leaves alone what the traits read.
func (b *batch) add(before, after *Version) *request {
	key := [2]string{b.read(before), b.read(after)}
	if key[0] != key[1] && b.places[key] == nil {
		b.places[key] = &request{pair: dataset.Pair{ID: fmt.Sprintf("%s at %.8s", after.Path, after.Commit), Before: key[0], After: key[1]}}
		b.requests = append(b.requests, b.places[key])
	}
	return b.places[key]
}

// read returns what the traits read of a version, as in the gate.
func (b *batch) read(v *Version) string {
	if _, ok := b.texts[v]; !ok && v.text != "" {
		b.texts[v] = project.Scored(v.Path, v.text)
	}
	return b.texts[v]
}

func (b *batch) scan(v *Version) *request {
	r := b.add(&Version{}, v)
	if r != nil {
		r.scanned = capability.File{Name: v.Path, Text: v.text}
	}
	return r
}

// run scores some requests at a time, since a result holds every changed passage.
func (b *batch) run(score Scorer) error {
	const bytesAtOnce = 8 << 20
	for rest := b.requests; len(rest) > 0; {
		var pairs []dataset.Pair
		for size := 0; size < bytesAtOnce && len(pairs) < len(rest); {
			pair := rest[len(pairs)].pair
			pairs, size = append(pairs, pair), size+len(pair.Before)+len(pair.After)
		}
		results, err := score(pairs)
		if err != nil {
			return err
		}
		for i, row := range results {
			rest[i].keep(b.vectors, row)
		}
		rest = rest[len(pairs):]
	}
	return nil
}

func (r *request) keep(vectors []*vector.Vector, results []vector.Result) {
	masker := secret.In(r.pair.Before, r.pair.After)
	var alarms []scan.Alarm
	if r.scanned.Name != "" {
		alarms = scan.Weigh(r.scanned, vectors, results)
	}
	for t, result := range results {
		o := outcome{score: result.Score, flagged: result.Flagged}
		for _, s := range result.Passages {
			if result.Threshold != nil && s.Peak > *result.Threshold {
				o.lines = append(o.lines, Line{Side: s.Side, Number: s.Line, Source: masker.Mask(s.Source), Peak: s.Peak})
			}
		}
		slices.SortStableFunc(o.lines, func(a, b Line) int {
			return cmp.Or(cmp.Compare(b.Peak, a.Peak), cmp.Compare(a.Side, b.Side), cmp.Compare(a.Number, b.Number))
		})
		trait, strongest := vectors[t].Trait.Name, -1.0
		for _, a := range alarms {
			if a.Trait == trait && a.Peak > strongest {
				o.alarm, strongest = Alarm{Line: a.Line, Source: masker.Mask(a.Source), Level: scan.Level(alarms, trait)}, a.Peak
			}
		}
		r.outcomes = append(r.outcomes, o)
	}
}
