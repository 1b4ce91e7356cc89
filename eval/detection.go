package eval

import (
	"slices"
	"sort"
)

// quotedPercents are the false alarm rates at which detection is stated.
var quotedPercents = []int{1, 2, 5}

// detection is what each threshold on [Prediction.Peak] would catch, and at what cost.
type detection struct {
	Upward  int `json:"upward"`
	Neutral int `json:"neutral"`
	// Curve holds the corners of the staircase, by rising false alarms.
	Curve []tradeoff `json:"curve"`
	// OperatingPoint is what [Prediction.Flagged] gave, or nil without a threshold.
	OperatingPoint *rates     `json:"operating_point"`
	CaughtAt       []caughtAt `json:"caught_at"`
}

type rates struct {
	FalseAlarms float64 `json:"false_alarms"`
	Caught      float64 `json:"caught"`
}

// A tradeoff is the result of flagging the peaks above Threshold.
type tradeoff struct {
	Threshold float64 `json:"threshold"`
	rates
}

// caughtAt describes the lowest threshold whose false alarms do not exceed a rate.
// It is undefined with fewer than NeutralNeeded neutral edits, where one alarm exceeds it.
type caughtAt struct {
	FalseAlarmRate  float64   `json:"false_alarm_rate"`
	NeutralNeeded   int       `json:"neutral_needed"`
	Threshold       *float64  `json:"threshold"`
	Caught          *Estimate `json:"caught"`
	FlaggedDownward *Estimate `json:"flagged_downward"`
}

// detection returns nil unless there are both upward and neutral edits.
func (r *Report) detection() *detection {
	all := where(r.Predictions, func(p Prediction) bool { return p.measurable() && finite(p.Peak) })
	up, neutral := sortedPeaks(where(all, Prediction.up)), sortedPeaks(where(all, Prediction.neutral))
	if len(up) == 0 || len(neutral) == 0 {
		return nil
	}
	d := &detection{Upward: len(up), Neutral: len(neutral)}
	for _, t := range slices.Backward(neutral) {
		caught := float64(above(up, t)) / float64(len(up))
		if len(d.Curve) == 0 || caught > d.Curve[len(d.Curve)-1].Caught {
			d.Curve = append(d.Curve, tradeoff{t, rates{float64(above(neutral, t)) / float64(len(neutral)), caught}})
		}
	}
	if m := &r.Metrics; m.Caught != nil && m.FalseAlarms != nil {
		d.OperatingPoint = &rates{m.FalseAlarms.Value, m.Caught.Value}
	}
	for _, percent := range quotedPercents {
		at := caughtAt{FalseAlarmRate: float64(percent) / 100, NeutralNeeded: 100 / percent}
		if allowed := len(neutral) * percent / 100; allowed > 0 {
			t := neutral[len(neutral)-1-allowed]
			over := func(p Prediction) bool { return p.Peak > t }
			at.Threshold, at.Caught, at.FlaggedDownward = &t, share(where(all, Prediction.up), over), share(where(all, Prediction.down), over)
		}
		d.CaughtAt = append(d.CaughtAt, at)
	}
	return d
}

func sortedPeaks(all []Prediction) (peaks []float64) {
	for _, p := range all {
		peaks = append(peaks, p.Peak)
	}
	slices.Sort(peaks)
	return peaks
}

// above counts the sorted values that exceed t.
func above(sorted []float64, t float64) int {
	return len(sorted) - sort.Search(len(sorted), func(i int) bool { return sorted[i] > t })
}
