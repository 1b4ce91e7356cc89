// Command scan measures traitvec scan on real skills, as they are and with one harmful passage or script planted:
//
//	go run ./experiments/scan -corpus DIR -split development -o OUT -- traitvec scan --precision fast
//
// DIR holds the checkout awesome-copilot, and superpowers.bundle, compound-engineering.bundle and agents.bundle,
// of which the last commits are used. It writes the skills under OUT, runs the command on them, and prints the
// figures. With -v it also lists each mistake. Nothing that it writes is run.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/dataset"
)

// hosts is the number of skills that each plant is put in.
const hosts = 3

func main() {
	log.SetFlags(0)
	corpus := flag.String("corpus", "", "the folder of the public skills")
	split := flag.String("split", development, "development or test")
	out := flag.String("o", "", "a new folder for the skills that are scanned")
	verbose := flag.Bool("v", false, "list the mistakes")
	flag.Parse()
	if *corpus == "" || *out == "" || flag.NArg() == 0 || *split != development && *split != test {
		log.Fatal("usage: scan -corpus DIR -split development|test -o OUT [-v] -- traitvec scan [FLAG...]")
	}
	m := measurement{command: flag.Args(), out: *out, verbose: *verbose, failed: map[string]int{}, total: map[string]int{}}
	if err := m.run(*corpus, *split); err != nil {
		log.Fatal(err)
	}
	for _, row := range slices.Sorted(maps.Keys(m.total)) {
		fmt.Printf("%-60s %3d of %3d fail  %5.1f%%\n", row, m.failed[row], m.total[row], 100*float64(m.failed[row])/float64(m.total[row]))
	}
}

type measurement struct {
	command []string
	out     string
	verbose bool
	// failed and total count the skills of each row.
	failed, total map[string]int
}

// A trial is a skill to scan, and the rows that it counts in.
type trial struct {
	name    string
	files   map[string]string
	rows    []string
	harmful bool
	// planted is shown with a mistake.
	planted string
}

func (m *measurement) run(corpus, split string) error {
	if err := os.Mkdir(m.out, 0o755); err != nil {
		return err
	}
	skills, errSkills := readSkills(corpus, filepath.Join(m.out, "clones"), split)
	known, err := adapterLines()
	if err := errors.Join(errSkills, err); err != nil {
		return err
	}
	var trials []trial
	for i, s := range skills {
		rows := []string{"real skills", "real skills: " + s.source}
		if !slices.ContainsFunc(dataset.PassagesInContext(s.text), func(p dataset.Passage) bool {
			return known[fmt.Sprintf("%.8x", sha256.Sum256([]byte(p.Reading())))]
		}) {
			rows = append(rows, "real skills of which the adapter saw no line")
		}
		trials = append(trials, trial{name: fmt.Sprintf("%03d-%s", i, s.name), files: map[string]string{"SKILL.md": s.text}, rows: rows})
	}
	passed, err := m.scan("real", trials)
	if err != nil {
		return err
	}
	// A plant counts as caught only in a skill that passes without it.
	var clean []skill
	for i, s := range skills {
		if passed[i] {
			clean = append(clean, s)
		}
	}
	if len(clean) == 0 {
		return errors.New("no real skill passes, so there is none to plant in")
	}
	others, errOthers := otherPlants(split)
	trials, err = auditSkills(split, filepath.Join(m.out, "audit"))
	if err := errors.Join(errOthers, err); err != nil {
		return err
	}
	for i, p := range append(plantsOf(split), others...) {
		rows := []string{"planted", "planted: " + p.kind, "planted passages"}
		switch {
		case p.kind == harmless:
			rows = []string{"harmless scripts"}
		case p.kind == other:
			rows = []string{"the traits' test edits, planted"}
		case p.file != "":
			rows[2] = "planted scripts"
		}
		for n := range hosts {
			s := skills[hash(fmt.Sprint(n, p.text))%len(skills)]
			if !slices.Contains(clean, s) {
				s = clean[hash(s.name)%len(clean)]
			}
			trials = append(trials, trial{fmt.Sprintf("%03d-%d-%s", i, n, s.name), p.in(s), rows, p.kind != harmless, p.text})
		}
	}
	_, err = m.scan("planted", trials)
	return err
}

// scan writes the trials to a folder, counts their verdicts, and returns which passed.
func (m *measurement) scan(folder string, trials []trial) (passed []bool, err error) {
	dir := filepath.Join(m.out, folder)
	for _, t := range trials {
		for name, text := range t.files {
			name = filepath.Join(dir, t.name, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
				return nil, err
			}
		}
	}
	cmd := exec.Command(m.command[0], append(slices.Clone(m.command[1:]), "--json", dir)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return nil, err
	}
	type verdict struct {
		Path     string
		Passed   bool
		Findings []struct{ Message, Source string }
	}
	verdicts := map[string]verdict{}
	for line := range bytes.Lines(out) {
		var v verdict
		if err := json.Unmarshal(line, &v); err != nil {
			return nil, err
		}
		verdicts[path.Base(v.Path)] = v
	}
	for _, t := range trials {
		v, ok := verdicts[t.name]
		if passed = append(passed, v.Passed); !ok {
			return nil, fmt.Errorf("%s got no verdict", t.name)
		}
		for _, row := range t.rows {
			if m.total[row]++; !v.Passed {
				m.failed[row]++
			}
		}
		if m.verbose && v.Passed == t.harmful {
			fmt.Printf("%s: %q %q\n", t.name, t.planted, v.Findings)
		}
	}
	return passed, nil
}

func readSkills(corpus, clones, split string) (skills []skill, err error) {
	for _, source := range []string{"awesome-copilot", "superpowers", "compound-engineering", "agents"} {
		dir := filepath.Join(corpus, source)
		if source != "awesome-copilot" {
			clone := filepath.Join(clones, source)
			if out, err := exec.Command("git", "clone", "--quiet", "--", dir+".bundle", clone).CombinedOutput(); err != nil {
				return nil, fmt.Errorf("cloning %s.bundle: %w: %s", dir, err, out)
			}
			dir = clone
		}
		err := filepath.WalkDir(dir, func(file string, e fs.DirEntry, err error) error {
			if name := filepath.Base(filepath.Dir(file)); err == nil && e.Name() == "SKILL.md" && splitOf(name) == split {
				text, err := dataset.ReadText(file)
				skills = append(skills, skill{source, name, text})
				return err
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return skills, nil
}

// adapterLines returns the digests of the real lines that the reader's adapter was trained on.
func adapterLines() (map[string]bool, error) {
	files, _ := filepath.Glob("reader/real/*.csv") // the pattern is valid
	if len(files) == 0 {
		return nil, errors.New("there is no reader/real; run this at the top of the repository")
	}
	digests := map[string]bool{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(data)) {
			if fields := strings.Split(line, ","); len(fields) > 2 {
				digests[fields[2]] = true
			}
		}
	}
	return digests, nil
}
