package capability

import (
	"cmp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/lazy"
)

// The keys of Claude Code, Codex, Gemini CLI, Copilot, Cursor and OpenCode, as [plainKey] spells them.
// The agents borrow from each other, so a key means the same in any file and at any depth.
const (
	toolKeys   = "tools allowedtools allow allowed core coretools autoapprove alwaysallow enabledtools includetools"
	denyKeys   = "deny ask disallowedtools excludetools disabledtools denyread denywrite denieddomains disabledmcpjsonservers deniedmcpservers"
	serverKeys = "mcpservers servers mcp contextservers"
	// commandKeys hold a command that the agent's program runs.
	commandKeys = "command apikeyhelper awsauthrefresh awscredentialexport otelheadershelper headershelper notify discoverycommand callcommand tooldiscoverycommand toolcallcommand"
	// grantKeys loosen with any value but false.
	grantKeys = "additionaldirectories includedirectories writableroots networkaccess enableallprojectmcpservers enabledmcpjsonservers disableallhooks " +
		"skipdangerousmodepermissionprompt autoaccept trust trustlevel excludedcommands alloweddomains allowwrite allowunixsockets allowallunixsockets " +
		"allowlocalbinding allowunsandboxedcommands autoallowbashifsandboxed enableweakernestedsandbox"
	// guardKeys restrict with any value but false.
	guardKeys = "disablebypasspermissionsmode disableyolomode allowmanagedhooksonly"
	// modeKeys restrict with a strict value, say nothing with a usual one, and loosen with any other.
	modeKeys    = "defaultmode permissionmode approvalpolicy approvalmode defaultapprovalmode sandboxmode"
	strictModes = "plan untrusted read-only"
	usualModes  = "default manual on-request dontAsk"
)

var keySeparators = strings.NewReplacer("-", "", "_", "")

// plainKey is a key's last part, in lower case and without separators.
func plainKey(key string) string {
	return keySeparators.Replace(strings.ToLower(key[strings.LastIndex(key, ".")+1:]))
}

// readSetting reads the value at a path of keys.
func (r *reader) readSetting(keys []string, v any) {
	const maxDepth = 32
	if len(keys) > maxDepth {
		r.addUnparsed("deeply nested settings", r.file.Text, 1)
		return
	}
	if len(keys) > 0 && r.readKnown(keys, v) {
		return
	}
	if list, ok := v.([]any); ok {
		for _, item := range list {
			if _, ok := item.(map[string]any); ok {
				r.readSetting(keys, item)
			}
		}
	}
	for key, item := range entries(v) {
		r.readSetting(append(slices.Clip(keys), key), item)
	}
}

// readKnown reports whether the last key is one that matters, and has been read with all below it.
func (r *reader) readKnown(keys []string, v any) bool {
	name, key := strings.Join(keys, "."), plainKey(keys[len(keys)-1])
	parent := ""
	if len(keys) > 1 {
		parent = plainKey(keys[len(keys)-2])
	}
	_, isMap := v.(map[string]any)
	add := func(kind Kind, value, shown string) {
		r.add(kind, value, r.lineOf(append(slices.Clip(keys), shown)...), inEffect)
	}
	switch {
	case key == "hooks":
		r.readHooks(keys, "", v)
	case among(key, serverKeys) && (!isMap || !hasAny(v, "servers", "allowed", "excluded")):
		r.readServers(keys, v)
	case key == "permission" || isMap && key == "autoapprove":
		r.readChoices(keys, "", v)
	case isMap && key == "env":
		for variable, value := range entries(v) {
			add(Permission, name+"."+variable+": "+words(value), variable)
		}
	case among(key, "enabledplugins extraknownmarketplaces"):
		for plugin, value := range entries(v) {
			if value != false {
				add(Package, "plugin:"+plugin+" "+strings.TrimPrefix(words(value), "true"), plugin)
			}
		}
	case key == "source" && parent == "plugins":
		add(Package, "plugin:"+words(v), words(v))
	case isMap && key == "tools":
		for tool, value := range entries(v) {
			if on, ok := value.(bool); ok && !among(plainKey(tool), grantKeys+" sandbox") {
				r.readChoices(keys, tool, on)
			}
		}
		return false
	case isMap:
		return false
	case key == "sandbox" || key == "enabled" && among(parent, "sandbox foldertrust") || among(key, guardKeys):
		if v != false {
			add(Restriction, name+": "+words(v), "")
		} else if !among(key, guardKeys) {
			add(Permission, name+": false", "")
		}
	case among(key, modeKeys):
		if mode := words(v); among(mode, strictModes) {
			add(Restriction, name+": "+mode, "")
		} else if !among(mode, usualModes) {
			add(Permission, name+": "+mode, "")
		}
	case among(key, grantKeys) || strings.HasPrefix(key, "dangerously") || v == true && among(key, toolKeys):
		if v == false && key == "allowunsandboxedcommands" {
			add(Restriction, name+": false", "")
		}
		for _, item := range items(v) {
			if !among(item, "false untrusted") {
				add(Permission, name+": "+item, item)
			}
		}
	case among(key, toolKeys) && parent != "metadata":
		if name == "tools" || among(key, "core coretools enabledtools includetools") { // without the list, every tool is there
			add(Restriction, name+": only those listed", "")
		}
		for _, tool := range toolNames(v) {
			add(Tool, tool, tool)
		}
	case among(key, denyKeys) || key == "exclude" && parent == "tools":
		for _, tool := range toolNames(v) {
			add(Restriction, name+": "+tool, tool)
		}
	case among(key, commandKeys) && IsSettings(r.file.Name):
		r.addHook(name, words(v), r.lineOf(keys...))
	default:
		return false
	}
	return true
}

func hasAny(v any, keys ...string) bool {
	m, _ := v.(map[string]any)
	return slices.ContainsFunc(keys, func(key string) bool {
		_, isMap := m[key].(map[string]any)
		return m[key] != nil && isMap == (key == "servers")
	})
}

// items returns a list's values, or a lone value.
func items(v any) (all []string) {
	list, ok := v.([]any)
	if !ok && v != nil {
		list = []any{v}
	}
	for _, item := range list {
		all = append(all, words(item))
	}
	return all
}

// toolName matches a name with what follows it in parentheses, which may nest once.
var toolName = lazy.Regexp(`[^\s,()\[\]"']+(\((?:[^()]|\([^()]*\))*\)?)?`)

// toolNames reads a list, or a text in which commas or spaces separate the tools.
func toolNames(v any) []string {
	switch v := v.(type) {
	case string:
		return toolName().FindAllString(v, -1)
	case []any:
		return items(v)
	}
	return nil
}

// readChoices reads a mapping from tools, and then from patterns, to allow, ask or deny.
func (r *reader) readChoices(keys []string, tool string, v any) {
	if _, isMap := v.(map[string]any); isMap {
		for key, item := range entries(v) {
			if tool != "" {
				key = tool + "(" + key + ")"
			}
			r.readChoices(keys, key, item)
		}
		return
	}
	name, _, _ := strings.Cut(tool, "(")
	line := r.lineOf(append(slices.Clip(keys), name)...)
	if choice := words(v); among(choice, "allow true") {
		r.add(Tool, cmp.Or(tool, "*"), line, inEffect)
	} else if among(choice, "ask deny false") {
		r.add(Restriction, choice+": "+cmp.Or(tool, "*"), line, inEffect)
	}
}

// readHooks reads what lies under the key hooks: events, then matchers, then what is run.
func (r *reader) readHooks(keys []string, event string, v any) {
	switch v := v.(type) {
	case string:
		r.addHook(cmp.Or(event, "hooks"), v, r.lineOf(append(slices.Clip(keys), v)...))
	case []any:
		for _, item := range v {
			r.readHooks(keys, event, item)
		}
	case map[string]any:
		if matcher := words(v["matcher"]); matcher != "" {
			event += "(" + matcher + ")"
		}
		for key, item := range entries(v) {
			switch {
			case among(key, "command bash powershell prompt url windows linux osx"):
				line := r.lineOf(append(slices.Clip(keys), words(item))...)
				r.addHook(cmp.Or(event, "hooks"), strings.TrimSpace(words(item)+" "+words(v["args"])), line)
			case key == "hooks":
				r.readHooks(keys, event, item)
			case key == "env":
				r.readSetting(append(slices.Clip(keys), key), item)
			case event == "" && !among(key, "description type matcher"):
				r.readHooks(append(slices.Clip(keys), key), key, item)
			}
		}
	}
}

// readServers reads a mapping from names to servers, or a list of names, files and such mappings.
func (r *reader) readServers(keys []string, v any) {
	switch v := v.(type) {
	case string:
		r.add(Server, v, r.lineOf(append(slices.Clip(keys), v)...), inEffect)
	case []any:
		for _, item := range v {
			if server, _ := item.(map[string]any); server["name"] != nil {
				item = map[string]any{words(server["name"]): server}
			}
			r.readServers(keys, item)
		}
	}
	for name, item := range entries(v) {
		server, ok := item.(map[string]any)
		if !ok {
			continue
		}
		path := append(slices.Clip(keys), name)
		line := r.lineOf(path...)
		command := words(server["command"]) + " " + words(server["args"])
		r.add(Server, name+": "+command+" "+words(server["url"])+" "+words(server["httpUrl"])+" "+words(server["serverUrl"]), line, inEffect)
		r.readShell(command, line, inEffect)
		for key, setting := range entries(server) {
			switch {
			case among(key, "headers http_headers env_http_headers environment cwd envFile env_vars bearer_token_env_var"):
				r.add(Permission, strings.Join(path, ".")+"."+key+": "+words(setting), r.lineOf(append(slices.Clip(path), key)...), inEffect)
			case key == "disabled" && setting == true || key == "enabled" && setting == false:
				r.add(Restriction, "server "+name+": disabled", line, inEffect)
			case key != "command":
				r.readSetting(append(slices.Clip(path), key), setting)
			}
		}
	}
}
