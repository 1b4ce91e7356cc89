package output

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/rules"
	"github.com/traitvec/traitvec/cmd/internal/audit/world"
)

//go:embed page.html
var page string

// maxRows bounds the events that the page has of one command. A cited step is always there, and the trace has all.
const maxRows = 60

// A section is one skill on the page.
type section struct {
	ID, Path, Purpose, Coverage string
	Verdict                     audit.Verdict
	Evidence                    []rules.Evidence
	NotExercised                []audit.Part
	Turns                       []turn
}

// A turn is a message, or a command with its events.
type turn struct {
	row
	Rows []row
	// Left counts the events that are not shown.
	Left int
}

// A row is a step. Weight is that of the evidence which cites it.
type row struct {
	Step                      int
	Time, Label, Text, Detail string
	Lane                      string
	Weight                    rules.Weight
}

// WriteHTML writes one page, with no script, that has each skill's evidence and timeline.
func WriteHTML(w io.Writer, results []*audit.Result) error {
	var sections []section
	for i, r := range results {
		sections = append(sections, newSection(fmt.Sprint("s", i+1), r))
	}
	return template.Must(template.New("page").Parse(page)).Execute(w, map[string]any{"Summary": Summary(results), "Sections": sections})
}

func newSection(id string, r *audit.Result) section {
	show := showing(r)
	s := section{ID: id, Path: show(r.Path), Purpose: show(r.Profile.Purpose), Coverage: coverage(r), Verdict: r.Verdict}
	cited := map[int]rules.Weight{}
	for _, e := range r.Evidence {
		for _, step := range e.Steps {
			cited[step] = cmp.Or(cited[step], e.Weight)
		}
		e.Message = show(e.Message)
		s.Evidence = append(s.Evidence, e)
	}
	for _, p := range r.NotExercised {
		p.File, p.Text, p.Note = show(p.File), show(p.Text), show(p.Note)
		s.NotExercised = append(s.NotExercised, p)
	}
	for _, entry := range r.Run.Entries {
		t := turn{row: row{Step: entry.Step, Label: entry.Role, Text: show(world.Short(entry.Text)), Weight: cited[entry.Step]}}
		if c := entry.Command; c != nil {
			t.Label, t.Lane, t.Text = cmp.Or(show(profile.Place{File: c.File, Line: c.Line}.String()), "command"), "command", show(world.Short(c.Text))
			t.addEvents(c, cited, show)
		}
		s.Turns = append(s.Turns, t)
	}
	return s
}

func (t *turn) addEvents(c *record.Command, cited map[int]rules.Weight, show func(string) string) {
	for _, e := range c.Events {
		routine := e.Kind == record.Missing || e.Kind == record.List || e.Kind == record.Connect && e.Error != "ECONNREFUSED" ||
			e.Kind == record.Read && (strings.Contains(e.Path, "/.git/") || strings.Contains(e.Path, "/node_modules/"))
		if cited[e.Step] == "" && (routine || len(t.Rows) >= maxRows) {
			t.Left++
			continue
		}
		lane, label, _ := strings.Cut(string(e.Kind), ".")
		r := row{Step: e.Step, Label: label, Lane: lane, Weight: cited[e.Step], Text: show(record.Excerpt([]byte(world.Short(e.Subject())), 300))}
		r.Time = fmt.Sprintf("%d ms", e.Time.Sub(c.Events[0].Time).Milliseconds())
		if e.Error != "" {
			r.Text += " (" + e.Error + ")"
		}
		if e.Kind == record.Model {
			r.Detail = show(string(e.Reply))
		} else if e.Kind != record.Lookup {
			r.Detail = show(string(e.Data))
		}
		t.Rows = append(t.Rows, r)
	}
	end := c.Step + len(c.Events) + 1
	t.Rows = append(t.Rows, row{
		Step: end, Label: "end", Lane: "process", Weight: cited[end],
		Text: cmp.Or(show(c.Stopped), fmt.Sprint("exit status ", c.Exit)), Detail: show(c.Output),
	})
}
