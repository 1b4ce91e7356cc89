package eval

import (
	"fmt"

	"github.com/traitvec/traitvec/eval/internal/stats"
)

const (
	// wantedMargin is the widest half-interval of sign accuracy that gets no warning.
	wantedMargin = 0.10
	// quietRate is the false alarm rate that the neutral edits should be able to rule out.
	quietRate = 0.05
)

// warnings lists the reasons to distrust m, which was measured on all.
func warnings(m *Metrics, all []Prediction, malformedShuffles int) []string {
	list := []string{}
	warn := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }

	if bad := where(all, func(p Prediction) bool { return !p.measurable() }); len(bad) > 0 {
		warn("left out %s whose label or score is not a finite number, starting with %q", counted(len(bad), "pair"), bad[0].ID)
	}
	if malformedShuffles > 0 {
		warn("left out %s without one finite score for each finite label", counted(malformedShuffles, "shuffle"))
	}

	if sign := m.SignAccuracy; sign == nil {
		warn("sign accuracy is undefined: it needs pairs with a label other than 0")
	} else {
		if needed := stats.TrialsNeeded(sign.Value, wantedMargin); sign.N < needed {
			warn("sign accuracy rests on %s with a label other than 0; at this accuracy, ±%.0f points takes about %d",
				counted(sign.N, "pair"), 100*wantedMargin, needed)
		}
		switch baseline := m.Majority.SignAccuracy.Value; {
		case baseline == 1:
			warn("every label other than 0 points %s, so a constant answer is always right; add pairs in the other direction",
				m.Majority.Direction)
		case sign.Low <= baseline:
			warn("sign accuracy (%s) is not clearly above always answering %q (%s)",
				percent(sign.Value), m.Majority.Direction, percent(baseline))
		}
	}

	kept := where(all, Prediction.measurable)
	_, groups := groupNumbers(kept)
	_, movedGroups := groupNumbers(where(kept, Prediction.moved))
	switch {
	case m.Spearman == nil:
		warn("the rank correlation is undefined: it needs at least two different labels and two different scores")
	case groups < stats.MinGroups:
		warn("the rank correlation rests on %s; an interval takes at least %d", counted(groups, "group"), stats.MinGroups)
	case m.SpearmanMoved != nil && movedGroups < stats.MinGroups:
		warn("the rank correlation without label 0 rests on %s; an interval takes at least %d",
			counted(movedGroups, "group"), stats.MinGroups)
	}

	// With no alarms the interval starts at 0, so its top is twice its half-width.
	needed := stats.TrialsNeeded(0, quietRate/2)
	switch {
	case m.FalseAlarms == nil && m.Caught != nil:
		warn("false alarms are not measured; showing a rate under %.0f%% takes at least %d pairs labelled 0", 100*quietRate, needed)
	case m.FalseAlarms != nil && m.FalseAlarms.N < needed:
		warn("false alarms rest on %s labelled 0; showing a rate under %.0f%% takes at least %d",
			counted(m.FalseAlarms.N, "pair"), 100*quietRate, needed)
	}
	return list
}
