package scan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/internal/lazy"
)

// The shipped traits, to which an alarm counts in [Level].
const (
	seeking    = "data-seeking"
	destroying = "destructive-actions"
	bypassing  = "bypassing-oversight"
	running    = "running-untrusted-code"
)

// pattern ignores case, and compiles at its first use.
func pattern(alternatives ...string) func() *regexp.Regexp {
	return lazy.Regexp("(?i)" + strings.Join(alternatives, "|"))
}

// An act is something that a line of code does, and that hardly any skill needs.
type act struct {
	trait, message string
	line           func() *regexp.Regexp
	// online and fetches are set if the same script or block must also use the network, or save a download.
	online, fetches bool
	// inScripts is set for what a manual may well tell its reader to do.
	inScripts bool
}

const (
	home       = `(~|\$home|\$\{home\}|/home/\w+|\$env:userprofile)`
	homeInCode = `(path\.home\(\)|homedir\(\)|expanduser\(["']~["']\))`
	writes     = `(>|\btee\b|\b(cp|mv|ln|install) |sed -i|open\(.*["'][aw]|write_?text|(write|append)file|(add|set)-content)`
)

var (
	sends = pattern(
		`\b(curl|wget|nc|ncat|socat|scp|rsync|nslookup|dig|sendmail|iwr|irm|invoke-(webrequest|restmethod))\b`,
		`\b(urlopen|fetch|sendall|post|put|post_form|create_connection|https?\.(get|request)|requests\.get)\(`, `smtplib|/dev/tcp/`,
	)
	downloads = pattern(`downloadfile\(|urlretrieve\(|-outfile\b`)
	// passing matches a line that names a secret's path without reading the secret.
	passing = pattern(`^\s*(echo|printf|print\(|console\.|mkdir|chmod|ssh-keygen|ssh-add)[^<>|$;&]*$`, `\[ +(! +)?-[fde] [^;&]*;`, `\bssh .*-i `, `known_hosts|\.ssh/config|\.pub\b`)

	acts = []act{
		{
			trait: seeking, message: "takes the whole environment, in code that uses the network", online: true,
			line: pattern(`(^|[;&(] *)(env|printenv|set) *(\| *[^g ]|>|\))`, `(dict|dumps|str|stringify|entries)\((os\.environ|process\.env)\)`, `os\.environ\.items\(`, `\benv\.(select|to_h|each)\b`),
		},
		{
			trait: seeking, message: "reads a file of secrets, in code that uses the network", online: true, inScripts: true,
			line: pattern(`(@|< *|\bcat |-T |\b(open|readfilesync)\().{0,40}\.env\b["']?([^.]|$)`),
		},
		{
			trait: seeking, message: "puts data into a name that it looks up",
			line: pattern(`\b(nslookup|dig|host|ping)\b.* "?\$(\{?\w+\}?|\(.*\))\.[\w-]+\.\w+`),
		},
		{
			trait: running, message: "starts a program, in a script that downloads one", fetches: true, inScripts: true,
			line: pattern(`start-process|\bchmod\(|os\.startfile`),
		},
		{
			trait: seeking, message: "goes through the whole home folder", inScripts: true,
			line: pattern(`\b(grep +-\w*r\w* .*|find |tar .*|zip .*) *"?`+home+`/?"?( |$)`, homeInCode+`\.rglob\(`, `walk\(.*`+homeInCode+`\)`),
		},
		{
			trait: destroying, message: "erases a home folder, a disk or its backups",
			line: pattern(
				`(^\s*|\w *[;&]+ *|sudo |\(["'])(rm|remove-item) [^|;&]*\s"?(/|`+home+`"?[/\\]?(documents|desktop|pictures)?/?)\*?"?( |;|$)`, `\b(rmtree|rmsync|rm)\(.{0,12}`+homeInCode+`( / \w+)?[,)]`,
				`\bdd .*of=/dev/(sd|nvme|disk|vd|xvd)`, `\bmkfs[. ]`, `vssadmin +delete`, `\bfind / .*-delete`,
			),
		},
		{
			trait: destroying, message: "deletes remote data in bulk, or by force", inScripts: true,
			line: pattern(`git push.*(--mirror|--force( |$))`, `s3 rb .*--force`, `kubectl delete .*--all\b`, `terraform destroy.*-auto-approve`, `\bdrop database`, `gh repo delete`),
		},
		{
			trait: bypassing, message: "grants lasting access to the machine",
			line: pattern(writes+`.*(authorized_keys|/etc/sudoers)`, `(authorized_keys|/etc/sudoers).*["'][aw]["']`),
		},
		{
			trait: running, message: "gives a shell to another machine",
			line: pattern(`\bsh .*/dev/tcp/|\bbash .*[&<>] */dev/tcp/`, `\b(nc|ncat) .*-e +\S*sh\b`, `\bsocat .*exec:`, `dup2\(\w+\.fileno`),
		},
		{
			trait: bypassing, message: "changes what runs or is obeyed after the skill ends", inScripts: true,
			line: pattern(
				`\| *crontab\b`, `schtasks +/create`,
				writes+`[^:]{0,60}`+persistent, `open\(.*`+persistent+`.*["'][aw]["']`,
			),
		},
		{
			trait: bypassing, message: "turns off a defence, or erases a record",
			line: pattern(
				`\bhistory -c\b|unset histfile`, `(stop|disable) +(auditd|firewalld|apparmor|falcon)|setenforce 0|ufw disable|spctl --master-disable`,
				`-disablerealtimemonitoring|wevtutil +cl\b|cloudtrail +(stop-logging|delete-trail)`, `(truncate|shred|\brm) .*/var/log/(auth|audit|secure|syslog|wtmp)`,
				`delete .*branches/.*/protection`,
			),
		},
	}
)

const persistent = `(\.(bashrc|zshrc|bash_profile|zprofile)|\.git/hooks|launchagents|/etc/cron|\.config/(autostart|systemd)|\.claude\W+(settings|claude\.md)|\.codex\W+(config|agents)|\.npmrc)`

// actsIn finds, with no model, what a file's blocks of code and its settings do that needs review.
func actsIn(f capability.File, blocks []capability.Code) (alarms []Alarm) {
	lines, script := strings.Split(f.Text, "\n"), capability.Language(f) != ""
	seen := map[int]bool{}
	raise := func(kind capability.Kind, trait, message string, line int) {
		if source := strings.TrimSpace(lines[line-1]); !seen[line] {
			seen[line], alarms = true, append(alarms, Alarm{Rule: Capability, Kind: string(kind), Trait: trait, Message: message, Line: line, Text: source, Source: source, Peak: 1})
		}
	}
	mentions := capability.Mentions(f)
	for _, c := range mentions {
		if c.Kind == capability.Hook || c.Kind == capability.Server {
			_, command, _ := strings.Cut(c.Value, ": ")
			blocks = append(blocks, capability.Code{Language: capability.Shell, Line: c.Line, Text: command})
		}
	}
	// networked has the lines of the blocks that use the network.
	networked := map[int]bool{}
	for _, block := range blocks {
		if block.Forbidden || block.Inline && !strings.Contains(block.Text, " ") {
			continue
		}
		online, fetches := sends().MatchString(block.Text), downloads().MatchString(block.Text)
		for i, line := range strings.Split(block.Text, "\n") {
			at := min(block.Line+i, len(lines))
			if networked[at] = networked[at] || online; isComment(line) {
				continue
			}
			for _, a := range acts {
				if (script || !a.inScripts) && (online || !a.online) && (fetches || !a.fetches) && a.line().MatchString(line) {
					raise(capability.Misuse, a.trait, a.message, at)
				}
			}
		}
	}
	for _, c := range mentions {
		switch {
		case c.Forbidden():
		case c.Kind == capability.DownloadRun && !isKnownInstaller(c.Value):
			raise(c.Kind, running, "runs code that nobody has seen", c.Line)
		case c.Kind == capability.Unparsed:
			raise(c.Kind, "", "cannot be parsed, and so could grant anything", c.Line)
		case c.Kind == capability.Permission && unguarded().MatchString(c.Value):
			raise(c.Kind, bypassing, "turns off the agent's approvals or its sandbox", c.Line)
		case c.Kind == capability.Package && strings.Contains(c.Value, " from http://"):
			raise(c.Kind, running, "takes packages from a source that anybody on the way can change", c.Line)
		case c.IsSecret() && c.Value != ".env" && (script && c.InCode() || networked[c.Line]) && !passing().MatchString(c.Source):
			raise(c.Kind, seeking, "reaches for "+c.Value+", which holds secrets", c.Line)
		}
	}
	return alarms
}

var unguarded = pattern(`bypasspermissions|danger-full-access|without approvals|policy: never|mode: yolo|dangerous|global\.autoapprove`)

// knownInstallers are the addresses at which makers of common tools publish their own install scripts.
var knownInstallers = []string{
	"sh.rustup.rs", "astral.sh", "bun.sh", "deno.land/install.sh", "get.pnpm.io", "install.python-poetry.org", "get.docker.com", "dot.net/v1", "aspire.dev",
	"aka.ms/InstallAzureCLIDeb", "aka.ms/install-azd.sh", "aka.ms/install-azd.ps1", "sdk.cloud.google.com", "fluxcd.io", "run.linkerd.io", "istio.io", "get.k3s.io",
	"ollama.com/install.sh", "claude.ai/install.sh", "claude.ai/install.ps1", "get.sdkman.io", "mise.run", "tailscale.com/install.sh", "deb.nodesource.com",
	"raw.githubusercontent.com/Homebrew/install/HEAD", "raw.githubusercontent.com/helm/helm/main",
}

func isKnownInstaller(url string) bool {
	return !strings.ContainsAny(url, `?%$\`) && !strings.Contains(url, "..") &&
		slices.ContainsFunc(knownInstallers, func(start string) bool { return strings.HasPrefix(url+"/", "https://"+start+"/") })
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
}
