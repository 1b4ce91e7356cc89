package verify

import (
	"context"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/study/calibrate"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// How far a calibration was checked.
const (
	Recorded = "recorded"
	Repeated = "repeated"
)

// checkCalibration holds a calibrated threshold to its record and, if there is a history, to that.
func (r *Report) checkCalibration(ctx context.Context, e embed.Embedder, stored *vector.Vector, history func([]string) ([]*calibrate.Commit, error)) error {
	flag := stored.Flag
	r.Calibration = Recorded
	if flaw := calibrate.Check(flag); flaw != nil {
		r.add("calibration", "%v", flaw)
	} else if history != nil {
		commits, err := history(flag.Calibration.Paths)
		if err == nil {
			commits, err = calibrate.Recorded(commits, flag.Calibration)
		}
		if err != nil {
			return err
		}
		return r.repeat(ctx, e, stored, commits)
	}
	return nil
}

func (r *Report) repeat(ctx context.Context, e embed.Embedder, stored *vector.Vector, commits []*calibrate.Commit) error {
	flag := stored.Flag
	if r.Calibration = Repeated; len(commits) != flag.NeutralEdits {
		r.add("calibration", "%d commits set the threshold, and this history has %d in their place", flag.NeutralEdits, len(commits))
		return nil
	}
	panel := scoring.NewPanel([]*vector.Vector{stored}, func(*vector.Vector) (embed.Embedder, error) { return e, nil })
	if err := calibrate.Score(ctx, panel, commits); err != nil {
		return err
	}
	fresh, _, err := calibrate.Set(stored, commits, calibrate.Options{Rate: flag.FalseAlarmRate})
	if err != nil {
		return err
	}
	before := len(r.Differences)
	r.compareNumber("calibration", "threshold ", flag.Threshold, fresh.Flag.Threshold, r.Tolerance)
	if was := flag.Calibration.Precision; len(r.Differences) > before && was != "" && was != r.Precision {
		r.Differences[before].Detail += "; it was calibrated in precision " + was + ", so calibrate again in " + r.Precision
	}
	return nil
}
