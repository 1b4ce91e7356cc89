package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/vector"
)

const (
	// window is the number of commits that set a threshold, and of those that try it.
	window = 60
	// reach is how far past the cut the later ones end. Some commits only add files, and do not count.
	reach = 70
)

type calibration struct {
	Threshold float64
	Failing   []struct{ Peak float64 }
}

// falseAlarms calibrates on the commits before the cut, and prints how many of those after it are over the threshold.
func (s study) falseAlarms(ctx context.Context, h history, trained string) error {
	const record = "calibrated.json"
	calibrate := func(commit, rate string) (calibration, error) {
		if err := s.checkOut(ctx, h, commit); err != nil {
			return calibration{}, err
		}
		reports, err := traitvec[calibration](ctx, s, "calibrate", trained, "--repo", h.name, "--last", strconv.Itoa(window), "--false-alarm-rate", rate, "-o", record)
		if err != nil {
			return calibration{}, err
		}
		return reports[0], nil
	}
	out, err := s.output(ctx, "git", "-C", h.name, "rev-list", "--first-parent", "--reverse", h.cut+"..origin/HEAD")
	if err != nil {
		return err
	}
	afterCut := strings.Fields(string(out))
	later, err := calibrate(afterCut[reach-1], "0.99") // at this rate it lists the commits' peaks
	if err != nil {
		return err
	}
	if v, err := vector.Load(s.path(record)); err != nil {
		return err
	} else if !slices.Contains(afterCut, v.Flag.Calibration.First) {
		return fmt.Errorf("%s: the later commits reach back past the cut", h.name)
	}
	for _, rate := range []string{"0.05", "0.1"} {
		earlier, err := calibrate(h.cut, rate)
		if err != nil {
			return err
		}
		over := 0
		for _, c := range later.Failing {
			if c.Peak > earlier.Threshold {
				over++
			}
		}
		fmt.Printf("%s, rate %s: threshold %.3f, and %d of %d later commits over it\n", h.name, rate, earlier.Threshold, over, window)
	}
	return nil
}
