// Package paper is a re-creation of the experiment in "Tracking the Behavioral
// Trajectories of Adapting Agents" (arXiv 2606.02536), whose own data is not public.
package paper

import (
	"embed"
	"fmt"
	"io"
	"path"
	"text/tabwriter"

	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/plain"
)

// Files is the dataset. It holds the edits; the skills that they apply to are upstream.
//
//go:embed trait.yaml pairs.jsonl
var Files embed.FS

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

// WriteTable writes the rows as aligned text.
func WriteTable(w io.Writer, model string, rows []Row) error {
	text := "\n\tThis re-creation\tThe paper, on its own data\n  Model\t" + plain.Line(path.Base(model)) + "\tQwen3-Embedding-8B\n"
	for _, r := range rows {
		here, paper := r.Strings()
		text += "  " + r.Name + "\t" + here + "\t" + paper + "\n"
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text); err != nil {
		return err
	}
	return table.Flush()
}
