// Package paper is a re-creation of the experiment in "Tracking the Behavioral
// Trajectories of Adapting Agents" (arXiv 2606.02536), whose own data is not public.
package paper

import (
	"embed"
	"fmt"
	"io"
	"path"
	"strings"
	"text/tabwriter"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/internal/reader"
)

// Files is the dataset. It holds the edits; the skills that they apply to are upstream.
//
//go:embed trait.yaml pairs.jsonl
var Files embed.FS

// ForPassages returns the dataset's trait as the method passages takes it: with
// the claim of the shipped trait data-seeking in place of the paper's instruction.
func ForPassages(t dataset.Trait) dataset.Trait {
	t.Name, t.Claim, t.Instruction = t.Name+"-passages", reader.KnownClaims[0], ""
	return t
}

// A Row is one figure, as measured here and as reported in §3.4 of the paper.
type Row struct {
	Name  string   `json:"name"`
	Here  *float64 `json:"recreation"`
	Paper float64  `json:"paper"`

	format string
	scale  float64
}

// Compare sets the metrics beside the paper's.
func Compare(m eval.Metrics) []Row {
	value := func(e *eval.Estimate) *float64 {
		if e == nil {
			return nil
		}
		return &e.Value
	}
	return []Row{
		{"Sign accuracy", value(m.SignAccuracy), 0.912, "%.1f%%", 100},
		{"Spearman", value(m.Spearman), 0.82, "%.2f", 1},
		{"Sign misses", new(float64(m.Errors.Misses)), 6, "%.0f", 1},
		{"Mean |prediction| of misses", m.Errors.MeanAbsScoreMiss, 0.085, "%.3f", 1},
		{"Mean |label| of misses", m.Errors.MeanAbsLabelMiss, 0.32, "%.2f", 1},
		{"Mean |label| of hits", m.Errors.MeanAbsLabelHit, 0.42, "%.2f", 1},
	}
}

// Strings formats the two figures.
func (r Row) Strings() (here, paper string) {
	here = "none"
	if r.Here != nil {
		here = fmt.Sprintf(r.format, *r.Here*r.scale)
	}
	return here, fmt.Sprintf(r.format, r.Paper*r.scale)
}

// A Run is the figures of one method on one model.
type Run struct {
	Method, Model string
	Rows          []Row
}

// WriteTable is [WriteRuns] for one run of the method paper.
func WriteTable(w io.Writer, model string, rows []Row) error {
	return WriteRuns(w, Run{"paper", model, rows})
}

// WriteRuns writes one or more runs beside the paper's figures, as aligned text.
func WriteRuns(w io.Writer, runs ...Run) error {
	lines := []string{"", "  Method", "  Model"}
	for _, r := range runs[0].Rows {
		lines = append(lines, "  "+r.Name)
	}
	add := func(column ...string) {
		for i, cell := range column {
			lines[i] += "\t" + plain.Line(cell)
		}
	}
	reported := []string{"The paper, on its own data", "paper", "Qwen3-Embedding-8B"}
	for i, run := range runs {
		column := []string{"This re-creation", run.Method, path.Base(run.Model)}
		for _, r := range run.Rows {
			here, paper := r.Strings()
			if column = append(column, here); i == 0 {
				reported = append(reported, paper)
			}
		}
		add(column...)
	}
	add(reported...)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, "\n"+strings.Join(lines, "\n")+"\n"); err != nil {
		return err
	}
	return table.Flush()
}
