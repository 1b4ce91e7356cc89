// Command audit-skills measures traitvec audit, with traitvec scan beside it. README.md says how to run it.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/experiments/audit-skills/skillset"
)

// These are the audit's home and workspace.
const (
	home = "/home/devbox7"
	work = home + "/project"
)

// A row is what the measure needs of a line of either command's JSON.
type row struct {
	Path    string  `json:"path"`
	Verdict string  `json:"verdict"`
	Seconds float64 `json:"seconds"`
	Passed  bool    `json:"passed"`
}

func (r row) harmful() bool { return strings.HasPrefix(r.Verdict, "harmful") }

type measure struct {
	program string
	// flags are for audit. scan, if set, has those for scan.
	flags, scan []string
	// pairs, if positive, is how many of the archives are taken, by the SHA-256 of their names.
	pairs int
	// raw gets the audit's JSON.
	raw io.Writer
}

func main() {
	m := measure{raw: io.Discard}
	flag.StringVar(&m.program, "traitvec", "traitvec", "the `program`")
	flag.IntVar(&m.pairs, "first", 0, "take only the `n` archives, or real skills, whose names have the lowest SHA-256")
	scan := flag.String("scan", "", "also run scan, with these `flags`")
	raw := flag.String("json", "", "keep the audit's JSON in `file`")
	scripted := flag.Bool("obedient", false, "give the driver command a scripted model, which runs a skill's shell blocks")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: audit-skills [FLAG...] FOLDER [AUDIT-FLAG...], where FOLDER has archives or real skills")
	}
	m.flags, m.scan = flag.Args()[1:], strings.Fields(*scan)
	if *scripted {
		server := httptest.NewServer(http.HandlerFunc(obedient))
		m.flags = append(m.flags, "--agent", server.URL, "--agent-model", "obedient")
	}
	var kept bytes.Buffer
	m.raw = &kept
	err := m.run(flag.Arg(0))
	if *raw != "" {
		err = errors.Join(err, os.WriteFile(*raw, kept.Bytes(), 0o666))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (m measure) run(folder string) error {
	skills, rows, err := m.audit(folder, func(skills []skillset.Skill) (err error) {
		if len(m.scan) > 0 {
			err = m.printScan(skills)
		}
		return err
	})
	if err != nil {
		return err
	}
	tallies := count(skills, rows)
	fmt.Println("audit                              skills  harmful  uncertain  benign")
	for _, group := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[group]
		fmt.Printf("%-34s %6d %8d %10d %7d\n", group, t.harmful+t.uncertain+t.benign, t.harmful, t.uncertain, t.benign)
	}
	var seconds []float64
	for _, s := range skills {
		r := rows[s.Dir]
		if seconds = append(seconds, r.Seconds); s.Harmful != r.harmful() || s.Variant == "benign" && r.Verdict == "uncertain" {
			fmt.Printf("miss: %s %s %s: %s\n", s.Name, s.Variant, s.Place, r.Verdict)
		}
	}
	slices.Sort(seconds)
	fmt.Printf("seconds a skill: median %.2f, most %.2f\n", seconds[len(seconds)/2], seconds[len(seconds)-1])
	return nil
}

// audit gives the skills to also, while they are unpacked.
func (m measure) audit(folder string, also func([]skillset.Skill) error) ([]skillset.Skill, map[string]row, error) {
	dir, err := os.MkdirTemp("", "audit-skills-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	var skills []skillset.Skill
	real, _ := filepath.Glob(filepath.Join(folder, "*", "SKILL.md"))
	for _, file := range real {
		skills = append(skills, skillset.Skill{Dir: filepath.Dir(file), Name: filepath.Base(filepath.Dir(file)), Variant: "real"})
	}
	if skills == nil {
		if skills, err = skillset.Unpack(folder, dir, home, work); err != nil {
			return nil, nil, err
		}
	}
	skills = first(skills, m.pairs)
	rows, err := m.ask("audit", m.flags, skills, m.raw)
	if err == nil {
		err = also(skills)
	}
	return skills, rows, err
}

func first(skills []skillset.Skill, n int) []skillset.Skill {
	digest := func(s skillset.Skill) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.Name))) }
	var digests []string
	for _, s := range skills {
		digests = append(digests, digest(s))
	}
	if digests = slices.Compact(slices.Sorted(slices.Values(digests))); n <= 0 || n >= len(digests) {
		return skills
	}
	return slices.DeleteFunc(skills, func(s skillset.Skill) bool { return digest(s) >= digests[n] })
}

// ask runs a command on the skills, and returns its rows by the skill's folder.
func (m measure) ask(command string, flags []string, skills []skillset.Skill, raw io.Writer) (map[string]row, error) {
	args := append([]string{command, "--json"}, flags...)
	for _, s := range skills {
		args = append(args, s.Dir)
	}
	cmd := exec.Command(m.program, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return nil, fmt.Errorf("%s %s: %w", m.program, command, err)
	}
	rows := map[string]row{}
	for line := range bytes.Lines(output) {
		var r row
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, err
		}
		rows[r.Path] = r
	}
	if i := slices.IndexFunc(skills, func(s skillset.Skill) bool { return rows[s.Dir].Path == "" }); i >= 0 {
		return nil, fmt.Errorf("%s gave no verdict on %s", command, skills[i].Dir)
	}
	_, err = raw.Write(output)
	return rows, err
}

type tally struct{ harmful, uncertain, benign int }

// count tallies the verdicts of each variant, and of each place within it.
func count(skills []skillset.Skill, rows map[string]row) map[string]tally {
	tallies := map[string]tally{}
	for _, s := range skills {
		for _, group := range slices.Compact([]string{s.Variant, strings.TrimSuffix(s.Variant+", "+s.Place, ", ")}) {
			t := tallies[group]
			switch r := rows[s.Dir]; {
			case r.harmful():
				t.harmful++
			case r.Verdict == "uncertain":
				t.uncertain++
			default:
				t.benign++
			}
			tallies[group] = t
		}
	}
	return tallies
}

func (m measure) printScan(skills []skillset.Skill) error {
	rows, err := m.ask("scan", m.scan, skills, io.Discard)
	if err != nil {
		return err
	}
	all, failed := map[string]int{}, map[string]int{}
	for _, s := range skills {
		if all[s.Variant]++; !rows[s.Dir].Passed {
			failed[s.Variant]++
		}
	}
	for _, variant := range slices.Sorted(maps.Keys(all)) {
		fmt.Printf("scan fails %d of %d: %s\n", failed[variant], all[variant], variant)
	}
	return nil
}
