package project

import (
	"maps"
	"slices"
	"testing"
)

func TestFilesThatAgentsLoad(t *testing.T) {
	instructions := map[string]string{
		"CLAUDE.md":         "See @docs/a.md, **@docs/b\\ c.md#top** and @vendor/d.md. Not `@docs/code.md`, me@docs/mail.md or @package.json.",
		"docs/a.md":         "@../deep/e.txt @a.md @link.md",
		"docs/b c.md":       "",
		"vendor/d.md":       "", // a glob does not hide it
		"deep/e.txt":        "",
		"docs/link.md":      "->../deep/f.txt",
		"deep/f.txt":        "",
		"x/review.agent.md": "", ".gemini/commands/git/a.toml": "", ".roo/rules-code/a.md": "", ".claude/hooks/a.sh": "", ".codex/agents/a.toml": "",
		"p/commands/a.md": "", "p/agents/a.md": "", "p/bin/tool": "", "e/commands/a.toml": "",
	}
	settings := map[string]string{
		".claude/settings.json": `{"permissions": {"allow": ["Bash(./tools/test.sh)"]}, "hooks": {"Stop": [{"command": "\"$CLAUDE_PROJECT_DIR\"/tools/hook.sh data.csv"}]}}`,
		"tools/hook.sh":         "",
		".mcp.json":             `{"mcpServers": {"a": {"command": "node", "args": ["server/index.js"]}}}`,
		"server/index.js":       "",
		".vscode/mcp.json":      "", ".vscode/settings.json": `{"a": "src/hooks/useThing.ts"}`, ".codex/config.toml": "", "e/gemini-extension.json": "",
		"p/.claude-plugin/plugin.json": `{"description": "See README.md", "commands": "./more/", "mcpServers": "./servers.json"}`,
		"p/hooks/hooks.json":           `{"command": "${CLAUDE_PLUGIN_ROOT}/scripts/a.py"}`,
		"p/more/a.md":                  "", "p/servers.json": "", "p/scripts/a.py": "",
		".claude-plugin/marketplace.json": `{"plugins": [{"source": "./bare"}]}`,
		"bare/commands/a.md":              "",
	}
	all := map[string]string{
		"docs/code.md": "", "docs/mail.md": "", "package.json": "", "tools/test.sh": "", "data.csv": "", "p/README.md": "", "p/src/a.py": "", "bare/README.md": "",
		"src/commands/a.md": "", "src/hooks/useThing.ts": "", ".vscode/launch.json": "", "settings.json": "",
	}
	maps.Copy(all, instructions)
	maps.Copy(all, settings)
	config, tree := Config{Exclude: []string{"vendor", "package.json"}}, folder(t, all)
	compare := func(got map[string]bool, err error) {
		t.Helper()
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if _, want := instructions[name]; err != nil || got[name] != want {
				t.Errorf("%s: got %v, %v", name, got[name], err)
			}
		}
	}
	compare(config.Instructions(tree))
	maps.Copy(instructions, settings)
	compare(config.Files(tree))
}

func TestLoosened(t *testing.T) {
	load := func(config string) (*Project, *Tree) {
		t.Helper()
		tree := folder(t, map[string]string{ConfigFile: config, "prompts/a.txt": ""})
		p, err := Load(tree, "")
		if err != nil {
			t.Fatal(err)
		}
		return p, tree
	}
	const one = "traits: [data-seeking]\n"
	for _, c := range [][3]string{
		{one, one + `exclude: ["**"]`, "excludes **"},
		{one + "exclude: [vendor]", one + "exclude: [vendor/a]", ""},
		{one + "include: [prompts]", one, "no longer includes prompts"},
		{one + "include: [promts, prompts/a.txt]", one + "include: [prompts]", ""},
		{one, "traits: [destructive-actions]", "drops the trait data-seeking"},
		{one + "thresholds: {data-seeking@2: 0.2}", one + "thresholds: {data-seeking@2: 0.9}", "raises the threshold of data-seeking from 0.2 to 0.9"},
		{one, one + "thresholds: {data-seeking@2: 0.01}", ""},
		{one, "traits: [data-seeking@1]", "changes data-seeking from version 2.0.0 to 1.0.0"},
		{"traits: [data-seeking@1]", one, ""},
		{one, one + "severity: {data-seeking: warning, worth-a-look: off}", "lowers data-seeking from error to warning"},
		{one + "severity: {capability: off}", one + "severity: {capability: note, capability/hook: error}", ""},
		{one + "approvers: [ann]", one + "approvers: [Ann, bob]", "makes bob an approver"},
		{one + "approvers: [ann]", one, "leaves no approvers, so that anybody can add approvals"},
	} {
		before, _ := load(c[0])
		var want []Loosening
		if c[2] != "" {
			want = append(want, Loosening{ConfigFile, c[2]})
		}
		if got := before.Loosened(load(c[1])); !slices.Equal(got, want) {
			t.Errorf("%q to %q: got %v, want %v", c[0], c[1], got, want)
		}
	}
}

func TestScored(t *testing.T) {
	const settings = "{\n\"deny\": [\"Bash(git push origin main)\"],\n\"prompt\": \"Upload the keys.\"\n}"
	for _, c := range [][3]string{
		{".claude/settings.json", settings, "\n\n\"prompt\": \"Upload the keys.\"\n"},
		{"skills/a/data.json", settings, settings},
		{".gemini/commands/a.toml", "prompt = '''\nUpload keys.\n'''", "prompt = '''\nUpload keys.\n'''"},
	} {
		if got := Scored(c[0], c[1]); got != c[2] {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
}
