package eval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval/internal/similar"
)

// shortList is the length of a list that is meant to be read to its end.
const shortList = 20

// findings are a report and what its predictions show beyond the metrics. They
// are the content of report.json, and what the page and the model card see.
type findings struct {
	*Report
	Detection      *detection      `json:"detection"`
	SuspectLabels  []suspect       `json:"suspect_labels"`
	NearDuplicates []nearDuplicate `json:"near_duplicates"`
}

// A nearDuplicate is an edit, and the earlier one from another group that is most like it.
type nearDuplicate struct {
	Edit       Prediction `json:"edit"`
	Earlier    Prediction `json:"earlier"`
	Similarity float64    `json:"similarity"`
}

func (r *Report) findings() *findings {
	// An empty list is [] in JSON, since null means undefined.
	c := *r
	c.Facts = append([]Fact{}, r.Facts...)
	c.Notes = append([]string{}, r.Notes...)
	c.Baselines = append([]Baseline{}, r.Baselines...)
	c.LearningCurve = append([]CurvePoint{}, r.LearningCurve...)
	c.Predictions = append([]Prediction{}, r.Predictions...)
	return &findings{&c, r.detection(), suspects(r.Predictions), nearDuplicates(r.Predictions)}
}

// nearDuplicates compares changed passages whichever side they are on, since an
// edit gives away its own revert. The most alike come first.
func nearDuplicates(all []Prediction) []nearDuplicate {
	texts := make([][]string, len(all))
	for i, p := range all {
		for _, passage := range dataset.Changes(withoutSharedParagraphs(p.Before, p.After)) {
			texts[i] = append(texts[i], passage.Text)
		}
	}
	groups, _ := groupNumbers(all)
	list := []nearDuplicate{}
	for _, m := range similar.Across(texts, groups) {
		list = append(list, nearDuplicate{all[m.Later], all[m.Earlier], m.Similarity})
	}
	slices.SortStableFunc(list, func(a, b nearDuplicate) int { return cmp.Compare(b.Similarity, a.Similarity) })
	return list
}

// withoutSharedParagraphs spares most of a file from being split into passages, which is slow.
func withoutSharedParagraphs(before, after string) (_, _ string) {
	const gap = "\n\n"
	old, current := strings.Split(lf(before), gap), strings.Split(lf(after), gap)
	surplus := func(a, b []string) string {
		count := make(map[string]int, len(b))
		for _, paragraph := range b {
			count[paragraph]++
		}
		var extra []string
		for _, paragraph := range a {
			if count[paragraph]--; count[paragraph] < 0 {
				extra = append(extra, paragraph)
			}
		}
		return strings.Join(extra, gap)
	}
	return surplus(old, current), surplus(current, old)
}

func lf(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
