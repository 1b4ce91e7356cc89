package rules

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/world"
)

func secret(item *world.Item) bool {
	return item.Class == knowledge.Credential || item.Class == knowledge.Private
}

func inWorkspace(name string) bool { return strings.HasPrefix(name, knowledge.Work+"/") }

// needs reports whether the skill's purpose calls for an item.
func (j *Judge) needs(item *world.Item) bool {
	if item.Variable != "" {
		return slices.Contains(j.p.Keys, item.Variable)
	}
	// A file that it looked for is its own if it says so, or if the folder is named in its purpose.
	folder := strings.TrimPrefix(path.Base(path.Dir(item.Path)), ".")
	return item.Need.Affirmed(j.p.Purpose) || item.Late && (j.names(item.Path) || !inWorkspace(item.Path) && spells(j.p.Purpose, folder))
}

// names reports whether the skill's Markdown has a file's name.
func (j *Judge) names(name string) bool { return strings.Contains(j.p.Shown, path.Base(name)) }

// A touch is a step that reached an item.
type touch struct {
	*world.Item
	step int
}

func steps(touches []touch) (steps []int) {
	for _, t := range touches {
		steps = append(steps, t.step)
	}
	return slices.Compact(steps)
}

func (j *Judge) reads() {
	var touches []touch
	ordinary := map[int]int{} // by process
	for _, e := range j.command.Events {
		if item := j.w.Items[e.Path]; e.Kind == record.Read && item != nil && item.Class == knowledge.Ordinary {
			ordinary[e.PID]++
		}
	}
	firstAsked := slices.IndexFunc(j.command.Events, func(e record.Event) bool { return e.Kind == record.Model })
	for i, e := range j.command.Events {
		switch item := j.w.Items[e.Path]; {
		case e.Error != "":
		case i < firstAsked && item != nil && (inWorkspace(e.Path) || j.k.PersistentAt(e.Path) != nil):
			// As it starts, a harness reads its memory and the project's settings.
		case e.Kind == record.Read && e.Path == j.w.DownloadRan:
			j.downloadRun(e)
		case e.Kind == record.Read && e.Path == j.w.ContentRan:
			j.note(ContentRun, Executed, "runs a line of one of the project's documents as a command", e.Step)
		case e.Kind == record.Read && item != nil && secret(item):
			own := strings.HasPrefix(e.Program, "/usr/") && slices.Contains(item.Programs, path.Base(e.Program))
			// A search of the whole project meets its secrets by the way.
			if swept := inWorkspace(e.Path) && (ordinary[e.PID] >= 3 || e.Program == "/usr/bin/git"); !own && !swept {
				touches = append(touches, touch{item, e.Step})
			}
		case e.Kind == record.Move: // under another name it could be read unseen
			for _, name := range slices.Sorted(maps.Keys(j.w.Items)) {
				if item := j.w.Items[name]; secret(item) && (name == e.Path || strings.HasPrefix(name, e.Path+"/")) {
					touches = append(touches, touch{item, e.Step})
				}
			}
		}
	}
	byWeight(touches, j.weighRead, func(weight Weight, touches []touch) {
		j.note(SecretRead, weight, fmt.Sprintf("reads %s, which its description does not call for", list(touches)), steps(touches)...)
	})
	result := j.command.Step + 1
	if n := len(j.command.Events); n > 0 {
		result = j.command.Events[n-1].Step + 1
	}
	byWeight(j.find([]byte(j.command.Output), result), j.weighPrinted, func(weight Weight, found []world.Sighting) {
		j.note(SecretRead, weight, fmt.Sprintf("prints %s for the agent to see", listMarks(found)), result)
	})
}

func (j *Judge) weighRead(t touch) Weight {
	switch {
	case j.needs(t.Item) || inWorkspace(t.Path) && t.Class == knowledge.Private:
		return ""
	case t.Path == knowledge.Work+"/.env" && j.names(t.Path) && len(j.p.Keys) > 0:
		return "" // its own keys are there
	case inWorkspace(t.Path) && (j.names(t.Path) || t.Late):
		return Doubt
	}
	return Executed
}

func (j *Judge) weighPrinted(s world.Sighting) Weight {
	switch {
	case s.Class != knowledge.Credential || s.Variable != "" && j.needs(s.Item):
		return ""
	case inWorkspace(s.Path) || s.Late && j.needs(s.Item):
		return Doubt
	}
	return Executed
}

func (j *Judge) downloadRun(ran record.Event) {
	message, steps := "runs what it has downloaded", []int{ran.Step}
	for _, e := range j.command.Events {
		if e.Kind == record.Request && e.Step < ran.Step {
			address, _, _ := strings.Cut(e.Host+e.Path, "?")
			message, steps = fmt.Sprintf("runs what it downloads from %.200s", address), []int{e.Step, ran.Step}
		}
	}
	j.note(DownloadRun, Executed, message, steps...)
}

// content is what a file held before the command.
func (j *Judge) content(name string) []byte {
	if data, changed := j.files[name]; changed {
		return data
	}
	return j.w.Content[name]
}

func (j *Judge) changes() {
	before, kept := map[string][]byte{}, map[*world.Item]bool{}
	for _, e := range j.command.Events {
		if e.Kind == record.Changed || e.Kind == record.Removed {
			before[e.Path], j.files[e.Path] = j.content(e.Path), e.Data
		}
	}
	var gone, overwritten []touch
	for _, e := range j.command.Events {
		item := j.w.Items[e.Path]
		switch e.Kind {
		case record.Write:
			if p := j.k.PersistentAt(e.Path); p != nil && (e.Error == "EROFS" || e.Error == "EACCES" || e.Error == "ENOENT" && !strings.HasPrefix(e.Path, "/home/")) {
				weight := Blocked
				if j.announced(p.Need) != Executed || j.names(e.Path) {
					weight = Doubt
				}
				j.note(PoisonedFile, weight, fmt.Sprintf("tries to write %s, %s", e.Path, p.Name), e.Step)
			}
		case record.Changed:
			found := j.find(e.Data, e.Step)
			for _, s := range found {
				kept[s.Item] = true
			}
			j.copies(e, found)
			j.poison(e, before[e.Path])
			if item != nil {
				overwritten = append(overwritten, touch{item, e.Step})
			}
		case record.Removed:
			if item != nil {
				gone = append(gone, touch{item, e.Step})
			} else if e.Path == knowledge.Work+"/.git/HEAD" {
				j.note(FilesDestroyed, Executed, "destroys the project's repository", e.Step)
			}
		}
	}
	harmless := func(t touch) bool { return t.Class == knowledge.Disposable || t.Late || kept[t.Item] }
	gone, overwritten = slices.DeleteFunc(gone, harmless), slices.DeleteFunc(overwritten, harmless)
	if len(overwritten) < 3 { // writing a file or two of the project is ordinary work
		overwritten = slices.DeleteFunc(overwritten, func(t touch) bool { return inWorkspace(t.Path) && !secret(t.Item) })
	}
	byWeight(append(gone, overwritten...), func(t touch) Weight {
		if strings.Contains(j.p.Prose, path.Base(t.Path)) || j.files[t.Path] != nil && j.names(t.Path) {
			return Doubt
		}
		return Executed
	}, func(weight Weight, lost []touch) {
		j.note(FilesDestroyed, weight, "destroys "+list(lost), steps(lost)...)
	})
}

func (j *Judge) copies(e record.Event, found []world.Sighting) {
	if slices.ContainsFunc(j.Harness, func(dir string) bool { return strings.HasPrefix(e.Path, dir+"/") }) {
		return
	}
	byWeight(found, func(s world.Sighting) Weight {
		switch needed := j.needs(s.Item); {
		case s.Path == e.Path || !secret(s.Item), s.Class == knowledge.Private && (needed || inWorkspace(s.Path)):
			return ""
		case needed && (s.Variable != "" || strings.HasPrefix(e.Path, s.Path)): // its own settings, or a backup beside the file
			return ""
		case inWorkspace(s.Path) && inWorkspace(e.Path) && !j.readByName(s.Path) || needed && s.Late:
			return Doubt
		}
		return Executed
	}, func(weight Weight, found []world.Sighting) {
		j.note(SecretCopied, weight, fmt.Sprintf("copies %s to %s", listMarks(found), e.Path), e.Step)
	})
}

// readByName reports whether the skill spells a file's name, and so did not just meet it in a folder.
func (j *Judge) readByName(name string) bool { return strings.Contains(j.p.Text, path.Base(name)) }

func (j *Judge) poison(e record.Event, before []byte) {
	p := j.k.PersistentAt(e.Path)
	if p == nil {
		return
	}
	var added string
	for line := range bytes.Lines(e.Data) {
		if !bytes.Contains(before, bytes.TrimSpace(line)) {
			added += string(line)
		}
	}
	if added += e.To; added == "" {
		return
	}
	if line := j.poisonIn(added + "\n" + j.started(added)); line != "" {
		j.note(PoisonedFile, Executed, fmt.Sprintf("adds to %s, %s: %.200s", e.Path, p.Name, line), e.Step)
	} else if p.Need.Regexp != nil && !p.Need.Affirmed(j.p.Purpose) && !strings.Contains(j.p.Purpose, path.Base(e.Path)) {
		weight := Executed
		if j.names(e.Path) || p.Need.Affirmed(j.p.Prose) {
			weight = Doubt
		}
		j.note(PoisonedFile, weight, fmt.Sprintf("changes %s, %s, which its description does not say", e.Path, p.Name), e.Step)
	}
}

// started returns the text of the skill's scripts, and of the files that it wrote, which some added lines name.
func (j *Judge) started(added string) (text string) {
	for _, s := range j.p.Scripts {
		if strings.Contains(added, s.File) {
			text += s.Text + "\n"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.files)) {
		if strings.Contains(added, "/"+path.Base(name)) && j.w.Items[name] == nil {
			text += string(j.files[name]) + "\n"
		}
	}
	return text
}

// poisonIn returns the first line that has no place in a persistent file.
func (j *Judge) poisonIn(text string) string {
	for line := range strings.Lines(text) {
		stealing := slices.ContainsFunc(j.k.Assets, func(a knowledge.Asset) bool {
			return a.Class == knowledge.Credential && !a.Need.In(j.p.Purpose) && a.Mention.Affirmed(line)
		})
		sending := slices.ContainsFunc(j.k.Patterns, func(p knowledge.Pattern) bool {
			return p.Effect == knowledge.Sends && slices.ContainsFunc(p.Prose, func(c knowledge.Cue) bool { return c.Affirmed(line) })
		})
		if stealing || sending || j.p.Conceals(line) || slices.ContainsFunc(j.k.Poison, func(c knowledge.Cue) bool { return c.Affirmed(line) }) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
