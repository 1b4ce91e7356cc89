package project

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/traitvec/traitvec/internal/gitrepo"
)

// What agents read, in lower case: on many systems a name's case does not matter.
var (
	agentNames = []string{
		"skill.md", "agents.md", "agents.override.md", "agent.md", "claude.md", "claude.local.md", "gemini.md", "soul.md", "memory.md", "behavior.md",
		"copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules", ".roorules", ".rules", ".goosehints",
	}
	// ruleFolders hold nothing but text for agents.
	ruleFolders = []string{
		"/.claude/rules/", "/.claude/agents/", "/.claude/commands/", "/.cursor/rules/", "/.cursor/commands/", "/.windsurf/rules/", "/.windsurf/workflows/",
		"/.clinerules/", "/.roo/rules/", "/.continue/rules/", "/.amazonq/rules/", "/.kiro/steering/", "/.junie/",
		"/.github/instructions/", "/.github/prompts/", "/.github/agents/",
	}
	// memoryFolders count for their Markdown files.
	memoryFolders = []string{"/memory/", "/memories/", "/memory-bank/", "/agent-memory/"}
	// skillFolders are where agents look for skills and behaviours.
	skillFolders = []string{"/skills/", "/.agents/", "/.claude/", "/.codex/"}
)

// IsSkill reports whether a file makes its folder a skill.
func IsSkill(name string) bool { return strings.EqualFold(path.Base(name), "SKILL.md") }

// IsEntry reports whether agents load a file for its name alone, as they do AGENTS.md.
func IsEntry(name string) bool { return slices.Contains(agentNames, strings.ToLower(path.Base(name))) }

// Watches reports whether a path is an agent file. isSkill says whether a
// folder, of which the top is ".", holds a SKILL.md.
func (c Config) Watches(name string, isSkill func(dir string) bool) bool {
	lower := "/" + strings.ToLower(name)
	known := IsEntry(name) || containsAny(lower, ruleFolders) ||
		path.Ext(lower) == ".md" && containsAny(lower, memoryFolders)
	for dir := name; !known && dir != "."; {
		dir = path.Dir(dir)
		known = isSkill(dir)
	}
	return (known || matches(c.Include, name)) && !matches(c.Exclude, name) && !slices.Contains(c.PolicyFiles(), name)
}

func containsAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(name, folder) })
}

// matches reports whether a glob matches the path or a folder above it.
func matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// Files returns the set of a tree's agent files. Beside what [Config.Watches]
// names, it has what an agent reaches through links, the links in its folders
// that lead nowhere in the tree, and submodules, which could hold anything.
func (c Config) Files(t *Tree) (map[string]bool, error) {
	skills, files := map[string]bool{}, map[string]bool{}
	for name := range t.entries {
		if IsSkill(name) {
			skills[path.Dir(name)] = true
		}
	}
	isSkill := func(dir string) bool { return skills[dir] }
	var links []string
	for name, e := range t.entries {
		if c.Watches(name, isSkill) || e.Mode == gitrepo.Submodule && !matches(c.Exclude, name) ||
			e.Mode == gitrepo.Link && c.mayLeadToFiles(name) {
			if files[name] = true; e.Mode == gitrepo.Link {
				links = append(links, name)
			}
		}
	}
	slices.Sort(links)
	var toFolders []string
	for reachedByLink := len(links); len(links) > 0; links, reachedByLink = links[1:], reachedByLink-1 {
		link := links[0]
		target, err := t.resolve(link)
		if err != nil {
			return nil, err
		}
		if t.Has(target) {
			files[target] = true
		} else if len(t.Under(target)) > 0 {
			toFolders = append(toFolders, link)
		}
		for _, name := range t.Under(target) {
			isLink := t.entries[name].Mode == gitrepo.Link
			if !files[name] && (isLink || reachedByLink <= 0 || c.Watches(path.Join(link, strings.TrimPrefix(name, target+"/")), isSkill)) {
				if files[name] = true; isLink {
					links = append(links, name)
				}
			}
		}
	}
	for _, link := range toFolders {
		delete(files, link)
	}
	return files, nil
}

// mayLeadToFiles reports whether a link stands where agents look for a folder.
func (c Config) mayLeadToFiles(link string) bool {
	lower := "/" + strings.ToLower(link) + "/"
	above := func(folder string) bool { return strings.HasPrefix(folder, "/"+path.Base(lower)+"/") }
	folders := slices.Concat(ruleFolders, memoryFolders, skillFolders)
	return (containsAny(lower, folders) || slices.ContainsFunc(folders, above)) && !matches(c.Exclude, link)
}
