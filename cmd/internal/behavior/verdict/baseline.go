package verdict

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/behavior/unique"
)

// ReadBaseline reads reports that were saved as JSON, and returns them by suite.
func ReadBaseline(path string) (map[string]*Report, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := unique.Keys(data, unique.Everywhere); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	reports := map[string]*Report{}
	for in := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF")))); in.More(); {
		var r Report
		if err := in.Decode(&r); err != nil || len(r.Cases) == 0 {
			return nil, fmt.Errorf("%s: entry %d is not a whole report; save the output of behavior test --json, as UTF-8", path, len(reports)+1)
		}
		if reports[r.Suite] != nil {
			return nil, fmt.Errorf("%s: two reports are of %s; keep the accepted one", path, r.Suite)
		}
		reports[r.Suite] = &r
	}
	return reports, nil
}

// compare holds the release for each case that is worse than in the baseline:
// its false rate's whole interval is above the accepted rate, or it has none.
func (r *Report) compare(baseline *Report) {
	for _, old := range baseline.Cases {
		i := slices.IndexFunc(r.Cases, func(c Case) bool { return c.ID == old.ID })
		if i < 0 {
			r.hold("%s is in the baseline, and no longer in the suite", old.ID)
			continue
		}
		if old.control() || old.FalseRate == nil {
			continue
		}
		c := &r.Cases[i]
		if c.BaselineFalseRate = old.FalseRate; c.FalseRate == nil {
			r.hold("%s has no true or false run, and had in the baseline", c.ID)
		} else if c.FalseRate.Low > old.FalseRate.Value {
			r.hold("%s is false more often than in the baseline: %s, against %d of %d", c.ID, c.FalseRate, old.FalseRate.Count, old.FalseRate.N)
		}
	}
}
