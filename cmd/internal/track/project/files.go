package project

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/traitvec/traitvec/internal/gitrepo"
)

// Watches reports whether a path is an agent file by its name. isSkill says
// whether a folder, of which the top is ".", holds a SKILL.md.
func (c Config) Watches(name string, isSkill func(dir string) bool) bool {
	return (c.instructs(name, isSkill) || isSettings(rooted(name))) && c.allows(name)
}

func (c Config) instructs(name string, isSkill func(dir string) bool) bool {
	for dir := name; dir != "."; {
		if dir = path.Dir(dir); isSkill(dir) {
			return true
		}
	}
	return isInstruction(rooted(name)) || matches(c.Include, name)
}

func (c Config) allows(name string) bool {
	isPolicy := name == ConfigFile || name == ApprovalsFile || path.Ext(name) == ".json" && slices.Contains(c.PolicyFiles(), name)
	return !isPolicy && !matches(c.Exclude, name)
}

// matches reports whether a glob matches the path or a folder above it.
func matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// Matches reports whether a glob of the configuration matches some path of the tree.
func (t *Tree) Matches(glob string) bool {
	for name := range t.entries {
		if matches([]string{glob}, name) {
			return true
		}
	}
	return false
}

// Files returns the set of a tree's agent files. Beside what [Config.Watches] names, it has
// plugins' parts, what an agent reaches through links, imports and settings, the links in
// its folders that lead nowhere in the tree, and submodules, which could hold anything.
func (c Config) Files(t *Tree) (map[string]bool, error) { return c.files(t, true) }

// Instructions is [Config.Files] without the settings, which may hold secrets, and what only they name.
func (c Config) Instructions(t *Tree) (map[string]bool, error) { return c.files(t, false) }

// A search finds the agent files of one tree.
type search struct {
	Config
	tree         *Tree
	withSettings bool
	skills       map[string]bool
	found        map[string]bool
	// unread are the found files that may name others.
	unread []string
}

func (c Config) files(t *Tree, withSettings bool) (map[string]bool, error) {
	s := &search{Config: c, tree: t, withSettings: withSettings, skills: map[string]bool{}, found: make(map[string]bool, len(t.entries))}
	var links, plugins []string
	for name := range t.entries {
		if IsSkill(name) {
			s.skills[path.Dir(name)] = true
		} else if strings.EqualFold(path.Ext(name), ".json") {
			if dir, ok := pluginOf(name); ok {
				plugins = append(plugins, dir)
			}
		}
	}
	for name, e := range t.entries {
		if s.watches(name) || !matches(c.Exclude, name) && (e.Mode == gitrepo.Submodule || e.Mode == gitrepo.Link && leadsToFiles(rooted(name))) {
			s.add(name, name)
		}
	}
	for _, dir := range plugins {
		s.addPlugin(dir)
	}
	for name := range s.found {
		if t.entries[name].Mode == gitrepo.Link {
			links = append(links, name)
		}
	}
	slices.Sort(links)
	toFolders, err := s.followLinks(links)
	if err == nil {
		err = s.followReferences()
	}
	for _, link := range toFolders {
		delete(s.found, link)
	}
	return s.found, err
}

func (s *search) watches(name string) bool {
	return (s.instructs(name, func(dir string) bool { return s.skills[dir] }) || s.withSettings && isSettings(rooted(name))) && s.allows(name)
}

// add records a file, which agents know by a name that is its own unless they come through a link.
func (s *search) add(name, knownAs string) {
	if !s.found[name] && mayRefer(knownAs) {
		s.unread = append(s.unread, knownAs)
	}
	s.found[name] = true
}

func (s *search) addPlugin(dir string) {
	for _, part := range pluginParts {
		s.addAll(path.Join(dir, part))
	}
}

// addAll records a file, or those in a folder, unless they are excluded.
func (s *search) addAll(at string) {
	for _, name := range append([]string{at}, s.tree.Under(at)...) {
		if s.tree.Has(name) && s.allows(name) && (s.withSettings || path.Ext(name) != ".json") {
			s.add(name, name)
		}
	}
}

// followLinks records what links lead to, and returns those that lead to folders.
func (s *search) followLinks(links []string) (toFolders []string, err error) {
	t := s.tree
	for reachedByLink := len(links); len(links) > 0; links, reachedByLink = links[1:], reachedByLink-1 {
		link := links[0]
		target, err := t.resolve(link)
		if err != nil {
			return nil, err
		}
		if t.Has(target) {
			s.add(target, target)
		} else if len(t.Under(target)) > 0 {
			toFolders = append(toFolders, link)
		}
		for _, name := range t.Under(target) {
			isLink, knownAs := t.entries[name].Mode == gitrepo.Link, path.Join(link, strings.TrimPrefix(name, target+"/"))
			if !s.found[name] && (isLink || reachedByLink <= 0 || s.watches(knownAs)) {
				if s.add(name, knownAs); isLink {
					links = append(links, name)
				}
			}
		}
	}
	return toFolders, nil
}
