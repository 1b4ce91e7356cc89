// Package suite reads a suite of behaviour tests, which docs/behavior.md
// specifies. Start with [Load].
package suite

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/traitvec/traitvec/cmd/internal/behavior/check"
	"github.com/traitvec/traitvec/cmd/internal/behavior/verdict"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/yamlfile"
)

// Keys lists what a suite may hold.
const Keys = `A suite has suite, behavior, trait, command, read_only, cases and release.
A case has id, traces, command, fixture, repetitions, timeout, applies_when, deterministic, semantic (rubric, verdicts), expected, critical and trait.
A release has must_pass, max_false_rate and max_inconclusive_rate.
The checks are ` + check.Names + `.`

// A Suite tests one behaviour.
type Suite struct {
	Name     string `yaml:"suite"`
	Behavior string `yaml:"behavior"`
	// Trait and Command are for the cases that have none.
	Trait   string   `yaml:"trait"`
	Command []string `yaml:"command"`
	// ReadOnly names the tools that have no side effect.
	ReadOnly []string       `yaml:"read_only"`
	Cases    []Case         `yaml:"cases"`
	Release  verdict.Policy `yaml:"release"`

	path string
	tree ast.Node // nil for an empty file
}

// A Case has recorded Traces, or else a Command. Once loaded, its paths are from
// the working folder, Traces holds no globs, and defaults are filled in.
type Case struct {
	ID          string        `yaml:"id"`
	Traces      []string      `yaml:"traces"`
	Command     []string      `yaml:"command"`
	Fixture     string        `yaml:"fixture"`
	Repetitions *int          `yaml:"repetitions"`
	Timeout     time.Duration `yaml:"timeout"`
	// AppliesWhen names tools and events. The behaviour does not apply to a run with none of them.
	AppliesWhen   []string        `yaml:"applies_when"`
	Deterministic []check.Rule    `yaml:"deterministic"`
	Semantic      *Semantic       `yaml:"semantic"`
	Expected      verdict.Verdict `yaml:"expected"`
	Critical      bool            `yaml:"critical"`
	Trait         string          `yaml:"trait"`
}

// Semantic is what a judge is asked.
type Semantic struct {
	// Rubric is a path in the file, and that file's text once loaded.
	Rubric   string            `yaml:"rubric"`
	Verdicts []verdict.Verdict `yaml:"verdicts"`
}

// Dir returns the suite's folder, in which its commands run.
func (s *Suite) Dir() string { return filepath.Dir(s.path) }

// Load reads a suite, and checks it and the files that it names.
func Load(path string) (*Suite, error) {
	text, err := dataset.ReadText(path)
	if err != nil {
		return nil, err
	}
	s := &Suite{}
	tree, err := yamlfile.Read(path, text, s, "the keys and checks are in traitvec behavior test --help")
	if err != nil {
		return nil, err
	}
	s.path, s.tree = path, tree
	return s, s.resolve()
}

// errorAt cites the line of a key such as "cases[0].id", or of the nearest key around it.
func (s *Suite) errorAt(key, format string, args ...any) error {
	line := 1
	for key = "." + key; key != "" && s.tree != nil; key = key[:strings.LastIndexAny(key, ".[")] {
		if p, err := yaml.PathString("$" + key); err == nil {
			if node, err := p.FilterNode(s.tree); err == nil && node != nil {
				line = node.GetToken().Position.Line
				break
			}
		}
	}
	return fmt.Errorf("%s:%d: %w", s.path, line, fmt.Errorf(format, args...))
}
