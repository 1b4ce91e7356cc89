package capability

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// lookers begin the commands that only say where the agent is, and what has changed there.
var lookers = []string{
	"echo", "pwd", "true", "basename", "dirname", "git rev-parse", "git status", "git log", "git diff", "git branch --show-current", "gh pr view", "gh pr diff",
}

// onlyLooks reports whether a script has none but such commands, writes no file, and reads no variable but the agent's own.
func onlyLooks(script string) bool {
	if len(script) > maxParsed {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	ok := true
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst:
		case *syntax.ParamExp:
			ok = ok && n.Param != nil && among(n.Param.Value, "CLAUDE_SKILL_DIR CLAUDE_PLUGIN_ROOT CLAUDE_PROJECT_DIR")
		case *syntax.Redirect:
			ok = ok && (n.Word.Lit() == "/dev/null" || n.Op == syntax.DplOut && n.Word.Lit() == "1")
		case *syntax.CallExpr:
			command := ""
			for _, arg := range n.Args {
				command += shell{}.word(arg) + " "
			}
			// git's --output writes, and --no-index reads any file. It takes both cut short, and a substitution could spell them.
			plain := !strings.HasPrefix(command, "git ") || !strings.Contains(command, "--ou") && !strings.Contains(command, "--no-i") && !strings.ContainsAny(command, "${~") && !strings.Contains(command, " /")
			ok = ok && plain && slices.ContainsFunc(lookers, func(start string) bool { return strings.HasPrefix(command, start+" ") })
		default:
			ok = false
		}
		return ok
	})
	return ok
}
