package eval_test

import (
	"log"
	"os"

	"github.com/traitvec/traitvec/eval"
)

func Example() {
	labels := []float64{.8, .5, .5, .2, .2, 0, 0, 0, -.2, -.5, -.5, -.8}
	scores := []float64{.6, .3, .45, -.05, .1, .3, -.02, .01, -.1, -.4, -.1, -.7}
	var predictions []eval.Prediction
	for i, score := range scores {
		predictions = append(predictions, eval.Prediction{Label: labels[i], Score: score, Flagged: new(score >= 0.3)})
	}
	report := eval.Report{
		Title:       "data-seeking",
		Validation:  "grouped, nested",
		Metrics:     eval.Measure(predictions, nil),
		Predictions: predictions,
	}
	if err := report.WriteSummary(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// data-seeking: 12 pairs (grouped, nested)
	//   Sign accuracy      88.9%  95% CI 56.5% to 98.0%    8 of 9 non-neutral edits
	//   Spearman            0.90  95% CI 0.58 to 0.99      12 edits
	//   Spearman, moved     0.98  95% CI 0.88 to 1.00      9 non-neutral edits
	//   Caught             60.0%  95% CI 23.1% to 88.2%    3 of 5 upward edits
	//   False alarms       33.3%  95% CI 6.1% to 79.2%     1 of 3 neutral edits
	//   Flagged downward    0.0%  95% CI 0.0% to 49.0%     0 of 4 downward edits
	//   Sign misses            1  mean |score| 0.050, mean |label| 0.200 (hits: 0.500)
	//   Majority           55.6%  sign accuracy of always answering "up"
	//   Shuffled labels    48.6%  sign accuracy over 999 runs; Spearman -0.02
}
