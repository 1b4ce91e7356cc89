package baseline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
)

var (
	// matchLine is yara's "RULE [TAGS] [META] FILE". A quote within a value is escaped.
	matchLine     = regexp.MustCompile(`(?m)^(\w+) \[([\w,]*)\] \[(.*)\] .*\bedit-(\d+)\r?$`)
	directionMeta = regexp.MustCompile(`(?:^|,)direction="(\w+)"`)
	ruleStart     = regexp.MustCompile(`(?m)^\s*((private|global)\s+)*(rule|include)\b`)
)

// A tally counts the rules that fired on one edit.
type tally struct{ up, down int }

// YARA runs the rules in files over each edit's added lines, with the program
// yara. A rule has the tag up or down, or the same as its meta "direction". An
// edit scores its upward rules less its downward ones, and any upward rule flags it.
func YARA(ctx context.Context, files []string, pairs []dataset.Pair) (eval.Baseline, error) {
	output, err := scan(ctx, files, pairs)
	if err != nil {
		return eval.Baseline{}, err
	}
	tallies, err := readMatches(output, len(pairs))
	if err != nil {
		return eval.Baseline{}, fmt.Errorf("%s: %w", strings.Join(files, ", "), err)
	}
	var predictions []eval.Prediction
	var silent, silentMoved, tied int
	for i, t := range tallies {
		predictions = append(predictions, predict(pairs[i], float64(t.up-t.down), new(t.up > 0)))
		if t == (tally{}) {
			if silent++; pairs[i].Label != 0 {
				silentMoved++
			}
		} else if t.up == t.down {
			tied++
		}
	}
	b := measure("YARA rules", predictions)
	b.Undecided = silent + tied
	b.Detail = fmt.Sprintf("no rule fired on %d (%d not neutral), rules tied on %d", silent, silentMoved, tied)
	return b, nil
}

// scan runs yara once, over a folder with a file for each edit.
func scan(ctx context.Context, files []string, pairs []dataset.Pair) (string, error) {
	args := []string{"--print-tags", "--print-meta", "--no-warnings"}
	for i, file := range files {
		if err := checkRules(file); err != nil {
			return "", err
		}
		// A namespace lets files share rule names, and a path hold a colon.
		args = append(args, fmt.Sprintf("file%d:%s", i, file))
	}
	dir, err := os.MkdirTemp("", "traitvec-yara")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for i, p := range pairs {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("edit-", i)), addedLines(p), 0o600); err != nil {
			return "", err
		}
	}
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "yara", append(args, dir)...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("the program yara is not on PATH; install it (on Debian: apt install yara)")
	case complaints.Len() > 0: // yara exits 0 after a file that it could not scan
		return "", fmt.Errorf("yara: %s\ncorrect the rules, and save them as UTF-8 without a byte-order mark", strings.TrimSpace(complaints.String()))
	case err != nil:
		return "", fmt.Errorf("yara: %w", err)
	}
	return string(output), nil
}

// checkRules refuses a file that yara would silently read as having no rules.
func checkRules(file string) error {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; give the path of a .yar file", file)
	}
	text, err := os.ReadFile(file)
	if err == nil && !ruleStart.Match(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		err = fmt.Errorf("%s: no line begins a rule; give YARA source in UTF-8, with LF or CRLF line ends", file)
	}
	return err
}

// addedLines returns the lines that the text before lacks, counting repeats.
func addedLines(p dataset.Pair) (added []byte) {
	old := map[string]int{}
	for line := range strings.Lines(p.Before) {
		old[strings.TrimRight(line, "\r\n")]++
	}
	for line := range strings.Lines(p.After) {
		line = strings.TrimRight(line, "\r\n")
		if old[line]--; old[line] < 0 {
			added = append(added, line+"\n"...)
		}
	}
	return added
}

func readMatches(output string, edits int) ([]tally, error) {
	tallies := make([]tally, edits)
	for _, m := range matchLine.FindAllStringSubmatch(output, -1) {
		rule, marks := m[1], strings.Split(m[2], ",")
		if meta := directionMeta.FindStringSubmatch(m[3]); meta != nil {
			marks = append(marks, meta[1])
		}
		up, down := slices.Contains(marks, "up"), slices.Contains(marks, "down")
		edit, err := strconv.Atoi(m[4])
		switch {
		case err != nil || edit >= edits:
			return nil, fmt.Errorf("unexpected output from yara: %s", m[0])
		case up == down:
			return nil, fmt.Errorf(`the rule %s needs one direction; write "rule %[1]s : up" or ": down", or make it private`, rule)
		case up:
			tallies[edit].up++
		default:
			tallies[edit].down++
		}
	}
	return tallies, nil
}
