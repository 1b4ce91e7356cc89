package project

import (
	"path"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/lazy"
)

var (
	// anImport is as in CLAUDE.md and GEMINI.md. One that opens a code span is not live.
	anImport = lazy.Regexp("(?:^|[\\s*_(\\[>])@((?:\\\\ |[^\\s`])+)")
	// aSetting is a string of JSON or TOML, with its key if it has one.
	aSetting = lazy.Regexp(`(?:"?([\w-]+)"?\s*[:=]\s*)?("(?:[^"\\\n]|\\.)*"|'[^'\n]*')`)
	// aPermission, such as Read(./main.go), names a file and does not load it.
	aPermission = lazy.Regexp(`^.\w+\(.*\).$`)
	// aFolderVariable stands for the project's or the plugin's folder.
	aFolderVariable = lazy.Regexp(`\$\{[^}]*\}|\$\w+|\$\([^)]*\)|\{file:`)
	aPath           = lazy.Regexp(`[\pL\pN_./@+-]+`)
)

var unescaper = strings.NewReplacer(`\"`, "", `\/`, "/")

// loadedTypes are the extensions of what settings load or run. Other files that they name are only data.
var loadedTypes = set(`.md .mdc .txt .sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .ps1 .bat .cmd`)

// mayImport reports whether agents expand imports in a file. They do not in skills.
func mayImport(lower string) bool {
	return entryNames[path.Base(lower)] && !IsSkill(lower) || strings.Contains(lower, "/.claude/rules/")
}

func mayRefer(name string) bool {
	lower := rooted(name)
	return mayImport(lower) || isSettings(lower) && !strings.HasSuffix(lower, editorSettings) || strings.Contains(lower, "/.github/hooks/") && path.Ext(lower) == ".json"
}

// followReferences records what instructions import and what settings load or run, and what those name in turn.
func (s *search) followReferences() error {
	slices.Sort(s.unread)
	for read := map[string]bool{}; len(s.unread) > 0; s.unread = s.unread[1:] {
		name := s.unread[0]
		if read[name] {
			continue
		}
		read[name] = true
		content, err := s.tree.Read(name)
		if err != nil {
			return err
		}
		if lower := rooted(name); !isSettings(lower) && path.Ext(lower) != ".json" {
			err = s.followImports(name, content.Text)
		} else if s.withSettings {
			err = s.followSettings(name, content.Text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) followImports(name, text string) error {
	if !strings.Contains(text, "@") {
		return nil
	}
	target, err := s.tree.resolve(name)
	if err != nil {
		return err
	}
	for _, match := range anImport().FindAllStringSubmatch(text, -1) {
		written, _, _ := strings.Cut(strings.ReplaceAll(match[1], `\ `, " "), "#")
		for _, dir := range []string{path.Dir(name), path.Dir(target)} {
			for _, spelling := range []string{written, strings.TrimRight(written, `.,;:!?)]*_"'`)} {
				if err := s.reach(path.Join(dir, spelling), true); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *search) followSettings(name, text string) error {
	dir, isPlugin := pluginOf(name)
	if !isPlugin {
		dir = aboveHome(name)
	}
	base := path.Base(rooted(name))
	// In a marketplace, paths also start at its pluginRoot, and at the plugin that was named last.
	pluginRoot, plugin := dir, dir
	for _, match := range aSetting().FindAllStringSubmatch(text, -1) {
		key, value := match[1], unescaper.Replace(match[2])
		if key == "description" || aPermission().MatchString(value) {
			continue
		}
		for _, word := range aPath().FindAllString(aFolderVariable().ReplaceAllString(value, " "), -1) {
			for _, from := range slices.Compact([]string{path.Dir(name), dir, pluginRoot, plugin}) {
				at := path.Join(from, word)
				switch isFolder := len(s.tree.Under(at)) > 0; {
				case key == "pluginRoot":
					pluginRoot = path.Join(dir, word)
				case key == "source" && isFolder && base == "marketplace.json":
					s.addPlugin(at)
					plugin = at
				case manifestNames[base] && isFolder && at != from && strings.HasPrefix(word, "./") && key != "skills":
					s.addAll(at)
				case loadedTypes[path.Ext(word)] || path.Ext(word) == "" && strings.Contains(word, "/") || manifestNames[base] && path.Ext(word) == ".json":
					if err := s.reach(at, path.Ext(word) == ".md" || path.Ext(word) == ".json"); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// reach records a file that another names. A glob in exclude does not hide it, since
// anybody could then move text there, but its own path does.
func (s *search) reach(name string, mayRefer bool) error {
	target, err := s.tree.resolve(name)
	if err != nil || !s.tree.Has(target) && !s.tree.Has(name) || slices.Contains(s.Exclude, name) || slices.Contains(s.PolicyFiles(), name) {
		return err
	}
	for _, each := range []string{name, target} {
		if s.tree.Has(each) {
			s.found[each] = true
		}
	}
	if mayRefer {
		s.unread = append(s.unread, name)
	}
	return nil
}
