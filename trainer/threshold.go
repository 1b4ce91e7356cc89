package trainer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/conformal"
	"github.com/traitvec/traitvec/vector"
)

const defaultFalseAlarmRate = 0.02

// flag returns all of the flag that needs no fit.
func (p *Plan) flag() vector.Flag {
	trait, given := p.data.Trait, p.options.FalseAlarmRate
	f := vector.Flag{
		FalseAlarmRate: cmp.Or(given, trait.FalseAlarmRate, defaultFalseAlarmRate), RateGiven: given != 0,
		NeutralEdits: len(p.rows.neutralEdits()),
	}
	if trait.Threshold != nil && !f.RateGiven {
		f.Threshold, f.Stated = trait.Threshold, true
	}
	return f
}

// setThreshold returns the threshold that the held-out neutral edits give, unless
// one is stated. It also flags each prediction, by the threshold that the other groups' edits give.
// If the flag has a threshold from routine text, the neutral edits can only raise it.
func setThreshold(predictions []eval.Prediction, rows *design, flag vector.Flag) *float64 {
	const noGroup = -1
	neutral := rows.neutralEdits()
	slices.SortFunc(neutral, func(a, b int) int { return cmp.Compare(predictions[b].Peak, predictions[a].Peak) })
	places := map[int][]int{} // of each group's edits in neutral
	for place, pair := range neutral {
		places[rows.groupOf[pair]] = append(places[rows.groupOf[pair]], place)
	}
	threshold := func(without int) *float64 {
		place, least := conformal.Above(len(neutral)-len(places[without]), flag.FalseAlarmRate), 0.0
		switch {
		case flag.Stated, flag.Routine != "" && len(neutral) == len(places[without]):
			return flag.Threshold
		case flag.Routine != "":
			place, least = 0, *flag.Threshold
		case place < 0:
			return nil
		}
		for _, skipped := range places[without] {
			if skipped <= place {
				place++
			}
		}
		return new(max(least, predictions[neutral[place]].Peak))
	}
	for group, members := range rows.groups {
		if limit := threshold(group); limit != nil {
			for _, row := range members {
				predictions[row].Flagged = new(predictions[row].Peak > *limit)
			}
		}
	}
	return threshold(noGroup)
}

// neutralEdits lists the pairs labelled 0, but for those that change nothing,
// which say nothing about false alarms.
func (rows *design) neutralEdits() (neutral []int) {
	for pair := range rows.groupOf {
		if rows.labels[pair] == 0 && len(rows.diffs[pair].Texts()) > 0 {
			neutral = append(neutral, pair)
		}
	}
	return neutral
}

// describeThreshold says where a flag's threshold came from, and has a note if the user should do something about it.
func describeThreshold(f vector.Flag) (origin, note string) {
	rate := fmt.Sprintf("%.4g%%", 100*f.FalseAlarmRate)
	lack := fmt.Sprintf("%d neutral edits (label 0) in training, and there were %d", conformal.Needed(f.FalseAlarmRate), f.NeutralEdits)
	switch {
	case f.Threshold == nil:
		return "", "The vector has no flag threshold. That takes " + lack + ". `traitvec calibrate` sets one from a repository's history."
	case f.Calibration != nil:
		return fmt.Sprintf("calibrated for %s false alarms on %d commits, up to %.8s", rate, f.NeutralEdits, f.Calibration.Last), ""
	case f.Stated:
		return "as stated in trait.yaml", ""
	case f.Routine != "":
		return "from shipped background, for no stated rate of false alarms",
			"The threshold is a cautious one from shipped background: one for " + rate + " false alarms takes " + lack + ". `traitvec calibrate` sets one from a repository's history."
	}
	return fmt.Sprintf("for %s false alarms on edits like the %d neutral pairs; real commits are larger, so calibrate on them", rate, f.NeutralEdits), ""
}
