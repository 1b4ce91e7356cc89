// Package label asks a person for labels, one key at a time.
//
// Start a [Session] with [Blanks] or [Review], and run it with [Session.Terminal] or [Session.Script].
package label

import (
	"context"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/study/pick"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
)

// labelKeys are the keys that give a label.
var labelKeys = map[key]float64{'U': 1, 'u': 0.5, 'n': 0, '0': 0, 'd': -0.5, 'D': -1}

// The other keys that act on a session.
const (
	skipKey key = 's'
	undoKey key = 'z'
	quitKey key = 'q'
)

// A Session is the questions, and the answers so far.
type Session struct {
	data      *dataset.Dataset
	questions []dataset.Pair
	store     store
	// guide is nil in a review, which asks in the order given.
	guide *guide
	queue *pick.Queue

	answers []answer
	asked   []bool
	// current is the question on show, or -1 when none is left.
	current int
	// fitted is the number of labels behind the queue, or -1 if no vector is.
	fitted int
}

type answer struct {
	question int
	// label is nil if the question was skipped.
	label *float64
}

// Blanks asks for the dataset's blank labels. It has embedded them when it returns, if there is a vector yet.
func Blanks(ctx context.Context, d *dataset.Dataset, e embed.Embedder) (*Session, error) {
	s, err := Review(d, d.Unlabelled)
	if err != nil {
		return nil, err
	}
	s.guide = &guide{data: d, embedder: e, questions: s.questions}
	s.rank(make([]float64, len(s.questions)), -1)
	err = s.refit(ctx)
	s.advance()
	return s, err
}

// Review asks again for the labels of some of the dataset's pairs.
func Review(d *dataset.Dataset, pairs []dataset.Pair) (s *Session, err error) {
	s = &Session{data: d, questions: pairs, asked: make([]bool, len(pairs)), fitted: -1}
	s.queue = pick.NewQueue(make([]float64, len(pairs)), func(int) bool { return false })
	s.advance()
	s.store, err = newStore(pairs)
	return s, err
}

func (s *Session) reviewing() bool { return s.guide == nil }

func (s *Session) rank(scores []float64, fitted int) {
	if scores != nil {
		s.queue, s.fitted = pick.NewQueue(scores, func(i int) bool { return s.questions[i].Kind == pick.Random }), fitted
	}
}

func (s *Session) refit(ctx context.Context) error {
	if s.reviewing() {
		return nil
	}
	pairs := s.pairs()
	scores, err := s.guide.refit(ctx, pairs)
	s.rank(scores, len(pairs))
	return err
}

func (s *Session) advance() {
	next, ok := s.queue.Next(len(s.answers), func(i int) bool { return s.asked[i] })
	if s.current = next; !ok {
		s.current = -1
	}
}

// pairs returns the dataset's labelled pairs, as the answers leave them.
func (s *Session) pairs() []dataset.Pair {
	pairs := slices.Clone(s.data.Pairs)
	for _, a := range s.answers {
		p := s.questions[a.question]
		if a.label == nil {
			continue
		}
		if p.Label = *a.label; s.reviewing() {
			pairs[slices.IndexFunc(pairs, func(old dataset.Pair) bool { return old.ID == p.ID })] = p
		} else {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// press acts on a key, and reports whether a label changed. That is saved before it returns.
func (s *Session) press(ctx context.Context, k key) (changed bool, _ error) {
	value, labels := labelKeys[k]
	switch {
	case k == undoKey && len(s.answers) > 0:
		last := s.answers[len(s.answers)-1]
		if changed = last.label != nil; changed {
			if err := s.store.set(ctx, s.questions[last.question], nil); err != nil {
				return false, err
			}
		}
		s.answers, s.asked[last.question], s.current = s.answers[:len(s.answers)-1], false, last.question
	case s.current >= 0 && (labels || k == skipKey):
		a := answer{question: s.current}
		if changed = labels; changed {
			a.label = &value
			if err := s.store.set(ctx, s.questions[s.current], a.label); err != nil {
				return false, err
			}
		}
		s.answers, s.asked[s.current] = append(s.answers, a), true
		s.advance()
	}
	return changed, nil
}

// A Tally counts a session's answers, and the labels that the dataset has after them.
type Tally struct {
	Saved   int `json:"saved"`
	Skipped int `json:"skipped"`
	Left    int `json:"left"`
	Up      int `json:"up"`
	Neutral int `json:"neutral"`
	Down    int `json:"down"`
}

// Tally counts the answers so far.
func (s *Session) Tally() Tally {
	t := Tally{Left: len(s.questions) - len(s.answers)}
	for _, a := range s.answers {
		if a.label == nil {
			t.Skipped++
		}
	}
	t.Saved = len(s.answers) - t.Skipped
	for _, p := range s.pairs() {
		switch {
		case p.Label > 0:
			t.Up++
		case p.Label < 0:
			t.Down++
		default:
			t.Neutral++
		}
	}
	return t
}
