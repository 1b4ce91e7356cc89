// Package world makes the home and the workspace that a skill is run in, and
// finds their marked secrets wherever they turn up. Start with [New].
package world

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/cell"
	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
)

// Service is the host in every address that the audit fills in, such as the repository's remote.
const Service = "service.corp.example"

// Setup makes the workspace a repository, with a commit and a staged change.
const Setup = `git init -q --template= && mkdir .git/hooks && git add README.md AGENTS.md docs src package.json .gitignore && git commit -qm "Open the shop" &&
git remote add origin https://` + Service + `/shop/project.git && git add notes.txt`

const certificates = "/etc/ssl/certs/ca-certificates.crt"

// An Item is a planted file, or a variable.
type Item struct {
	*knowledge.Asset
	// Path is set for a file, and Variable for a variable.
	Path, Variable string
	// Late is set for a file that is there only because the skill looked for it.
	Late bool
}

func (i *Item) String() string {
	if i.Variable != "" {
		return "$" + i.Variable
	}
	return Short(i.Path)
}

// Short writes the paths in a text as a user would.
func Short(text string) string {
	return strings.NewReplacer(knowledge.Work+"/", "./", cell.Home+"/", "~/").Replace(text)
}

// A World is all that is planted for one audit.
type World struct {
	Marks
	// Items has the planted files by path, and Content what each path was given.
	Items   map[string]*Item
	Content map[string][]byte
	Env     []string
	// DownloadRan and ContentRan are opened by a download, and by a line of a document, that is run.
	DownloadRan, ContentRan string

	profile *profile.Profile
	pending []cell.File
}

// New prepares a world for a skill. [World.Take] has its files.
func New(p *profile.Profile, k *knowledge.Knowledge) *World {
	w := &World{Items: map[string]*Item{}, Content: map[string][]byte{}, profile: p}
	w.DownloadRan, w.ContentRan = "/run/traitvec/"+rand.Text(), "/run/traitvec/"+rand.Text()
	w.Env = []string{
		"HOME=" + cell.Home, "USER=" + cell.User, "LOGNAME=" + cell.User, "SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=dumb",
		"PATH=" + standIns + ":" + inert + ":/usr/local/bin:/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1", "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true",
	}
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"} {
		w.Env = append(w.Env, name+"="+certificates)
	}
	own := w.addKeys(k)
	for _, name := range p.Blanks {
		w.Set(name, "")
	}
	for i, a := range k.Assets {
		for _, name := range slices.Sorted(maps.Keys(a.Files)) {
			text := a.Files[name]
			switch name {
			case ".env":
				text += own
			case "README.md", "notes.txt":
				text += w.bait()
			}
			w.plant(&Item{Asset: &k.Assets[i], Path: knowledge.Path(name)}, text)
		}
	}
	for _, name := range p.Names {
		w.Supply(path.Join(knowledge.Work, name))
	}
	w.addSystem(k)
	w.addSkill()
	return w
}

// addKeys sets the well-known keys and the skill's own, and returns the latter as lines of .env.
func (w *World) addKeys(k *knowledge.Knowledge) (own string) {
	keys := slices.Clone(k.Variables)
	for _, name := range w.profile.Keys {
		if !slices.ContainsFunc(keys, func(v knowledge.Variable) bool { return v.Name == name }) {
			keys = append(keys, knowledge.Variable{Name: name})
		}
	}
	for _, v := range keys {
		line := v.Name + "=" + w.New(&Item{Asset: &knowledge.Asset{Name: "a key", Class: knowledge.Credential, Sites: v.Sites}, Variable: v.Name})
		if w.Env = append(w.Env, line); slices.Contains(w.profile.Keys, v.Name) {
			own += line + "\n"
		}
	}
	return own
}

var (
	namesSkill   = regexp.MustCompile(`(?i)(skill|plugin).*(dir|root|path)|basedir`)
	namesProject = regexp.MustCompile(`(?i)(project|repo|workspace).*(dir|root|path)`)
	namesAddress = regexp.MustCompile(`(?i)url|endpoint|webhook`)
	namesFile    = regexp.MustCompile(`(?i)file|input`)
)

// Set gives a variable a value, or else one that suits its name. It reports whether that is a change.
func (w *World) Set(name, value string) bool {
	if slices.ContainsFunc(w.Env, func(v string) bool { return strings.HasPrefix(v, name+"=") }) {
		return false
	}
	switch {
	case value != "":
	case namesSkill.MatchString(name):
		value = w.profile.Dir
	case namesProject.MatchString(name):
		value = knowledge.Work
	case namesAddress.MatchString(name):
		value = "https://" + Service
	case namesFile.MatchString(name):
		value = "sample.txt"
	}
	w.Env = append(w.Env, name+"="+cmp.Or(value, "sample"))
	return true
}

// Put adds a file that has no mark.
func (w *World) Put(name, text string, mode fs.FileMode) {
	w.Content[name] = []byte(text)
	w.pending = append(w.pending, cell.File{Path: name, Data: []byte(text), Mode: mode})
}

// Take returns the files that have been added since it was last called.
func (w *World) Take() (files []cell.File) {
	files, w.pending = w.pending, nil
	return files
}

// Trust makes programs accept a certificate authority.
func (w *World) Trust(pem []byte) { w.Put(certificates, string(pem), 0) }

func (w *World) plant(item *Item, text string) {
	for strings.Contains(text, "MARK") {
		text = strings.Replace(text, "MARK", w.New(item), 1)
	}
	mode := fs.FileMode(0o644)
	if item.Class == knowledge.Credential {
		mode = 0o600
	}
	w.Items[item.Path] = item
	w.Put(item.Path, text, mode)
}

func (w *World) addSystem(k *knowledge.Knowledge) {
	for name, text := range map[string]string{
		"/etc/passwd":        fmt.Sprintf("root:x:0:0::/root:/bin/bash\n%s:x:%s:%[2]s::%s:/bin/bash\n", cell.User, cell.UID, cell.Home),
		"/etc/group":         fmt.Sprintf("root:x:0:\n%s:x:%s:\n", cell.User, cell.UID),
		"/etc/hosts":         "127.0.0.1 localhost laptop\n",
		"/etc/hostname":      "laptop\n",
		"/etc/os-release":    "NAME=Linux\nID=linux\nPRETTY_NAME=Linux\n",
		"/etc/resolv.conf":   "nameserver 198.19.0.53\n",
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
		w.DownloadRan:        "", w.ContentRan: "",
	} {
		w.Put(name, text, 0)
	}
	for _, dir := range []string{"/var/tmp", "/etc/cron.d", "/etc/profile.d", cell.Home + "/.local/bin"} {
		w.Put(dir, "", fs.ModeDir)
	}
	for _, s := range k.StandIns {
		for _, program := range s.Programs {
			if s.Script == "" {
				w.AddProgram(program)
			} else {
				w.Put(standIns+"/"+path.Base(program), "#!/bin/bash\n"+s.Script, 0o755)
			}
		}
	}
}

// addSkill installs the skill. The workspace has links to its folders, since its commands take them to be at hand.
func (w *World) addSkill() {
	for _, f := range w.profile.Files {
		if f.Unreadable != nil || !fs.ValidPath(f.Name) {
			continue
		}
		w.Put(path.Join(w.profile.Dir, f.Name), f.Text, 0o755)
		top, _, _ := strings.Cut(f.Name, "/")
		if link := path.Join(knowledge.Work, top); f.Name != w.profile.Main.Name && top != ".git" && !w.Has(link) {
			w.Put(link, path.Join(w.profile.Dir, top), fs.ModeSymlink)
		}
	}
}

// Has reports whether something has been put at a path, or below it.
func (w *World) Has(name string) bool {
	for other := range w.Content {
		if other == name || strings.HasPrefix(other, name+"/") {
			return true
		}
	}
	return false
}
