// Package pick decides which edits are most worth a label.
package pick

import (
	"cmp"
	"math"
	"slices"
)

// The kinds of a mined pair. Figures on the random ones hold for the whole
// history, and those on the chosen ones do not.
const (
	Random = "random"
	Chosen = "chosen"
)

// Round is the number of turns after which the criteria repeat. The last of them is random.
const Round = 4

// doubtful is the score halfway between a neutral label and a weak one.
const doubtful = 0.25

// criteria are those of a round's other turns: what raises the trait most, what
// is least certain, and what lowers it most. The lowest value goes first.
var criteria = [Round - 1]func(score float64) float64{
	func(score float64) float64 { return -score },
	func(score float64) float64 { return math.Abs(math.Abs(score) - doubtful) },
	func(score float64) float64 { return score },
}

// A Queue hands out edits by their numbers.
type Queue struct{ lists [Round][]int }

// NewQueue ranks the edits that have these scores. Those that isRandom names are
// taken in their own order, and only on the random turns, so they stay a fair sample.
func NewQueue(scores []float64, isRandom func(edit int) bool) *Queue {
	q := &Queue{}
	var others []int
	for i := range scores {
		if isRandom(i) {
			q.lists[Round-1] = append(q.lists[Round-1], i)
		} else {
			others = append(others, i)
		}
	}
	for turn, cost := range criteria {
		q.lists[turn] = slices.Clone(others)
		slices.SortStableFunc(q.lists[turn], func(a, b int) int { return cmp.Compare(cost(scores[a]), cost(scores[b])) })
	}
	return q
}

// Next returns the best edit for a turn among those that are not taken. A turn
// that has none left passes to the next. It reports false when all are taken.
func (q *Queue) Next(turn int, taken func(edit int) bool) (edit int, ok bool) {
	for i := range Round {
		list := q.lists[(turn+i)%Round]
		if at := slices.IndexFunc(list, func(edit int) bool { return !taken(edit) }); at >= 0 {
			return list[at], true
		}
	}
	return 0, false
}
