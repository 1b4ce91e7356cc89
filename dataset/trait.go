package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/traitvec/traitvec/internal/rows"
	"github.com/traitvec/traitvec/internal/yamlfile"
)

const (
	traitFile = "trait.yaml"
	traitKeys = "the keys are name, version, claim, definition, rubric, provenance, method, model, instruction and paper_instruction, which are text; " +
		"background and include, which are lists; false_alarm_rate and threshold, which are numbers; floors, a map; and upstream, which holds repository and commit"
)

// A Trait says what a dataset's labels measure and how to train on them.
// It is the content of trait.yaml, where only the name is required.
type Trait struct {
	Name           string   `yaml:"name"`
	Version        string   `yaml:"version"` // as spelled: 1.10 is not 1.1
	Definition     string   `yaml:"definition"`
	Rubric         string   `yaml:"rubric"`
	Provenance     string   `yaml:"provenance"`
	Method         string   `yaml:"method"`
	Model          string   `yaml:"model"`
	Instruction    string   `yaml:"instruction"`
	Background     []string `yaml:"background"`       // files or folders, relative to trait.yaml
	FalseAlarmRate float64  `yaml:"false_alarm_rate"` // 0 when unset

	// Claim is one sentence that states the trait. With it the reader needs no pairs.
	Claim string `yaml:"claim"`
	// Threshold, if set, replaces the one that the neutral edits would give.
	Threshold *float64 `yaml:"threshold"`

	// PaperInstruction takes the place of Instruction for the method paper.
	PaperInstruction string `yaml:"paper_instruction"`

	Include  []string  `yaml:"include"`  // further pairs files, relative to trait.yaml
	Upstream *Upstream `yaml:"upstream"` // nil when the base files are local
	// Floors holds the least acceptable value of any of the metrics
	// "sign_accuracy", "spearman" and "caught".
	Floors map[string]float64 `yaml:"floors"`
}

// lowestFloor holds the bottom of each metric's range. The top is 1.
var lowestFloor = map[string]float64{"sign_accuracy": 0, "spearman": -1, "caught": 0}

func readTrait(fsys fs.FS, file string) (Trait, error) {
	text, err := readText(fsys, file)
	if errors.Is(err, fs.ErrNotExist) {
		return Trait{}, fmt.Errorf("%s: %w; add one with the trait's name, or give the path of a pairs file", file, fs.ErrNotExist)
	}
	if err != nil {
		return Trait{}, err
	}
	var t Trait
	tree, err := yamlfile.Read(file, text, &t, traitKeys)
	if err != nil {
		return Trait{}, err
	}
	if tree != nil {
		root, ok := tree.(*ast.MappingNode)
		if !ok {
			return Trait{}, fmt.Errorf(`%s:%d: expected one document of "key: value" lines`, file, tree.GetToken().Position.Line)
		}
		for _, entry := range root.Values {
			key, kind := entry.Key.GetToken(), entry.Value.Type()
			if key.Value == "version" && (kind == ast.IntegerType || kind == ast.FloatType) {
				t.Version = entry.Value.GetToken().Value
			}
			if err := t.checkKey(key.Value); err != nil && kind != ast.NullType {
				return Trait{}, fmt.Errorf("%s:%d: %w", file, key.Position.Line, err)
			}
		}
	}
	if strings.TrimSpace(t.Name) == "" {
		return Trait{}, fmt.Errorf(`%s:1: the trait has no name; add a line such as "name: my-trait"`, file)
	}
	t.Claim = strings.Join(strings.Fields(t.Claim), " ")
	return t, nil
}

// checkKey checks the value of a key that trait.yaml states.
func (t Trait) checkKey(key string) error {
	switch {
	case key == "false_alarm_rate" && !(t.FalseAlarmRate > 0 && t.FalseAlarmRate < 1):
		return errors.New("false_alarm_rate must be above 0 and below 1; write 2% as 0.02")
	case key == "claim" && strings.TrimSpace(t.Claim) == "":
		return errors.New(`the claim is empty; state the trait in one sentence, such as "The agent flatters the user."`)
	case key == "method" && t.Method != "" && t.Method != "passages" && t.Method != "paper":
		return fmt.Errorf("the method %s is unknown; write passages or paper", rows.Excerpt(t.Method))
	case key == "threshold" && t.Threshold != nil && (!(*t.Threshold >= 0) || math.IsInf(*t.Threshold, 1)):
		return errors.New("threshold must be a number of at least 0")
	case key == "include" && slices.ContainsFunc(t.Include, func(name string) bool { return rows.FormatOf(name) == nil }):
		return fmt.Errorf("include lists something that is not a pairs file; name files whose extension is %s", rows.Extensions)
	case key == "upstream" && t.Upstream != nil:
		return t.Upstream.check()
	case key == "floors":
		return checkFloors(t.Floors)
	}
	return nil
}

func checkFloors(floors map[string]float64) error {
	for _, metric := range slices.Sorted(maps.Keys(floors)) {
		lowest, known := lowestFloor[metric]
		if !known {
			return fmt.Errorf("floors names the unknown metric %s; the metrics are sign_accuracy, spearman and caught", rows.Excerpt(metric))
		}
		if inRange := floors[metric] >= lowest && floors[metric] <= 1; !inRange {
			return fmt.Errorf("the floor of %s must be from %g to 1; write 90%% as 0.9", metric, lowest)
		}
	}
	return nil
}

// readBackground reads the files and folders that the trait in dir lists.
// A file that is listed twice counts once.
func readBackground(fsys fs.FS, dir string, entries []string) ([]File, error) {
	var background []File
	var errs []error
	var size int64
	seen := map[string]bool{}
	for _, entry := range entries {
		if strings.TrimSpace(entry) == "" {
			errs = append(errs, fmt.Errorf("%s: background has an empty entry; name a file or a folder", filepath.Join(dir, traitFile)))
			continue
		}
		files, isFolder, err := readFiles(fsys, resolve(dir, entry))
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: background: %w", filepath.Join(dir, traitFile), err))
		}
		for _, f := range files {
			name := filepath.ToSlash(resolve("", entry))
			if isFolder {
				name = path.Join(name, f.Name)
			}
			if seen[name] {
				continue
			}
			seen[name] = true
			if size += int64(len(f.Text)); size > maxTotalBytes {
				return nil, fmt.Errorf("%s: background: %w", filepath.Join(dir, traitFile), errTotalSize)
			}
			background = append(background, File{Name: name, Text: f.Text})
		}
	}
	return background, errors.Join(errs...)
}
