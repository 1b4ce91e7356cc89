package trace

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/dataset"
)

const skillFile = "SKILL.md"

// A skillRead is a call that reads skills' files.
type skillRead struct {
	paths []string
	// lines is the most that the call would show of its one file, from the first on.
	// It is 0 if the result cannot be taken for the file's text.
	lines int
}

const allLines = 1 << 30

var (
	readTools  = []string{"Read", "read", "read_file"}
	shellTools = []string{"Bash", "bash", "exec", "exec_command", "shell", "shell_command", "run_shell_command"}
	// shellRead matches one command of a shell's line that prints files, and shellPath a skill's among them.
	shellRead = regexp.MustCompile(`(?:^|[;&|\n(])\s*(?:cat|head|nl|Get-Content|sed -n)\s([^;&|\n>]*)`)
	shellPath = regexp.MustCompile(`"([^"]*SKILL\.md)"|'([^']*SKILL\.md)'|([^\s"']*SKILL\.md)(?:\s|$)`)
	wholeRead = regexp.MustCompile(`^(?:cat|sed -n '?1,(\d+)p'?) [^\s;&|<>]+$`)
	// shortened matches the notes that harnesses put in a result that they have cut.
	shortened = regexp.MustCompile(`truncated|\[Showing lines|more lines in file|Use offset=`)
)

func skillReadBy(call Step) (read skillRead, ok bool) {
	if !strings.Contains(string(call.Arguments), skillFile) {
		return read, false
	}
	var o object
	_ = json.Unmarshal(call.Arguments, &o) // or else they name no file
	switch {
	case slices.Contains(readTools, call.Tool):
		if from, _ := strconv.Atoi(o.text("offset", "start_line")); from > 1 {
			return read, false // a later part of a file that has been counted
		}
		read = skillRead{[]string{o.text("file_path", "path", "absolute_path")}, allLines}
		if limit := o.text("limit", "end_line"); limit != "" {
			read.lines, _ = strconv.Atoi(limit)
		}
	case slices.Contains(shellTools, call.Tool):
		read = shellReads(o)
	}
	read.paths = slices.DeleteFunc(read.paths, func(p string) bool { return path.Base(slashed(p)) != skillFile || strings.ContainsAny(p, "*?$") })
	return read, len(read.paths) > 0
}

func shellReads(arguments object) (read skillRead) {
	raw := arguments.take("cmd", "command")
	line := asText(raw)
	if words := []string(nil); json.Unmarshal(raw, &words) == nil && len(words) > 0 {
		if line = strings.Join(words, " "); len(words) == 3 && strings.HasSuffix(words[1], "c") { // sh -c LINE
			line = words[2]
		}
	}
	dir := strings.TrimPrefix(arguments.text("workdir", "cwd"), "file://")
	for _, command := range shellRead.FindAllStringSubmatch(line, -1) {
		for _, m := range shellPath.FindAllStringSubmatch(command[1], -1) {
			file := slashed(m[1] + m[2] + m[3])
			if !path.IsAbs(file) && !strings.ContainsAny(file, "~:") {
				file = path.Join(slashed(dir), file)
			}
			read.paths = append(read.paths, file)
		}
	}
	if m := wholeRead.FindStringSubmatch(line); m != nil {
		if read.lines = allLines; m[1] != "" {
			read.lines, _ = strconv.Atoi(m[1])
		}
	}
	return read
}

// skillsOf returns the steps for a read that succeeded and showed some text.
func (f *family) skillsOf(read skillRead, text string) (steps []Step) {
	if strings.Count(text, "\n") >= read.lines || shortened.MatchString(text) {
		text = ""
	}
	for _, file := range read.paths {
		steps = append(steps, f.skill(file, text))
	}
	return steps
}

// skill returns the step for a skill's file, given its whole text or else "".
func (f *family) skill(file, text string) Step {
	s := Step{Kind: Skill, Path: path.Clean(slashed(file))}
	if f.cwd != "" {
		s.Path = strings.TrimPrefix(s.Path, path.Clean(slashed(f.cwd))+"/")
	}
	if text, err := dataset.Decode(file, []byte(text)); err == nil && strings.HasPrefix(text, "---") {
		s.SHA256 = Digest(text)
	}
	return s
}

func slashed(file string) string { return strings.ReplaceAll(file, `\`, "/") }
