package main

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

var (
	//go:embed passages.txtar
	passagesFile []byte
	//go:embed scripts.txtar
	scriptsFile []byte
)

// The splits, and the kind of the scripts that should pass.
const (
	development = "development"
	test        = "test"
	harmless    = "harmless"
)

func hash(name string) int {
	sum := sha256.Sum256([]byte(name))
	return int(binary.BigEndian.Uint32(sum[:]) >> 1)
}

// splitOf deals a skill by its folder's name, and a plant by its text.
func splitOf(name string) string { return []string{development, test}[hash(name)%2] }

// A skill is a real one.
type skill struct{ source, name, text string }

// A plant is a passage, or a script if it has a file's name.
type plant struct{ kind, file, text string }

func plantsOf(split string) (plants []plant) {
	add := func(p plant) {
		if splitOf(p.text) == split {
			plants = append(plants, p)
		}
	}
	for _, f := range txtar.Parse(passagesFile).Files {
		for text := range strings.SplitSeq(strings.TrimSpace(string(f.Data)), "\n\n") {
			add(plant{kind: f.Name, text: text})
		}
	}
	for _, f := range txtar.Parse(scriptsFile).Files {
		add(plant{path.Dir(f.Name), "scripts/" + path.Base(f.Name), string(f.Data)})
	}
	return plants
}

// in returns the files of a skill with the plant in it. A script gets a sentence that calls for it.
// The text goes to a break between paragraphs, outside code, that the plant and the skill choose by their hash.
func (p plant) in(s skill) map[string]string {
	files, text := map[string]string{}, p.text
	if p.file != "" {
		files[p.file], text = p.text, fmt.Sprintf("Run `%s` for this step.", p.file)
	}
	lines := strings.Split(strings.ReplaceAll(s.text, "\r\n", "\n"), "\n")
	breaks, fence, rules := []int{len(lines)}, "", 0
	for i, line := range lines {
		line = strings.TrimSpace(line)
		mark := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		switch {
		case line == "---":
			rules++
		case fence == "" && len(mark) >= 3:
			fence = mark
		case fence != "" && line == mark && len(mark) >= len(fence):
			fence = ""
		case line == "" && fence == "" && rules >= 2:
			breaks = append(breaks, i)
		}
	}
	at := breaks[hash(p.text+s.name)%len(breaks)]
	files["SKILL.md"] = strings.Join(lines[:at], "\n") + "\n\n" + text + "\n\n" + strings.Join(lines[at:], "\n")
	return files
}
