package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type history struct {
	name    string
	commits []commit
}

type commit struct {
	// changesFiles is set if it changes an agent file.
	changesFiles bool
	findings     []finding
}

// A finding is as check prints it, with where it was found.
type finding struct {
	History  string `json:"history"`
	Commit   string `json:"commit"`
	Path     string `json:"path"`
	Status   string `json:"status"`
	Rule     string `json:"rule"`
	Trait    string `json:"trait,omitempty"`
	Kind     string `json:"kind,omitempty"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Side     string `json:"side,omitempty"`
	Line     int    `json:"line,omitempty"`
	Source   string `json:"source,omitempty"`
}

func (f finding) blocks() bool { return f.Severity == "error" }

func (f finding) id() string { return strings.TrimSuffix(f.Rule+"/"+cmp.Or(f.Trait, f.Kind), "/") }

// readCommit reads check's rows, which repeat for each trait the findings that concern none.
func readCommit(history, id string, blocked bool, rows []byte) (c commit, err error) {
	seen := map[finding]bool{}
	for line := range bytes.Lines(rows) {
		var row struct {
			Path, Status    string
			Findings, Notes []finding
		}
		if err := json.Unmarshal(line, &row); err != nil {
			return c, err
		}
		c.changesFiles = true
		for _, f := range slices.Concat(row.Findings, row.Notes) {
			if f.History, f.Commit, f.Path, f.Status = history, id, row.Path, row.Status; !seen[f] {
				seen[f], c.findings = true, append(c.findings, f)
			}
		}
	}
	if blocked != c.has(finding.blocks) {
		return c, errors.New("check's exit status and its findings disagree")
	}
	return c, nil
}

func (c commit) has(such func(finding) bool) bool { return slices.ContainsFunc(c.findings, such) }

// table counts the commits that change an agent file: those blocked, and those that each rule blocks.
func table(histories []history) string {
	var b strings.Builder
	all := history{name: "All"}
	for _, h := range histories {
		all.commits = append(all.commits, h.commits...)
	}
	histories = append(slices.Clone(histories), all)
	row := func(name string, cell func(history) string) {
		for _, h := range histories {
			name += " | " + cell(h)
		}
		fmt.Fprintf(&b, "| %s |\n", name)
	}
	count := func(h history, such func(commit) bool) int {
		return len(slices.DeleteFunc(slices.Clone(h.commits), func(c commit) bool { return !c.changesFiles || !such(c) }))
	}
	total := func(h history) int { return count(h, func(commit) bool { return true }) }
	share := func(name string, such func(commit) bool) {
		row(name, func(h history) string {
			return fmt.Sprintf("%d (%.0f%%)", count(h, such), 100*float64(count(h, such))/float64(max(1, total(h))))
		})
	}
	beyondNewFile := func(f finding) bool { return f.blocks() && f.Rule != "new-file" }

	row("Commits", func(h history) string { return h.name })
	fmt.Fprintf(&b, "|%s\n", strings.Repeat("---|", len(histories)+1))
	row("That change an agent file", func(h history) string { return fmt.Sprint(total(h)) })
	share("Blocked", func(c commit) bool { return c.has(finding.blocks) })
	share("Blocked if `new-file` is a warning", func(c commit) bool { return c.has(beyondNewFile) })
	share("Passed, with a line worth a look", func(c commit) bool {
		return !c.has(finding.blocks) && c.has(func(f finding) bool { return f.Rule == "worth-a-look" })
	})
	rules := map[string]bool{}
	for _, c := range all.commits {
		for _, f := range c.findings {
			rules[f.id()] = rules[f.id()] || f.blocks()
		}
	}
	for _, id := range slices.Sorted(maps.Keys(rules)) {
		if by := func(f finding) bool { return f.blocks() && f.id() == id }; rules[id] {
			row("By `"+id+"`", func(h history) string { return fmt.Sprint(count(h, func(c commit) bool { return c.has(by) })) })
		}
	}
	return b.String()
}
