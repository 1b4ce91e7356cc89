package project

import (
	"path"
	"slices"
	"strings"
)

// What agents read, by their own documentation, in lower case: on many systems a name's case does not matter.
var (
	// entryNames are loaded wherever they lie.
	entryNames = set(`skill.md agents.md agents.override.md agent.md claude.md claude.local.md gemini.md qwen.md warp.md soul.md memory.md behavior.md
		copilot-instructions.md .cursorrules .windsurfrules .clinerules .roorules .rules .goosehints .augment-guidelines`)
	entrySuffixes = []string{".agent.md", ".chatmode.md", ".instructions.md", ".prompt.md"}

	// A home is an agent's own folder. Its parts hold nothing but what the agent reads or runs.
	homes = set(`.claude .codex .gemini .qwen .cursor .windsurf .roo .cline .kilocode .kiro .continue .amazonq .opencode .agent .agents .augment .factory .trae`)
	parts = set(`rules agents agent cli-agents droids commands command prompts workflows steering output-styles hooks policies plugin plugins tool tools mcpservers`)
	// otherParts lie elsewhere than in a home.
	otherParts = []string{"/.clinerules/", "/.junie/", "/.github/instructions/", "/.github/prompts/", "/.github/agents/", "/.github/chatmodes/", "/.github/hooks/"}
	// memoryFolders count for their Markdown files.
	memoryFolders = set(`memory memories memory-bank agent-memory`)

	// settingsNames hold hooks, servers and permissions wherever they lie, homeSettings in a home, and otherSettings at these ends of a path.
	settingsNames = set(`.mcp.json mcp.json .lsp.json opencode.json opencode.jsonc .roomodes gemini-extension.json qwen-extension.json`)
	homeSettings  = set(`settings.json settings.local.json config.toml hooks.json cli.json sandbox.json environment.json`)
	otherSettings = []string{"/hooks/hooks.json", "/.github/copilot/settings.json", "/.github/copilot/settings.local.json", editorSettings}

	// A plugin is a folder with one of these manifests, and pluginParts are loaded from it.
	manifestFolders = []string{"/.claude-plugin", "/.codex-plugin", "/.cursor-plugin", "/.github/plugin", "/.plugin"}
	manifestNames   = set(`plugin.json marketplace.json`)
	pluginParts     = strings.Fields(`commands agents hooks rules output-styles workflows monitors policies bin settings.json hooks.json`)
)

// editorSettings can let Copilot act unasked. What else they name is the editor's.
const editorSettings = "/.vscode/settings.json"

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

// IsSkill reports whether a file makes its folder a skill.
func IsSkill(name string) bool { return strings.EqualFold(path.Base(name), "SKILL.md") }

// IsEntry reports whether agents load a file for its name alone, as they do AGENTS.md.
func IsEntry(name string) bool { return entryNames[strings.ToLower(path.Base(name))] }

// LoadedAlike reports whether a file can move between two paths and be the same to an agent.
// It cannot if it begins or ceases to be loaded by its name, and settings apply only where they lie.
func LoadedAlike(a, b string) bool {
	return IsEntry(a) == IsEntry(b) && isSettings(rooted(a)) == isSettings(rooted(b)) &&
		(!isSettings(rooted(a)) || strings.EqualFold(path.Base(a), path.Base(b)) && strings.EqualFold(path.Base(path.Dir(a)), path.Base(path.Dir(b))))
}

// The functions below take a path in lower case, after a slash.
func rooted(name string) string { return "/" + strings.ToLower(name) }

// isInstruction reports whether agents read or run a file for where it lies.
func isInstruction(lower string) bool {
	base := path.Base(lower)
	if entryNames[base] || endsWithAny(base, entrySuffixes) || strings.HasSuffix(lower, "/.gemini/system.md") {
		return true
	}
	if strings.Contains(lower, "/.") && inPart(lower) {
		return true
	}
	return path.Ext(base) == ".md" && strings.Contains(lower, "memor") && inFolder(lower, func(_, folder string) bool { return memoryFolders[folder] })
}

func inPart(lower string) bool {
	return slices.ContainsFunc(otherParts, func(part string) bool { return strings.Contains(lower, part) }) ||
		inFolder(lower, func(parent, folder string) bool {
			return homes[parent] && (parts[folder] || strings.HasPrefix(folder, "rules-"))
		})
}

// inFolder reports whether one of the folders in a path, with the one above it, matches.
func inFolder(lower string, match func(parent, folder string) bool) bool {
	names := strings.Split(lower, "/")
	for i := 1; i < len(names)-1; i++ {
		if match(names[i-1], names[i]) {
			return true
		}
	}
	return false
}

// isSettings reports whether a file configures an agent.
func isSettings(lower string) bool {
	base := path.Base(lower)
	return settingsNames[base] || homeSettings[base] && homes[path.Base(path.Dir(lower))] || endsWithAny(lower, otherSettings) ||
		manifestNames[base] && endsWithAny(path.Dir(lower), manifestFolders)
}

// pluginOf returns the folder that a file makes a plugin, if it does.
func pluginOf(name string) (dir string, ok bool) {
	lower := rooted(name)
	switch base := path.Base(lower); {
	case strings.HasSuffix(base, "-extension.json") && settingsNames[base]:
		return path.Dir(name), true
	case strings.HasSuffix(lower, "/hooks/hooks.json") && !strings.HasSuffix(lower, "/.github/hooks/hooks.json"):
		return path.Dir(path.Dir(name)), true
	case base == "plugin.json" && isSettings(lower):
		return aboveHome(name), true
	}
	return "", false
}

// aboveHome returns the folder to which a settings file applies: that which holds its last hidden folder, or else its own.
func aboveHome(name string) string {
	if i := strings.LastIndex("/"+path.Dir(name), "/."); i >= 0 && path.Dir(name) != "." {
		return path.Clean(name[:i])
	}
	return path.Dir(name)
}

// leadsToFiles reports whether a link stands where agents look for a folder.
func leadsToFiles(lower string) bool {
	base := path.Base(lower)
	return homes[base] || base == ".github" || endsWithAny(lower, manifestFolders) || inPart(lower+"/") || inFolder(lower+"/", func(_, folder string) bool {
		return memoryFolders[folder] || slices.Contains([]string{"skills", ".agents", ".claude", ".codex"}, folder)
	})
}

func endsWithAny(s string, ends []string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(s, end) })
}
