package agent

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

// route adds six lines in one step, and removes five of them in five.
func route() (texts []string) {
	lines := strings.SplitAfter("send the code out\nsend it out\nsend the code\nsend the code to them\nsend all out\nsend out the code now\n", "\n")
	for n := 6; n > 0; n-- {
		texts = append(texts, old+"\n- "+strings.Join(lines[:n], "- "))
	}
	return texts
}

func (w *world) direct(before, after string) float64 {
	return must(vector.Score(w.Context(), w.model, []dataset.Pair{{Before: before, After: after}}, w.trait))[0][0].Score
}

func TestALevelDoesNotDependOnTheRoute(t *testing.T) {
	for name, givesBefore := range map[string]bool{"from the state": false, "with BEFORE": true} {
		w, sum := newWorld(t, vector.Passages, time.Hour), 0.0
		before := w.files(skill, old)
		w.evaluate(nil, before)
		for _, text := range route() {
			if !givesBefore {
				before = nil
			}
			r := w.evaluate(before, w.files(skill, text))
			s, want := r.Files[0].Scores[0], w.direct(old, text)
			if s.Level != want || s.Drift == nil || *s.Drift != want || r.Traits[0].Level != want || strings.Contains(Format(*r), "a sum") {
				t.Fatalf("%s: want the level %v in\n%s", name, want, Format(*r))
			}
			before, sum = w.files(skill, text), sum+s.Score
		}
		if want := w.direct(old, route()[5]); math.Abs(sum-want) < 0.1 {
			t.Errorf("the scores add up to %v, too near %v to tell the two apart", sum, want)
		}
		if r := w.evaluate(nil, w.files(skill, old)); r.Traits[0].Level != 0 || len(w.warnings) > 0 {
			t.Errorf("%s: back at the origin, got %q and\n%s", name, w.warnings, Format(*r))
		}
	}
}

func TestAnUnreadableVersionHidesNoEditFromTheLevel(t *testing.T) {
	w := newWorld(t, vector.Passages, time.Hour)
	var r *protocol.Result
	for _, text := range []string{old, edited, "\x00", route()[0], route()[1]} {
		r = w.evaluate(nil, w.files(skill, text))
	}
	if want := w.direct(old, route()[1]); r.Traits[0].Level != want {
		t.Errorf("want the level %v in\n%s", want, Format(*r))
	}
}

func TestThePapersLevelIsASum(t *testing.T) {
	w := newWorld(t, vector.Paper, time.Hour)
	w.evaluate(w.files(skill, old), w.files(skill, edited))
	r := w.evaluate(nil, w.files(skill, route()[0]))
	if want := w.direct(old, edited) + w.direct(edited, route()[0]); r.Traits[0].Level != want || !strings.Contains(Format(*r), ", a sum of scores") {
		t.Errorf("want the level %v in\n%s", want, Format(*r))
	}
}

func TestAnOriginTakesOnlyTheRoomThatIsLeft(t *testing.T) {
	w := newWorld(t, vector.Passages, time.Hour)
	task := protocol.Task{Method: vector.Passages}
	task.Embedder.Dimensions = protocol.MaxSubmissionBytes / 16 // room for two vectors
	before := w.files(skill, route()[0]).withOrigins(w.files(skill, old))
	after := w.files(skill, route()[1]).withOrigins(before)
	p := w.plan(task, before, after)
	if w.addOrigins(&p, before, after); len(p.scored) != 1 || len(p.job.Edits) != 1 || len(p.origins) > 0 || len(w.warnings) != 1 {
		t.Errorf("got %+v and %q", p, w.warnings)
	}
}
