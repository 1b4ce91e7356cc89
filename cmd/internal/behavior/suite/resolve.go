package suite

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/traitvec/traitvec/cmd/internal/behavior/spec"
	"github.com/traitvec/traitvec/cmd/internal/behavior/verdict"
	"github.com/traitvec/traitvec/dataset"
)

const (
	maxRepetitions = 10_000
	defaultTimeout = 10 * time.Minute
	nameRule       = "up to 100 letters, digits, dots, hyphens and underscores, starting with a letter or digit"
)

var (
	nameRunes = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)
	verdicts  = []verdict.Verdict{verdict.True, verdict.False, verdict.NA}
)

// isName reports whether a text is safe in a file's name. A count in the pattern would be slow to compile.
func isName(s string) bool { return nameRunes.MatchString(s) && utf8.RuneCountInString(s) <= 100 }

func (s *Suite) resolve() error {
	switch {
	case !isName(s.Name):
		return s.errorAt("suite", "suite needs a name of %s", nameRule)
	case !isName(s.Behavior):
		return s.errorAt("behavior", "behavior needs the name of a spec in .agents/behaviors")
	case len(s.Cases) == 0:
		return s.errorAt("cases", "no cases; list at least one")
	}
	ids := map[string]bool{}
	for i := range s.Cases {
		c, key := &s.Cases[i], fmt.Sprintf("cases[%d].", i)
		if !isName(c.ID) || ids[c.ID] {
			return s.errorAt(key+"id", "each case needs an id of its own, of %s", nameRule)
		}
		ids[c.ID], c.Trait = true, cmp.Or(c.Trait, s.Trait)
		if err := cmp.Or(s.resolveChecks(c, key), s.resolveRuns(c, key)); err != nil {
			return err
		}
	}
	for i, id := range s.Release.MustPass {
		if !ids[id] {
			return s.errorAt(fmt.Sprintf("release.must_pass[%d]", i), "no case has the id %q; correct it", id)
		}
	}
	for key, rate := range map[string]float64{"max_false_rate": s.Release.MaxFalseRate, "max_inconclusive_rate": s.Release.MaxInconclusiveRate} {
		if !(rate >= 0 && rate <= 1) {
			return s.errorAt("release."+key, "%s must be from 0 to 1; write 5%% as 0.05", key)
		}
	}
	return s.findSpec()
}

func (s *Suite) resolveChecks(c *Case, key string) (err error) {
	switch {
	case len(c.Deterministic) == 0 && c.Semantic == nil:
		return s.errorAt(key+"id", "%s checks nothing; give it deterministic or semantic", c.ID)
	case c.Expected != "" && !slices.Contains(verdicts, c.Expected):
		return s.errorAt(key+"expected", "expected must be true, false or na")
	case slices.Contains(c.AppliesWhen, ""):
		return s.errorAt(key+"applies_when", "applies_when has an empty name; fill it in")
	}
	for i, rule := range c.Deterministic {
		if err := rule.Validate(); err != nil {
			return s.errorAt(fmt.Sprintf("%sdeterministic[%d]", key, i), "%w", err)
		}
	}
	if c.Semantic == nil {
		return nil
	}
	m := *c.Semantic // a copy, since cases may share it through an alias
	if c.Semantic = &m; m.Verdicts == nil {
		m.Verdicts = verdicts
	}
	if !slices.Contains(m.Verdicts, verdict.True) || !slices.Contains(m.Verdicts, verdict.False) ||
		slices.ContainsFunc(m.Verdicts, func(v verdict.Verdict) bool { return !slices.Contains(verdicts, v) }) {
		return s.errorAt(key+"semantic.verdicts", "verdicts must be [true, false, na] or [true, false]")
	}
	if m.Rubric != "" {
		if m.Rubric, err = dataset.ReadText(s.file(m.Rubric)); err != nil {
			return s.errorAt(key+"semantic.rubric", "rubric: %w", err)
		}
	}
	if strings.TrimSpace(m.Rubric) == "" {
		return s.errorAt(key+"semantic.rubric", "rubric must name a file that tells the judge what to look for")
	}
	return nil
}

func (s *Suite) resolveRuns(c *Case, key string) error {
	if c.Fixture != "" {
		c.Fixture = s.file(c.Fixture)
		if _, err := os.Stat(c.Fixture); err != nil {
			return s.errorAt(key+"fixture", "fixture: %w", err)
		}
	}
	if len(c.Traces) == 0 && len(c.Command) == 0 {
		c.Command = s.Command
	}
	c.Repetitions, c.Timeout = cmp.Or(c.Repetitions, new(1)), cmp.Or(c.Timeout, defaultTimeout)
	switch {
	case (len(c.Traces) == 0) == (len(c.Command) == 0):
		return s.errorAt(key+"id", "%s needs either traces, a list of recorded runs, or command, a list of the program that runs the agent and its arguments", c.ID)
	case *c.Repetitions < 1 || *c.Repetitions > maxRepetitions:
		return s.errorAt(key+"repetitions", "repetitions must be from 1 to %d", maxRepetitions)
	case c.Timeout < 0:
		return s.errorAt(key+"timeout", "timeout must be a length of time, such as 90s or 5m")
	}
	var files []string
	for i, glob := range c.Traces {
		// The folder's own name is no pattern.
		base, pattern := doublestar.SplitPattern(filepath.ToSlash(glob))
		found, err := doublestar.Glob(os.DirFS(s.file(base)), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if key := fmt.Sprintf("%straces[%d]", key, i); err != nil {
			return s.errorAt(key, "%s: %w", glob, err)
		} else if len(found) == 0 {
			return s.errorAt(key, "no file matches %s; write the path from the suite's folder", glob)
		}
		for _, f := range found {
			files = append(files, filepath.Join(s.file(base), f))
		}
	}
	if c.Traces = slices.Compact(slices.Sorted(slices.Values(files))); len(files) > 0 && len(c.Traces) < *c.Repetitions {
		return s.errorAt(key+"repetitions", "repetitions is %d, but the traces number %d; record more", *c.Repetitions, len(c.Traces))
	}
	return nil
}

func (s *Suite) file(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir(), path)
}

// findSpec wants a valid spec of the behaviour, in the suite's folder or the nearest above it.
func (s *Suite) findSpec() error {
	dir, err := filepath.Abs(s.Dir())
	if err != nil {
		return err
	}
	for below := ""; dir != below; dir, below = filepath.Dir(dir), dir {
		folder := filepath.Join(dir, ".agents", "behaviors", s.Behavior)
		if _, err := os.Stat(folder); err == nil {
			_, err = spec.Load(folder)
			return err
		}
	}
	return s.errorAt("behavior", "no .agents/behaviors/%s/BEHAVIOR.md in the suite's folder or above it; write the spec, or correct the name", s.Behavior)
}
