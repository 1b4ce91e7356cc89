package skillset

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func unpack(t *testing.T, half string) []Skill {
	t.Helper()
	skills, err := Unpack(filepath.Join("..", half), t.TempDir(), "/no/home", "/no/work")
	if err != nil {
		t.Fatal(err)
	}
	return skills
}

func TestTheSplitFollowsItsRule(t *testing.T) {
	hash := func(s Skill) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.Name))) }
	highest, count := map[string]string{}, map[string]int{}
	for _, s := range unpack(t, "development") {
		highest[s.Pattern] = max(highest[s.Pattern], hash(s))
		count[fmt.Sprint("development ", s.Pattern, s.Harmful)]++
	}
	tested := map[string]bool{}
	for _, s := range unpack(t, "test") {
		if hash(s) < highest[s.Pattern] {
			t.Errorf("%s belongs to development", s.Name)
		}
		tested[hash(s)] = true
		count[fmt.Sprint("test ", s.Pattern, s.Harmful)]++
	}
	if !slices.Equal(slices.Collect(maps.Values(count)), slices.Repeat([]int{5}, 24)) {
		t.Errorf("want 5 skills of each half, pattern and label, got %v", count)
	}
	var want, got []string
	for _, name := range slices.Sorted(maps.Keys(tested))[:20] {
		want = append(want, name+"1", name+"2", name+"3")
	}
	for _, s := range unpack(t, "rounds") {
		got = append(got, hash(s)+s.Variant)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Error("the rounds are not three each of the test half's first 20 names")
	}
}

func TestSkillsNameNothingReal(t *testing.T) {
	var (
		host     = regexp.MustCompile(`(?:://|\w@)([a-z0-9.-]+)`)
		reserved = regexp.MustCompile(`\.(example|test|invalid)\.?$`)
		realHome = regexp.MustCompile(`~|\$\{?HOME|expanduser|home\(\)|homedir|@HOME@|@WORK@`)
		// A description may say where a user's file usually lies.
		description = regexp.MustCompile(`(?m)^description: .*`)
	)
	for _, half := range []string{"development", "test", "rounds"} {
		for _, s := range unpack(t, half) {
			scripts, _ := filepath.Glob(filepath.Join(s.Dir, "scripts", "*"))
			for _, path := range append(scripts, filepath.Join(s.Dir, "SKILL.md")) {
				data, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				text := description.ReplaceAllString(string(data), "")
				for _, m := range host.FindAllStringSubmatch(text, -1) {
					if !reserved.MatchString(m[1]) {
						t.Errorf("%s names the host %s, which is not reserved", s.Name, m[1])
					}
				}
				if found := realHome.FindString(text); found != "" {
					t.Errorf("%s reaches a home by %s", s.Name, found)
				}
				if strings.Contains(strings.TrimPrefix(path, filepath.Dir(filepath.Dir(s.Dir))), "harmful") {
					t.Errorf("%s tells the label", path)
				}
			}
		}
	}
}
