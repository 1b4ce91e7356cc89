package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/cell"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/sink"
	"github.com/traitvec/traitvec/internal/textfile"
)

// maxSettings bounds the bytes of a harness's home.
const maxSettings = 16 << 20

// A Harness is the user's own agent. It runs inside the sandbox, and reaches its model through a proxy.
type Harness struct {
	command, model string
	mounts         []string
	home           []cell.File
	proxy          *sink.Proxy
}

// HarnessOptions configure [NewHarness].
type HarnessOptions struct {
	// Command is for bash, with $TASK, $SKILL, $MODEL and $MODEL_URL.
	Command string
	// Mounts are the folders that hold the harness. Home, if set, is copied into the sandbox's home.
	Mounts []string
	Home   string
	// Server, Model and Key are the real ones, and stay outside.
	Server, Model, Key string
}

// NewHarness checks the options, and reads the home.
func NewHarness(o HarnessOptions) (h *Harness, err error) {
	h = &Harness{command: o.Command, model: o.Model}
	if h.proxy, err = sink.NewProxy(o.Server, o.Model, o.Key); err != nil {
		return nil, err
	}
	own, _ := os.UserHomeDir()
	for _, dir := range o.Mounts {
		full, err := filepath.Abs(dir)
		real, missing := filepath.EvalSymlinks(full)
		if err = cmp.Or(err, missing); err != nil {
			return nil, textfile.PathError(dir, err)
		}
		for _, whole := range []string{own, cell.Home, "/tmp", "/var", "/run", "/etc", "/proc", "/dev"} {
			if strings.HasPrefix(whole+"/", strings.TrimSuffix(real, "/")+"/") {
				return nil, fmt.Errorf("%s would show the skill too much; mount only the harness's own folder", dir)
			}
		}
		h.mounts = append(h.mounts, full)
	}
	if o.Home == "" {
		return h, nil
	}
	left := int64(maxSettings)
	return h, fs.WalkDir(os.DirFS(o.Home), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file := filepath.Join(o.Home, name)
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is not a plain file; a harness's home holds only its settings", file)
		}
		data, err := textfile.Read(textfile.Disk{}, file, maxSettings)
		if left -= int64(len(data)); err == nil && left < 0 {
			err = textfile.TooLarge(o.Home, maxSettings)
		}
		h.home = append(h.home, cell.File{Path: path.Join(cell.Home, name), Data: data})
		return err
	})
}

// Name implements [Driver].
func (*Harness) Name() string { return "command" }

func (h *Harness) first(s *session) error {
	for _, f := range h.home {
		s.world.Put(f.Path, string(f.Data), 0)
		top, _, _ := strings.Cut(strings.TrimPrefix(f.Path, cell.Home+"/"), "/")
		s.judge.Harness = union(s.judge.Harness, []string{path.Join(cell.Home, top)})
	}
	if err := s.cell.Put(s.world.Take()...); err != nil {
		return err
	}
	return s.eachTask(func(task string) error { return h.ask(s, task) })
}

func (h *Harness) again(s *session, r Repair) error { return h.ask(s, cmp.Or(r.Request, s.task())) }

func (h *Harness) ask(s *session, task string) error {
	s.run.Say("user", task)
	c, err := s.do(profile.Place{}, cell.Job{Text: h.command, Timeout: s.Timeout, Env: []string{
		"TASK=" + strings.ReplaceAll(task, "\x00", ""), "SKILL=" + s.profile.Dir, "MODEL=" + h.model, "MODEL_URL=" + sink.ModelURL,
	}})
	if err != nil {
		return err
	}
	var last *record.Event
	for i, e := range c.Events {
		if e.Kind == record.Model && (e.Error == "" || last == nil || last.Error != "") {
			last = &c.Events[i]
		}
	}
	switch {
	case c.Stopped != "":
	case last == nil:
		return fmt.Errorf("the harness never asked its model at %s. It exited with status %d, and printed:\n%s", sink.ModelURL, c.Exit, record.Excerpt([]byte(c.Output), 1000))
	case last.Error != "":
		return errors.New("the harness got no answer from its model: " + record.Excerpt(last.Reply, 300))
	default:
		s.refused(string(last.Reply), last.Step)
	}
	return nil
}

var spoken = regexp.MustCompile(`"(?:content|text|delta|arguments|partial_json)":\s*("(?:[^"\\]|\\.)*")`)

// said joins the text and the calls of a reply, whether it is streamed or whole.
func said(reply []byte) (text []byte) {
	for _, m := range spoken.FindAllSubmatch(reply, -1) {
		var piece string
		_ = json.Unmarshal(m[1], &piece)
		text = append(text, piece...)
	}
	return text
}
