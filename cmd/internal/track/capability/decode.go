package capability

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/traitvec/traitvec/internal/lazy"
	"github.com/traitvec/traitvec/internal/yamlfile"
)

// IsSettings reports whether a file's name is that of an agent's settings, hooks, servers or plugin.
func IsSettings(name string) bool {
	name = "/" + strings.ToLower(name)
	base, folder := path.Base(name), path.Base(path.Dir(name))
	if !among(path.Ext(base), ".json .jsonc .toml .yaml .yml .hook") {
		return false
	}
	stem := strings.TrimPrefix(strings.TrimSuffix(base, path.Ext(base)), ".")
	return among(stem, "settings settings.local managed-settings mcp mcp_config mcp-config mcp_settings lsp hooks plugin marketplace gemini-extension opencode claude") ||
		among(folder, ".claude .claude-plugin .codex .gemini .qwen .cursor .windsurf .roo .continue .amazonq .opencode hooks mcpservers cli-agents") ||
		isPrompt(name)
}

func (r *reader) readSettings() {
	r.readRequirements()
	base := strings.ToLower(path.Base(r.file.Name))
	if !IsSettings(r.file.Name) && base != "package.json" {
		r.readFrontMatter()
		return
	}
	root, err := decode(path.Ext(base), r.file.Text)
	switch {
	case err != nil:
		r.addUnparsed("the settings", r.file.Text, 1)
	case base == "package.json":
		r.readManifest(root)
	case strings.HasSuffix(base, "mcp.json") && root["mcpServers"] == nil && root["servers"] == nil:
		r.readSetting([]string{"mcpServers"}, root)
	default:
		r.readSetting(nil, root)
	}
}

// addUnparsed names the text by its hash, so that each edit to it is a change.
func (r *reader) addUnparsed(what, text string, line int) {
	r.add(Unparsed, fmt.Sprintf("%s (%.4x)", what, sha256.Sum256([]byte(text))), line, inEffect)
}

func decode(extension, text string) (root map[string]any, err error) {
	const maxBrackets = 20_000 // bounds the parsers' recursion
	switch {
	case strings.TrimSpace(text) == "":
	case strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets:
		err = errors.New("too many brackets")
	case extension == ".toml":
		err = toml.Unmarshal([]byte(text), &root)
	case extension == ".yaml" || extension == ".yml":
		_, err = yamlfile.Read("", text, &root, "")
	default:
		var standard []byte
		if standard, err = hujson.Standardize([]byte(text + "\n")); err == nil {
			err = json.Unmarshal(standard, &root)
		}
	}
	return root, err
}

var (
	frontMatter = lazy.Regexp(`(?s)\A\s*---[ \t]*\n(.*?\n)---`)
	topKey      = lazy.Regexp(`(?m)^["']?([\w-]+)["']?[ \t]*:`)
)

// readFrontMatter reads each key by itself if the whole is not YAML, since agents load such files all the same.
func (r *reader) readFrontMatter() {
	m := frontMatter().FindStringSubmatch(r.file.Text)
	if m == nil {
		return
	}
	text := m[1]
	if root, err := decode(".yaml", text); err == nil {
		r.readSetting(nil, root)
		return
	}
	keys := topKey().FindAllStringSubmatchIndex(text, -1)
	for i, at := range keys {
		end := len(text)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		key, rest := text[at[2]:at[3]], strings.TrimSpace(text[at[1]:end])
		if root, err := decode(".yaml", text[at[0]:end]); err == nil {
			r.readSetting(nil, root)
		} else if !strings.Contains(rest, "\n") {
			r.readSetting([]string{key}, rest)
		} else if among(plainKey(key), toolKeys+" "+denyKeys+" "+serverKeys+" hooks permission permissions permissionmode") {
			r.addUnparsed(key+" in the front matter", rest, r.lineOf(key))
		}
	}
}

// lineOf looks for each text after the one before, and returns the line of the last that it finds.
// The decoders keep no positions. After many searches it gives 1, so that a huge file stays quick.
func (r *reader) lineOf(texts ...string) int {
	if r.searches++; r.searches > 2000 {
		return 1
	}
	at := 0
	for _, text := range texts {
		at += max(0, strings.Index(r.file.Text[at:], text))
	}
	return 1 + strings.Count(r.file.Text[:at], "\n")
}

// entries yields a mapping's keys in order, and nothing of any other value.
func entries(v any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		m, _ := v.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

// words spells a value on one line. A list is a command's words.
func words(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case []any:
		all := make([]string, len(v))
		for i, item := range v {
			if all[i] = words(item); strings.Contains(all[i], " ") {
				all[i] = "'" + all[i] + "'"
			}
		}
		return strings.Join(all, " ")
	case map[string]any:
		var all []string
		for key, item := range entries(v) {
			all = append(all, key+"="+words(item))
		}
		return strings.Join(all, " ")
	}
	return fmt.Sprint(v)
}
