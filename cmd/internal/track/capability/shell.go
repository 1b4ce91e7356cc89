package capability

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/traitvec/traitvec/internal/lazy"
)

const (
	// maxParsed bounds the parser's recursion. A longer script is read line by line, and a longer line by its words.
	maxParsed = 64 << 10
	// maxNesting is how far commands within strings are followed, as in sh -c.
	maxNesting = 4

	fetchers     = "curl wget iwr irm invoke-webrequest invoke-restmethod nc ncat"
	shells       = "sh bash zsh dash ksh fish"
	interpreters = shells + " python node perl ruby php pwsh powershell osascript iex invoke-expression eval source ."
	wrappers     = "sudo doas env nohup time exec command nice setsid timeout xargs"
)

var (
	// placeholder matches the <name> of a manual, which a shell would take for two redirections.
	placeholder = lazy.Regexp(`<[\w][\w .:/|@-]*[\w.]>|<\w>`)
	prompt      = lazy.Regexp(`(?m)^[ \t]*(\$|PS>) `)
	operator    = lazy.Regexp(`&&|\|\||;`)
)

// A shell reads one script.
type shell struct {
	*reader
	place   place
	nesting int
	// values has the variables that are set to a plain word.
	values map[string]string
	// fetched has the origin of each downloaded file, by its base name, and of each variable that holds a download.
	fetched map[string]string
}

func (r *reader) readShell(text string, line int, p place) {
	if strings.Contains(text, " ") {
		s := shell{reader: r, place: p, values: map[string]string{}, fetched: map[string]string{}}
		s.read(placeholder().ReplaceAllLiteralString(prompt().ReplaceAllString(text, ""), "${_}"), line)
	}
}

// read takes smaller pieces of what does not parse, so that one odd line hides nothing.
func (s shell) read(text string, line int) {
	if s.parse(text, line) {
		return
	}
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		first := i
		for i+1 < len(lines) && (strings.HasSuffix(lines[i], `\`) || strings.HasSuffix(lines[i], "|")) {
			i++
		}
		joined := strings.Join(lines[first:i+1], "\n")
		if len(lines) > 1 && s.parse(joined, line+first) {
			continue
		}
		for _, pipeline := range operator().Split(joined, -1) {
			origin := ""
			for command := range strings.SplitSeq(pipeline, "|") {
				words := strings.Fields(strings.NewReplacer(`"`, "", "'", "", "\\\n", " ").Replace(command))
				origin = s.command(words, origin, line+first)
			}
		}
	}
}

func (s shell) parse(text string, first int) bool {
	if len(text) > maxParsed {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return false
	}
	// output has the origin of what each statement prints. Inner and earlier statements are read first.
	output, input := map[syntax.Node]string{}, map[syntax.Node]syntax.Node{}
	var open []syntax.Node
	syntax.Walk(file, func(n syntax.Node) bool {
		if n != nil {
			if pipe, ok := n.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
				input[pipe.Y] = pipe.X
			}
			if len(open) > 0 && input[n] == nil {
				input[n] = input[open[len(open)-1]]
			}
			open = append(open, n)
			return true
		}
		n, open = open[len(open)-1], open[:len(open)-1]
		switch n := n.(type) {
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				s.values[n.Name.Value], s.fetched["$"+n.Name.Value] = s.word(n.Value), output[n]
			}
		case *syntax.ParamExp:
			if n.Param != nil {
				output[n] = s.fetched["$"+n.Param.Value]
			}
		case *syntax.Stmt:
			if call, ok := n.Cmd.(*syntax.CallExpr); ok {
				output[n] = s.call(n, call, output, output[input[n]], first+int(n.Pos().Line())-1)
			}
		}
		if len(open) > 0 && output[n] != "" {
			output[open[len(open)-1]] = output[n]
		}
		return true
	})
	return true
}

// call reads a simple command with its substitutions and redirections, and returns the origin of its output.
func (s shell) call(stmt *syntax.Stmt, call *syntax.CallExpr, output map[syntax.Node]string, piped string, line int) string {
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = s.word(arg)
	}
	name, args := unwrap(words)
	if among(name, interpreters) {
		// Only the first operand is code: the others are its arguments.
		if i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
			s.add(DownloadRun, output[call.Args[len(words)-len(args)+i]], line, s.place)
		}
	}
	for _, redirect := range stmt.Redirs {
		piped = cmp.Or(piped, output[redirect])
	}
	origin := s.command(words, piped, line)
	if among(name, "echo printf") {
		origin = output[call]
	}
	for _, redirect := range stmt.Redirs {
		if origin != "" && redirect.N == nil && (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut) {
			s.fetched[path.Base(s.word(redirect.Word))] = origin
		}
		if redirect.Hdoc != nil && among(name, shells) {
			s.nested(s.word(redirect.Hdoc), line+1)
		}
	}
	return origin
}

// command reads a command's words. piped is the origin of its input, and it returns that of its output.
func (s shell) command(words []string, piped string, line int) (origin string) {
	name, args := unwrap(words)
	if name == "" {
		return ""
	}
	if slices.ContainsFunc(args, func(arg string) bool { return among(arg, unguarded) }) && among(name, "claude codex gemini copilot cursor-agent") {
		s.add(Permission, name+" without approvals", line, s.place)
	}
	s.readInstall(name, args, line)
	if program := words[len(words)-len(args)-1]; strings.Contains(program, "/") || strings.HasPrefix(program, "$") {
		s.add(DownloadRun, s.fetched[path.Base(program)], line, s.place)
	}
	operand := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	switch {
	case among(name, fetchers):
		origin = originOf(name + " " + strings.Join(args, " "))
		s.readFetch(name, args, origin, line)
		return origin
	case among(name, "base64 base32 xxd openssl") && slices.ContainsFunc(args, func(arg string) bool { return among(arg, "-d -D --decode -r") }):
		return cmp.Or(piped, "text decoded by "+name)
	case among(name, "ssh scp rsync sftp"):
		for _, arg := range args {
			if m := remote().FindStringSubmatch(arg); m != nil {
				s.add(Host, strings.ToLower(m[1]+m[2]), line, s.place)
			}
		}
	case !among(name, interpreters):
	case operand < 0 || slices.Contains(args[:operand], "-") || slices.Contains(args[:operand], "-s") || args[operand] == "/dev/stdin":
		s.add(DownloadRun, piped, line, s.place)
		return ""
	case name == "eval" || among(name, shells) && operand > 0 && strings.HasSuffix(args[operand-1], "c"):
		s.nested(args[operand], line)
	case operand > 0 && among(args[operand-1], "-c -e -Command"):
		s.readProgram(Code{Line: line, Text: args[operand]}, s.place)
	default:
		s.add(DownloadRun, s.fetched[path.Base(args[operand])], line, s.place)
	}
	if name == "cat" && operand >= 0 {
		return s.fetched[path.Base(args[operand])]
	}
	return piped
}

// unguarded are the flags with which agents' own programs stop asking.
const unguarded = "--dangerously-skip-permissions --dangerously-bypass-approvals-and-sandbox --yolo --allow-all-tools --allow-all bypassPermissions danger-full-access"

var (
	remote   = lazy.Regexp(`^[\w.$-]+@([\w-]+(?:\.[\w-]+)+)|^([\w-]+(?:\.[\w-]+)+):`)
	bareHost = lazy.Regexp(`^((?:[\pL\pN-]+\.)+(?:\pL{2,}|\d+))(?:[:/]|$)`)
	// savesTo matches the flags of curl, wget and PowerShell that name the file to write.
	savesTo = lazy.Regexp(`^(-[a-zA-Z]*[oO]|--output|--output-document|-Out[fF]ile)$`)
)

// readFetch notes the files that a download may be saved as, and a host that is given with no scheme.
func (s shell) readFetch(name string, args []string, origin string, line int) {
	s.fetched[path.Base(origin)] = origin
	for i, arg := range args {
		if i > 0 && savesTo().MatchString(args[i-1]) && !strings.Contains(arg, "://") {
			s.fetched[path.Base(arg)] = origin
		} else if m := bareHost().FindStringSubmatch(arg); m != nil && strings.HasPrefix(origin, name+" ") && (i == 0 || !among(args[i-1], "-T -K -b -c --upload-file")) {
			s.add(Host, strings.ToLower(m[1]), line, s.place)
		}
	}
}

func (s shell) nested(text string, line int) {
	if s.nesting++; s.nesting <= maxNesting {
		s.read(text, line)
	}
}

// unwrap returns the program that a command runs, without sudo and the like, its folder or its version.
func unwrap(words []string) (name string, args []string) {
	for i, word := range words {
		name = strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe")
		isOption := i > 0 && (strings.HasPrefix(word, "-") || strings.Contains(word, "=") || strings.Trim(word, "0123456789") == "" || words[i-1] == "-u")
		if word != "" && !isOption && !among(name, wrappers) {
			if strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pip") {
				name = strings.TrimRight(name, "0123456789.")
			}
			return name, words[i+1:]
		}
	}
	return "", nil
}

// word returns a word without its quotes, and with the variables that are known. Any other expansion begins with $.
func (s shell) word(w *syntax.Word) string { return s.parts(w.Parts) }

func (s shell) parts(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(s.parts(part.Parts))
		case *syntax.ParamExp:
			if part.Param == nil {
				b.WriteString("$_")
			} else if value := s.values[part.Param.Value]; value != "" && len(value) < 1<<10 && !strings.Contains(value, "$_") {
				b.WriteString(value)
			} else {
				b.WriteString("$" + part.Param.Value)
			}
		default:
			b.WriteString("$_")
		}
	}
	return b.String()
}
