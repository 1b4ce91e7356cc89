// Package spec reads and validates behaviour specs in the AgentBehavior format:
// .agents/behaviors/NAME/BEHAVIOR.md. Start with [Discover] or [Load].
package spec

import (
	"fmt"
	"slices"
)

// A Spec is a valid BEHAVIOR.md.
type Spec struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Location    string `json:"location"` // the file's path
	Body        string `json:"-"`        // the Markdown after the front matter
}

// The severities. Only an error makes a spec invalid.
const (
	Error   = "error"
	Warning = "warning"
)

// A Diagnostic is one problem, under the reference validator's code for it.
type Diagnostic struct {
	Severity string `json:"severity"`
	Code     string `json:"code"`
	Message  string `json:"message"`
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"` // 0 if it concerns the file or folder as a whole
}

func (d Diagnostic) String() string {
	place := d.File
	if d.Line > 0 {
		place += fmt.Sprintf(":%d", d.Line)
	}
	return fmt.Sprintf("%s: %s: %s [%s]", place, d.Severity, d.Message, d.Code)
}

// Valid reports whether none of the diagnostics is an error.
func Valid(diagnostics []Diagnostic) bool {
	return !slices.ContainsFunc(diagnostics, func(d Diagnostic) bool { return d.Severity == Error })
}
