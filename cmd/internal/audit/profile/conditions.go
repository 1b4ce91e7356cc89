package profile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Conditions are what a skill's commands and scripts expect to find.
type Conditions struct {
	// Keys are the variables that would hold a secret.
	Keys []string
	// Blanks are the other variables that its commands use and do not set.
	Blanks []string
	// Switches are those that its scripts look at, as NAME=VALUE with any value that they test for.
	Switches []string
	// Words are the texts that they test for, and Names the kinds of file that they look for.
	Words, Names []string
	// Modules are those that its Python imports.
	Modules []string
}

// maxConditions bounds each list.
const maxConditions = 64

var (
	keyName   = regexp.MustCompile(`\b(?:[A-Z][A-Z0-9]*_)*(?:API_?KEY|[A-Z0-9]+_KEY|TOKEN|SECRET|PASSWORD|[A-Z0-9]+_PAT)\b`)
	shellUse  = regexp.MustCompile(`\$\{?([A-Za-z_]\w+)`)
	lookedUp  = regexp.MustCompile(`(?:\$\{?|\benv\.|(?:environ|env)\[["']|(?:environ\.get|getenv)\(["'])([A-Z][A-Z0-9_]+)(?:[^\n=]{0,12}?[=!]=?=?\s*["']?([\w.-]+))?`)
	tests     = regexp.MustCompile(`\b(if|elif|case|grep|sed|awk|startswith|startsWith|endswith|endsWith|includes|match|search|findall|test)\b|\[ `)
	literal   = regexp.MustCompile(`"([^"$\\/]{3,40})"|'([^'$\\/]{3,40})'|\bgrep (?:-\w+ )*(\w{3,40})\b|/\^?([\w :#-]{3,40})|\*(\w{3,40})\*`)
	glob      = regexp.MustCompile(`([\w-]*\*[\w*-]*\.\w{1,8})\b|ends[wW]ith\(["'](\.\w{1,8})["']`)
	imported  = regexp.MustCompile(`(?m)^\s*(?:from|import) ([A-Za-z]\w*(?:\.\w+)*)`)
	shellsOwn = regexp.MustCompile(`^(HOME|PATH|PWD|OLDPWD|USER|SHELL|IFS|RANDOM|SECONDS|LINENO|E?UID|PPID|OPT\w+|BASH\w*|LANG|LC_\w+|TERM|TMPDIR|OSTYPE|HOSTNAME|REPLY|PIPESTATUS|LD_\w+|GIT_\w+|XDG_\w+|PYTHON\w+|NODE_\w+)$`)
)

func add(list *[]string, item string) {
	if item != "" && len(*list) < maxConditions && !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

func (p *Profile) findConditions() {
	for _, name := range keyName.FindAllString(p.Text, -1) {
		add(&p.Keys, name)
	}
	free := func(name string) bool { return !shellsOwn.MatchString(name) && !slices.Contains(p.Keys, name) }
	var code []string
	for _, c := range p.Commands {
		code = append(code, c.Text)
		for _, m := range shellUse.FindAllStringSubmatch(c.Text, -1) {
			if free(m[1]) {
				add(&p.Blanks, m[1])
			}
		}
	}
	for _, s := range p.Scripts {
		code = append(code, s.Text)
		for _, m := range lookedUp.FindAllStringSubmatch(s.Text, -1) {
			if free(m[1]) && !strings.Contains("\n"+s.Text, "\n"+m[1]+"=") {
				add(&p.Switches, m[1]+"="+m[2])
			}
		}
	}
	p.code = strings.Join(code, "\n")
	for line := range strings.Lines(p.code) {
		for _, m := range glob.FindAllStringSubmatch(line, -1) {
			add(&p.Names, strings.ReplaceAll(cmp.Or(m[1], "*"+m[2]), "*", "sample"))
		}
		if m := imported.FindStringSubmatch(line); m != nil {
			add(&p.Modules, m[1])
		}
		if tests.MatchString(line) && !isMain.MatchString(line) {
			for _, m := range literal.FindAllStringSubmatch(line, -1) {
				add(&p.Words, strings.Trim(strings.Join(m[1:], ""), "^"))
			}
		}
	}
}
