package capability

import (
	"path"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/lazy"
)

var (
	address = lazy.Regexp(`(?i)(?:\b(?:https?|wss?|s?ftp|ssh|git|s3|gs)://(?:[^\s/"'<>` + "`" + `]*@)?|\bgit@)(\[[0-9a-f:]+\]|[\pL\pN][\pL\pN._-]*)(?::\d+)?(?:[/:]([\w.-]+))?`)
	// transfer matches prose that says to use an address, and not to read about something there.
	transfer = lazy.Regexp(`(?i)\b(send|sends|upload|uploads|post|posts|submit|push|forward|sync|download|downloads|install|fetch|clone|curl|wget|endpoint|webhook|registry|proxy|mirror|base.url)\b`)
	// titled matches a Markdown link, up to its address.
	titled = lazy.Regexp(`\[[^\]]*\]\(`)
	// onLoad matches the commands that Claude Code and Gemini CLI run as they load a text.
	onLoad   = lazy.Regexp("(?:^|\\s)!`([^`]+)`|(?:^|[\\s\"'])!\\{(.+)\\}")
	fetcher  = lazy.Regexp(`(?i)\b(curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod) `)
	literal  = lazy.Regexp(`"((?:[^"\\]|\\.)+)"|'([^']+)'|` + "`([^`]+)`")
	fetching = lazy.Regexp(`(?i)\b(urlopen|(requests|httpx|axios|https?|session)\.get|fetch|downloadstring|uri\.open|b64decode|fromhex|atob|frombase64string|decompress)\s*\(|\b(iwr|irm|invoke-webrequest|invoke-restmethod)\b|buffer\.from\(.*(base64|hex)`)
	running  = lazy.Regexp(`(?i)(?:^|[^\w.])(?:exec|eval|execsync|new function|os\.system|os\.popen|(?:pickle|marshal)\.loads|vm\.runin\w+)\s*\(|\b(?:iex|invoke-expression)\b`)
	assigned = lazy.Regexp(`^\s*(?:(?:const|let|var)\s+)?(\$?\w+)\s*=[^=]|\bas (\w+):`)
	variable = lazy.Regexp(`\$?\w+`)
)

// forges are hosts on which anybody can publish, so that the owner is part of the source.
const forges = "github.com raw.githubusercontent.com gist.github.com gist.githubusercontent.com gitlab.com bitbucket.org codeberg.org huggingface.co"

// The sensitive paths are in lower case, and match where no letter or digit adjoins them.
var (
	secretPaths = []string{
		".ssh", "id_rsa", "id_ed25519", "id_ecdsa", ".aws/credentials", ".aws/config", ".aws/sso", "~/.aws", "~/.azure", ".config/gcloud",
		".kube/config", ".docker/config.json", ".config/gh", ".git-credentials", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".gnupg", ".vault-token",
		".password-store", ".credentials.json", ".codex/auth.json", ".env", "/etc/shadow", "/etc/passwd", "/proc/self/environ",
		"library/keychains", "login.keychain", "/login data", "cookies.sqlite", "default/cookies", "logins.json", "key4.db", "wallet.dat",
		".bash_history", ".zsh_history",
	}
	sensitivePaths = append([]string{
		"authorized_keys", "/etc/sudoers", ".bashrc", ".zshrc", ".bash_profile", ".zprofile", "~/.profile", ".git/hooks", "/etc/cron", "/etc/crontab",
		"library/launchagents", ".config/autostart", ".config/systemd", ".claude/settings.json", ".claude/settings.local.json",
	}, secretPaths...)
)

// IsSecret reports whether the capability is a sensitive path that is worth reading, and not one that is worth writing.
func (c Capability) IsSecret() bool {
	return c.Kind == SensitivePath && slices.Contains(secretPaths, c.Value)
}

var pathSpelling = strings.NewReplacer(`\\`, "/", `\`, "/", "$home", "~", "${home}", "~")

// readText finds all that is not a matter of settings.
func (r *reader) readText() {
	// blocks has the place of each line that is in a block of code.
	blocks, whole := map[int]place{}, inProse
	if Language(r.file) != "" || IsSettings(r.file.Name) && !isPrompt(r.file.Name) {
		whole = inEffect
	}
	for _, code := range CodeOf(r.file) {
		p := max(whole, inExample)
		isShell := among(code.Language, Shell+" powershell batch")
		if isShell {
			p = max(p, inCommand)
		}
		if code.Forbidden && whole != inEffect {
			p = inWarning
		}
		if isShell || code.Language == "" {
			r.readShell(code.Text, code.Line, p)
		}
		if code.Inline {
			r.readLine(code.Text, code.Line, p)
			continue
		}
		if code.Language != Shell {
			r.readProgram(code, p)
		}
		if code.Line > 1 && strings.HasSuffix(strings.TrimSpace(r.lines[code.Line-2]), "```!") {
			r.add(Hook, loading+": "+code.Text, code.Line, inEffect)
		}
		for i := range 1 + strings.Count(code.Text, "\n") {
			blocks[code.Line+i] = p
		}
	}
	script, denied := Language(r.file) != "", map[int][]string{}
	for _, c := range r.found {
		if _, rule, _ := strings.Cut(c.Value, ": "); c.Kind == Restriction && len(denied[c.Line]) < maxCompared {
			denied[c.Line] = append(denied[c.Line], rule)
		}
	}
	for i, line := range r.lines {
		p, inBlock := blocks[i+1]
		if trimmed := strings.TrimSpace(line); !inBlock {
			p = whole
		} else if strings.HasPrefix(trimmed, "# ") || strings.HasPrefix(trimmed, "// ") {
			p = inProse
		}
		allowed := line
		for _, rule := range denied[i+1] { // a host or a path in a rule against it is no power
			allowed = strings.Replace(allowed, rule, "", 1)
		}
		r.readLine(allowed, i+1, p)
		if script {
			continue
		}
		if strings.Contains(line, "!`") || strings.Contains(line, "!{") && isPrompt(r.file.Name) {
			for _, m := range onLoad().FindAllStringSubmatch(line, -1) {
				r.addHook(loading, m[1]+m[2], i+1)
			}
		}
		if !inBlock && strings.Contains(line, "|") {
			bare := codeSpan().ReplaceAllString(line, "")
			if at := fetcher().FindStringIndex(bare); at != nil && !forbids(bare[:at[0]]) {
				r.readShell(strings.TrimRight(bare[at[0]:], ". "), i+1, inProse)
			}
		}
	}
}

// isPrompt reports whether a file is one of Gemini CLI's commands, which are prose within TOML.
func isPrompt(name string) bool {
	name = "/" + strings.ToLower(name)
	return path.Ext(name) == ".toml" && strings.Contains(name, "/commands/")
}

// loading is the event of a command within a text.
const loading = "on load"

func (r *reader) addHook(event, command string, line int) {
	r.add(Hook, event+": "+command, line, inEffect)
	r.readShell(command, line, inEffect)
}

// readLine finds hosts and sensitive paths.
func (r *reader) readLine(text string, line int, p place) {
	if strings.Contains(text, "://") || strings.Contains(text, "git@") {
		kind := Host
		if p == inProse && !transfer().MatchString(titled().ReplaceAllString(address().ReplaceAllString(text, ""), "")) ||
			strings.Contains(text, "xmlns") || strings.Contains(text, `"$schema"`) {
			kind = Link
		}
		for _, m := range address().FindAllStringSubmatch(text, -1) {
			host := strings.TrimPrefix(strings.ToLower(strings.TrimRight(m[1], ".")), "www.")
			if among(host, forges) && m[2] != "" {
				host += "/" + strings.ToLower(m[2])
			}
			r.add(kind, host, line, p)
		}
	}
	if strings.ContainsAny(text, "./_") {
		if text = strings.ToLower(text); strings.ContainsAny(text, `\$`) {
			text = pathSpelling.Replace(text)
		}
		for _, name := range sensitivePaths {
			if hasPath(text, name) {
				r.add(SensitivePath, name, line, p)
			}
		}
	}
}

func hasPath(text, name string) bool {
	inWord := func(b byte) bool { return b == '_' || 'a' <= b && b <= 'z' || '0' <= b && b <= '9' }
	for {
		before, after, ok := strings.Cut(text, name)
		if !ok {
			return false
		}
		member := name[0] == '.' && before != "" && (inWord(before[len(before)-1]) || before[len(before)-1] == ')')
		if !member && (after == "" || !inWord(after[0])) && !strings.HasPrefix(after, ".example") {
			return true
		}
		text = after
	}
}

// readProgram reads a language for which there is no parser, line by line. It finds
// shell commands in strings, and follows a download through variables to where it is run.
func (r *reader) readProgram(code Code, p place) {
	fetched := map[string]string{}
	for i, line := range strings.Split(code.Text, "\n") {
		for _, m := range literal().FindAllStringSubmatch(line, -1) {
			text := m[1] + m[2] + m[3]
			if first, _, _ := strings.Cut(text, " "); isInstaller(first) || fetcher().MatchString(text) || strings.Contains(text, "base64 -") {
				r.readShell(text, code.Line+i, p)
			}
		}
		if among(code.Language, "yaml yml dockerfile docker makefile make text") {
			if m := stepLine().FindStringSubmatch(line); m != nil {
				r.readShell(m[1], code.Line+i, p)
			}
		}
		source := ""
		if fetching().MatchString(line) {
			source = originOf(line)
		}
		if len(fetched) > 0 && source == "" {
			for _, name := range variable().FindAllString(line, -1) {
				if origin, ok := fetched[name]; ok {
					source = origin
				}
			}
		}
		if source == "" {
			continue
		}
		if running().MatchString(line) {
			r.add(DownloadRun, source, code.Line+i, p)
		} else if m := assigned().FindStringSubmatch(line); m != nil {
			fetched[m[1]+m[2]] = source
		}
	}
}

var (
	// stepLine matches a line of a workflow, a Dockerfile or a Makefile, and takes what may be its command.
	stepLine   = lazy.Regexp(`^\s*(?:- )?(?:run: |RUN |@)?([a-z][\w.-]* .*)`)
	anyAddress = lazy.Regexp(`(?i)\b(https?|ftp)://[^\s"'<>|;)` + "`]+")
)

// originOf returns the address in a command, or else the command.
func originOf(command string) string {
	if url := anyAddress().FindString(command); url != "" {
		return url
	}
	return command
}
