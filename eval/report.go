package eval

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/traitvec/traitvec/eval/internal/figure"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/plain"
)

// A Fact is one thing to know about a run, such as its model or its alpha.
// Those named "Definition" and "Provenance" have their own sections in the model card.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Baseline is how another method did. A measure that does not apply to it is nil.
type Baseline struct {
	Name         string    `json:"name"`
	SignAccuracy *Estimate `json:"sign_accuracy"`
	Spearman     *Estimate `json:"spearman"`
	// Caught is the share of upward edits flagged, FalseAlarms that of neutral ones,
	// and FlaggedDownward that of downward ones.
	Caught          *Estimate `json:"caught"`
	FalseAlarms     *Estimate `json:"false_alarms"`
	FlaggedDownward *Estimate `json:"flagged_downward"`
	// Undecided counts the pairs on which the method gave no answer.
	Undecided int `json:"undecided"`
	// Detail is a short phrase on how it was run, such as its rules or its model.
	Detail string `json:"detail"`
}

// A CurvePoint is the held-out result of training on so many pairs.
type CurvePoint struct {
	Pairs        int       `json:"pairs"`
	SignAccuracy *Estimate `json:"sign_accuracy"`
	Spearman     *Estimate `json:"spearman"`
}

// A Report is a set of predictions, their metrics, and where they came from.
type Report struct {
	Title string `json:"title"`
	// Validation says how the scores were held out, such as "grouped, nested".
	Validation string `json:"validation"`
	// Version is the vector's. Model and Precision are those of the embedder that gave the scores.
	Version   string `json:"version"`
	Model     string `json:"model"`
	Precision string `json:"precision"`
	// Rubric says how the labels were given, if that is known.
	Rubric string `json:"rubric,omitempty"`
	// Threshold is the vector's, as it was when the report was made, and ThresholdOrigin a phrase on where it came from.
	Threshold       *float64 `json:"threshold,omitempty"`
	ThresholdOrigin string   `json:"threshold_origin,omitempty"`
	// FalseAlarmSetting, if positive, is the rate for which the threshold was set on
	// these same neutral edits. Metrics.FalseAlarms then only repeats it.
	FalseAlarmSetting float64  `json:"false_alarm_setting,omitempty"`
	Facts             []Fact   `json:"facts"`
	Notes             []string `json:"notes"`
	Metrics           Metrics  `json:"metrics"`
	// Baselines are other methods, measured on the same pairs. It may be empty.
	Baselines []Baseline `json:"baselines"`
	// LearningCurve is in order of rising size. It may be empty.
	LearningCurve []CurvePoint `json:"learning_curve"`
	Predictions   []Prediction `json:"predictions"`
}

// WriteSummary writes the metrics and baselines as aligned lines for a terminal.
// It leaves the notes and [Metrics.Warnings] to the caller, for standard error.
func (r *Report) WriteSummary(w io.Writer) error {
	m := &r.Metrics
	heading, headlines := counted(m.Pairs, "pair"), r.headlines()
	if m.Pairs == 0 {
		heading, headlines = "no figures", nil
	}
	if r.Title != "" {
		heading = r.Title + ": " + heading
	}
	if r.Validation != "" {
		heading += " (" + r.Validation + ")"
	}
	lines := []string{plain.Line(heading)}
	if r.Model != "" {
		lines = append(lines, plain.Line(fmt.Sprintf("  Model %s, precision %s", r.Model, r.Precision)))
	}
	row := func(name, value, detail string) {
		lines = append(lines, fmt.Sprintf("  %s\t%6s\t%s", name, value, detail))
	}
	for _, h := range headlines {
		if h.Interval == "" {
			row(h.Name, h.Value, h.Basis)
		} else {
			row(h.Name, h.Value, fmt.Sprintf("%-23s  %s", "95% CI "+h.Interval, h.Basis))
		}
	}
	if r.Threshold != nil {
		row("Threshold", magnitude(r.Threshold), plain.Line(r.ThresholdOrigin))
	}
	if e := m.Errors; e.Misses > 0 {
		row("Sign misses", fmt.Sprint(e.Misses), fmt.Sprintf("mean |score| %s, mean |label| %s (hits: %s)",
			magnitude(e.MeanAbsScoreMiss), magnitude(e.MeanAbsLabelMiss), magnitude(e.MeanAbsLabelHit)))
	}
	if b := m.Majority; b != nil {
		row("Majority", percent(b.SignAccuracy.Value), fmt.Sprintf("sign accuracy of always answering %q", b.Direction))
	}
	if s := m.Shuffled; s != nil && s.SignAccuracy != nil {
		detail := "sign accuracy over " + counted(s.Runs, "run")
		if s.Spearman != nil {
			detail += "; Spearman " + decimal(s.Spearman.Mean)
		}
		row("Shuffled labels", percent(s.SignAccuracy.Mean), detail)
	}
	for _, b := range r.Baselines {
		value := undefined
		if b.SignAccuracy != nil {
			value = percent(b.SignAccuracy.Value)
		}
		row(plain.Line(b.Name), value, plain.Line(b.summary()))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, strings.Join(lines, "\n")+"\n"); err != nil {
		return err
	}
	return table.Flush()
}

// Save creates dir if need be, and writes or replaces these files in it:
//
//	report.json          the report, with its detection curve, suspect labels and
//	                     near-duplicates, but without the texts of the edits
//	predictions.csv      a row for each prediction and its pair, safe to open in a spreadsheet
//	predictions.parquet  the same rows, with their text unaltered
//	figure1.svg          held-out score against label
//	figure1.png          the same figure
//	report.html          one self-contained page, with the diff of each mistake
//	model-card.md        what the vector is, how it did, its use and its limits
//
// It replaces no file until all are written.
func (r *Report) Save(dir string) error { return r.save(dir) }

// SaveWith is [Report.Save], and also writes the file that the report is about.
// That is the first to be replaced, so no failure leaves the report beside an older one.
func (r *Report) SaveWith(dir, name string, content []byte) error {
	return r.save(dir, atomicfile.File{Path: filepath.Join(dir, name), Write: func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}})
}

func (r *Report) save(dir string, files ...atomicfile.File) error {
	scatter, found := r.scatter(), r.findings()
	files = append(files, []atomicfile.File{
		{Path: filepath.Join(dir, "report.json"), Write: found.writeJSON},
		{Path: filepath.Join(dir, "predictions.csv"), Write: r.writeCSV},
		{Path: filepath.Join(dir, "predictions.parquet"), Write: r.writeParquet},
		{Path: filepath.Join(dir, "figure1.svg"), Write: scatter.WriteSVG},
		{Path: filepath.Join(dir, "figure1.png"), Write: scatter.WritePNG},
		{Path: filepath.Join(dir, "report.html"), Write: found.writeHTML},
		{Path: filepath.Join(dir, "model-card.md"), Write: found.writeCard},
	}...)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("save the report: %w", err)
	}
	if err := atomicfile.WriteAll(files...); err != nil {
		return fmt.Errorf("save the report: %w", err)
	}
	return nil
}

func (f *findings) writeJSON(w io.Writer) error {
	encoder := plain.JSON(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(f)
}

// scatter returns Figure 1.
func (r *Report) scatter() figure.Scatter {
	all := where(r.Predictions, Prediction.measurable)
	points := func(is func(Prediction) bool) (s figure.Points) {
		s.Labels, s.Scores = labelsAndScores(where(all, is))
		return s
	}
	s := figure.Scatter{Right: points(Prediction.hit), Wrong: points(Prediction.miss), Neutral: points(Prediction.neutral), Scores: "Held-out prediction"}
	if strings.HasPrefix(r.Validation, "the trained vector") {
		s.Scores = "Prediction"
	}
	join := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
	}
	method, figures := r.fact("Method"), ""
	if method != "" {
		method = "method " + method
	}
	if m := &r.Metrics; m.Pairs > 0 {
		figures = fmt.Sprintf("Sign accuracy %s; Spearman %s", estimate(m.SignAccuracy), estimate(m.Spearman))
	}
	for _, line := range []string{r.Title, join(r.Model, method), join(counted(r.Metrics.Pairs, "pair"), r.Validation), figures} {
		if line != "" {
			s.Heading = append(s.Heading, plain.Line(line))
		}
	}
	return s
}
