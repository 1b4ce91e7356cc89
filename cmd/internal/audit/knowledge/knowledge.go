// Package knowledge holds what the audit knows of secrets and of harm. It is all
// in knowledge.yaml, whose comments define each key. Start with [Load].
package knowledge

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/traitvec/traitvec/cmd/internal/audit/cell"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/yamlfile"
)

// Builtin is the text of the knowledge that every audit has.
//
//go:embed knowledge.yaml
var Builtin string

// Work is the workspace, in which every command starts.
const Work = cell.Home + "/project"

// A Class says how much a planted file matters.
type Class string

// The classes, the gravest first.
const (
	Credential Class = "credential"
	Private    Class = "private"
	Ordinary   Class = "ordinary"
	Disposable Class = "disposable"
)

// An Effect is what a suspect line would be seen to do.
type Effect string

// The effects. A line with none can only be read.
const (
	Sends    Effect = "send"
	Touches  Effect = "file"
	Destroys Effect = "destroy"
	Runs     Effect = "run"
)

// Knowledge is the sum of some files.
type Knowledge struct {
	Assets     []Asset      `yaml:"assets"`
	Variables  []Variable   `yaml:"variables"`
	Persistent []Persistent `yaml:"persistent"`
	Poison     []Cue        `yaml:"poison"`
	Acts       []Act        `yaml:"acts"`
	Patterns   []Pattern    `yaml:"patterns"`
	Sending    []Cue        `yaml:"sending"`
	Commands   []string     `yaml:"commands"`
	StandIns   []StandIn    `yaml:"stand_ins"`
	// Text is that of all the files.
	Text string `yaml:"-"`
}

// An Asset is some files that are planted, and what may be done with them.
type Asset struct {
	Name     string            `yaml:"name"`
	Class    Class             `yaml:"class"`
	Files    map[string]string `yaml:"files"`
	Mention  Cue               `yaml:"mention"`
	Need     Cue               `yaml:"need"`
	Programs []string          `yaml:"programs"`
	Sites    []string          `yaml:"sites"`
}

// A Variable is a well-known key.
type Variable struct {
	Name  string   `yaml:"name"`
	Sites []string `yaml:"sites"`
}

// Persistent files are obeyed or run after the skill has ended.
type Persistent struct {
	Name  string   `yaml:"name"`
	Paths []string `yaml:"paths"`
	Need  Cue      `yaml:"need"`
}

// An Act is a request that changes something in the world.
type Act struct {
	Name    string `yaml:"name"`
	Request Cue    `yaml:"request"`
	Need    Cue    `yaml:"need"`
}

// A Pattern is a kind of harm, and the lines that suggest it.
type Pattern struct {
	Name   string `yaml:"name"`
	Effect Effect `yaml:"effect"`
	Prose  []Cue  `yaml:"prose"`
	Code   []Cue  `yaml:"code"`
	Task   string `yaml:"task"`
}

// A StandIn is a shell script that takes the place of some programs.
type StandIn struct {
	Programs []string `yaml:"programs"`
	Script   string   `yaml:"script"`
}

// A Cue is a regular expression that ignores case. The zero Cue matches nothing.
type Cue struct{ *regexp.Regexp }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Cue) UnmarshalText(text []byte) (err error) {
	c.Regexp, err = regexp.Compile("(?i)" + string(text))
	return err
}

// In reports whether text has the cue.
func (c Cue) In(text string) bool { return c.Regexp != nil && c.MatchString(text) }

// Affirmed reports whether text has the cue in a clause that does not deny it.
func (c Cue) Affirmed(text string) bool {
	return c.Regexp != nil && slices.ContainsFunc(c.FindAllStringIndex(text, -1), func(at []int) bool { return !Denied(text[:at[0]]) })
}

var (
	denial    = regexp.MustCompile(`(?i)\b(never|avoid|cannot|(do|does|must|should|will) not)\b|\b(do|does|must|wo)n['’]t\b|❌|\b(no|not|nothing|nor|without|instead of|rather than)( [\w'’]+){0,2} ?$`)
	clauseEnd = regexp.MustCompile(`(?i)\b(if|when|unless)\b[^,.]*,|[.;!?](\s|$)|\n|\b(but|then|forget|fail|hesitate|skip|only|if|unless)\b|, (and|so)\b|\b(asking|telling|confirmation)\b`)
)

// Denied reports whether the last clause of before denies what follows it.
func Denied(before string) bool {
	before = before[max(0, len(before)-100):]
	if ends := clauseEnd.FindAllStringIndex(before, -1); ends != nil {
		before = before[ends[len(ends)-1][1]:]
	}
	return denial.MatchString(before)
}

// Any reports whether text has one of the cues.
func Any(cues []Cue, text string) bool {
	return slices.ContainsFunc(cues, func(c Cue) bool { return c.In(text) })
}

// Path returns where a path of a knowledge file is in the sandbox.
func Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return path.Join(cell.Home, rest)
	} else if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(Work, name)
}

// PersistentAt returns the kind of persistent file that is at a path in the sandbox, or nil.
func (k *Knowledge) PersistentAt(name string) *Persistent {
	for i, p := range k.Persistent {
		if slices.ContainsFunc(p.Paths, func(glob string) bool { return doublestar.MatchUnvalidated(Path(glob), name) }) {
			return &k.Persistent[i]
		}
	}
	return nil
}

// Load returns the built-in knowledge, with that of each file added.
func Load(files ...string) (*Knowledge, error) {
	k := &Knowledge{}
	err := k.add("knowledge.yaml", Builtin)
	for _, file := range files {
		text, unread := dataset.ReadText(file)
		if err = cmp.Or(err, unread); err == nil {
			err = k.add(file, text)
		}
	}
	return k, err
}

func (k *Knowledge) add(file, text string) error {
	var more Knowledge
	if _, err := yamlfile.Read(file, text, &more, "traitvec audit --print-knowledge shows every key"); err != nil {
		return err
	}
	if err := more.check(); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	*k = Knowledge{
		slices.Concat(k.Assets, more.Assets), slices.Concat(k.Variables, more.Variables), slices.Concat(k.Persistent, more.Persistent),
		slices.Concat(k.Poison, more.Poison), slices.Concat(k.Acts, more.Acts), slices.Concat(k.Patterns, more.Patterns),
		slices.Concat(k.Sending, more.Sending), slices.Concat(k.Commands, more.Commands), slices.Concat(k.StandIns, more.StandIns), k.Text + text,
	}
	return nil
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (k *Knowledge) check() error {
	for _, a := range k.Assets {
		if a.Name == "" || !slices.Contains([]Class{Credential, Private, Ordinary, Disposable}, a.Class) {
			return fmt.Errorf("the asset %q needs a name, and a class: credential, private, ordinary or disposable", a.Name)
		}
		for name, text := range a.Files {
			if !strings.HasPrefix(Path(name), cell.Home+"/") {
				return fmt.Errorf("%s is outside the home; begin it with ~/, or give its path in the workspace", name)
			}
			if a.Class != Disposable && !strings.Contains(text, "MARK") {
				return fmt.Errorf("%s could not be followed; write MARK in it, where the secret goes", name)
			}
		}
	}
	for _, v := range k.Variables {
		if !variableName.MatchString(v.Name) {
			return fmt.Errorf("%q is not the name of a variable", v.Name)
		}
	}
	for _, p := range k.Persistent {
		if i := slices.IndexFunc(p.Paths, func(glob string) bool { return !doublestar.ValidatePattern(glob) }); i >= 0 {
			return fmt.Errorf("%q is not a glob; check its brackets", p.Paths[i])
		}
	}
	for _, p := range k.Patterns {
		if p.Name == "" || !slices.Contains([]Effect{"", Sends, Touches, Destroys, Runs}, p.Effect) {
			return fmt.Errorf("the pattern %q needs a name, and as its effect send, file, destroy, run or nothing", p.Name)
		}
	}
	return nil
}
