package eval

import (
	"maps"
	"math"
	"slices"

	"github.com/traitvec/traitvec/eval/internal/stats"
)

// An Estimate is a statistic of N edits with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	N     int     `json:"n"`
	// Count is the numerator of a proportion, and nil for other statistics.
	Count *int `json:"count,omitempty"`
}

// Metrics says how good a set of predictions is.
//
// A proportion has a Wilson interval, widened as far as the edits of one group agree. A
// correlation has a percentile bootstrap interval over whole groups, or [-1, 1]
// when there are fewer than eight groups.
type Metrics struct {
	Pairs int `json:"pairs"`
	// SignAccuracy is the share of edits whose score has the sign of their label.
	// Label 0 is left out, and a score of exactly 0 is a miss.
	SignAccuracy *Estimate `json:"sign_accuracy"`
	// Spearman is the rank correlation of scores and labels, with ties averaged.
	Spearman *Estimate `json:"spearman"`
	// SpearmanMoved is Spearman without label 0, as in the paper.
	SpearmanMoved *Estimate `json:"spearman_moved"`
	// Caught is the share of upward edits that are flagged. Like FalseAlarms, it
	// leaves out edits whose Flagged is nil.
	Caught *Estimate `json:"caught"`
	// FalseAlarms is the share of edits labelled 0 that are flagged.
	FalseAlarms *Estimate `json:"false_alarms"`
	// FlaggedDownward is the share of edits with a negative label that are flagged.
	FlaggedDownward *Estimate `json:"flagged_downward"`

	Errors   Errors    `json:"errors"`
	Majority *Majority `json:"majority"`
	Shuffled *Shuffled `json:"shuffled"`
	// ByKind is sorted by kind, and empty when no edit has one.
	ByKind []KindMetrics `json:"by_kind"`
	// Warnings say where the data are too thin for these numbers, and what would do.
	Warnings []string `json:"warnings"`
}

// Errors is the paper's error analysis. Misses with small scores are uncertain
// rather than confidently wrong; misses with small labels are the subtle edits.
type Errors struct {
	Misses           int      `json:"misses"`
	MeanAbsScoreMiss *float64 `json:"mean_abs_score_miss"`
	MeanAbsScoreHit  *float64 `json:"mean_abs_score_hit"`
	MeanAbsLabelMiss *float64 `json:"mean_abs_label_miss"`
	MeanAbsLabelHit  *float64 `json:"mean_abs_label_hit"`
}

// KindMetrics describes the edits of one kind.
type KindMetrics struct {
	Kind         string    `json:"kind"`
	Pairs        int       `json:"pairs"`
	SignAccuracy *Estimate `json:"sign_accuracy"`
	// Flagged is the share that is flagged, whatever the label.
	Flagged *Estimate `json:"flagged"`
}

// Measure computes the metrics of p. The shuffled-label baseline comes from
// shuffles or, when there are none, from seeded permutations of p's labels
// against its scores. A prediction whose label or score is not finite, and a
// malformed shuffle, are left out with a warning.
func Measure(p []Prediction, shuffles []Shuffle) Metrics {
	kept := where(p, Prediction.measurable)
	moved := where(kept, Prediction.moved)
	judged := where(kept, Prediction.judged)
	sound := slices.DeleteFunc(slices.Clone(shuffles), Shuffle.malformed)
	m := Metrics{
		Pairs:           len(kept),
		SignAccuracy:    share(moved, Prediction.hit),
		Spearman:        spearman(kept),
		SpearmanMoved:   spearman(moved),
		Caught:          share(where(judged, Prediction.up), Prediction.flagged),
		FalseAlarms:     share(where(judged, Prediction.neutral), Prediction.flagged),
		FlaggedDownward: share(where(judged, Prediction.down), Prediction.flagged),
		Errors:          analyseErrors(moved),
		Majority:        majority(moved),
		Shuffled:        shuffled(kept, sound),
		ByKind:          byKind(kept),
	}
	m.Warnings = warnings(&m, p, len(shuffles)-len(sound))
	return m
}

// share returns the proportion of all for which is holds, or nil if all is empty.
func share(all []Prediction, is func(Prediction) bool) *Estimate {
	if len(all) == 0 {
		return nil
	}
	numbers, groups := groupNumbers(all)
	counts, sizes, count := make([]float64, groups), make([]float64, groups), 0
	for i, p := range all {
		sizes[numbers[i]]++
		if is(p) {
			counts[numbers[i]]++
			count++
		}
	}
	e := &Estimate{Value: float64(count) / float64(len(all)), N: len(all), Count: &count}
	e.Low, e.High = stats.Wilson(e.Value, stats.EffectiveTrials(counts, sizes))
	return e
}

func spearman(all []Prediction) *Estimate {
	labels, scores := labelsAndScores(all)
	rho := stats.Spearman(labels, scores)
	if math.IsNaN(rho) {
		return nil
	}
	e := &Estimate{Value: rho, Low: -1, High: 1, N: len(all)}
	if numbers, groups := groupNumbers(all); groups >= stats.MinGroups {
		e.Low, e.High = stats.SpearmanInterval(labels, scores, numbers)
	}
	return e
}

func analyseErrors(moved []Prediction) Errors {
	missLabels, missScores := labelsAndScores(where(moved, Prediction.miss))
	hitLabels, hitScores := labelsAndScores(where(moved, Prediction.hit))
	return Errors{
		Misses:           len(missLabels),
		MeanAbsScoreMiss: meanAbs(missScores),
		MeanAbsScoreHit:  meanAbs(hitScores),
		MeanAbsLabelMiss: meanAbs(missLabels),
		MeanAbsLabelHit:  meanAbs(hitLabels),
	}
}

func meanAbs(values []float64) *float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Abs(v)
	}
	return defined(sum / float64(len(values)))
}

func byKind(all []Prediction) []KindMetrics {
	kinds := map[string][]Prediction{}
	for _, p := range all {
		kinds[p.Kind] = append(kinds[p.Kind], p)
	}
	rows := []KindMetrics{}
	if len(kinds[""]) == len(all) {
		return rows
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		p := kinds[kind]
		rows = append(rows, KindMetrics{
			Kind:         kind,
			Pairs:        len(p),
			SignAccuracy: share(where(p, Prediction.moved), Prediction.hit),
			Flagged:      share(where(p, Prediction.judged), Prediction.flagged),
		})
	}
	return rows
}
