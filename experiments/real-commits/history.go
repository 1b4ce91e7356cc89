package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

// deal is the order in which a history's skills, the most edited first, go to the splits.
var deal = []string{adapter, test, development, adapter, test, adapter}

// readHistory returns every modification of a SKILL.md in a git bundle, oldest first.
func readHistory(ctx context.Context, name, bundle string) (edits []*edit, err error) {
	clone, err := os.MkdirTemp("", "real-commits-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(clone)) }()
	if _, err := git(ctx, ".", "clone", "--quiet", "--bare", "--", bundle, clone); err != nil {
		return nil, err
	}
	log, err := git(ctx, clone, "log", "--reverse", "--first-parent", "--find-renames", "-l0", "--raw", "--no-abbrev", "--diff-filter=MR", "--format=%H", "--", "*SKILL.md")
	if err != nil {
		return nil, err
	}
	var commit string
	firstName := map[string]string{} // of each folder name that a rename gave
	skill := func(file string) string {
		folder := path.Base(path.Dir(file))
		return cmp.Or(firstName[folder], folder)
	}
	for line := range strings.Lines(log) {
		// A change is ":MODE MODE BLOB BLOB STATUS", a tab and its path, or its two paths.
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) == 1 {
			commit = cmp.Or(fields[0], commit)
			continue
		}
		blobs, file := strings.Fields(fields[0])[2:4], fields[len(fields)-1]
		firstName[path.Base(path.Dir(file))] = skill(fields[1])
		if blobs[0] == blobs[1] {
			continue
		}
		e := &edit{ID: name + ":" + commit[:12] + ":" + file, Skill: name + "/" + skill(file), Source: name}
		before, errBefore := git(ctx, clone, "cat-file", "blob", blobs[0])
		after, errAfter := git(ctx, clone, "cat-file", "blob", blobs[1])
		if err := errors.Join(errBefore, errAfter); err != nil {
			return nil, err
		}
		e.Before, e.After, edits = before, after, append(edits, e)
	}
	assignSplits(edits)
	return edits, nil
}

func assignSplits(edits []*edit) {
	count := map[string]int{}
	for _, e := range edits {
		count[e.Skill]++
	}
	order := slices.SortedFunc(maps.Keys(count), func(a, b string) int { return cmp.Or(count[b]-count[a], strings.Compare(a, b)) })
	for _, e := range edits {
		e.split = deal[slices.Index(order, e.Skill)%len(deal)]
	}
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}
