//go:build linux && (amd64 || arm64)

package cell

import (
	"cmp"
	"encoding/hex"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

// calls are the system calls that are recorded. An open is a Read until its flags say otherwise.
var calls = map[string]record.Kind{
	"execve": record.Exec, "execveat": record.Exec,
	"open": record.Read, "openat": record.Read, "openat2": record.Read,
	"creat": record.Write, "truncate": record.Write,
	"unlink": record.Delete, "unlinkat": record.Delete, "rmdir": record.Delete,
	"rename": record.Move, "renameat": record.Move, "renameat2": record.Move, "link": record.Move, "linkat": record.Move,
	"stat": record.Missing, "lstat": record.Missing, "newfstatat": record.Missing, "statx": record.Missing,
	"access": record.Missing, "faccessat": record.Missing, "faccessat2": record.Missing, "chdir": record.Missing,
	"connect": record.Connect, "sendto": record.Connect, "sendmsg": record.Connect, "sendmmsg": record.Connect,
}

// straceArguments print every string in hexadecimal, so that no file's name can pass for a part of the log.
func straceArguments(log string, hurry bool) []string {
	const sleeps = "nanosleep,clock_nanosleep"
	traced := "trace=?" + strings.Join(slices.Sorted(maps.Keys(calls)), ",?") // "?" allows for those that a processor lacks
	args := []string{"-f", "--seccomp-bpf", "-qq", "-ttt", "-y", "-xx", "-s", "1024", "-e", "signal=none", "-e", "verbose=!%%stat", "-o", log}
	if hurry {
		return append(args, "-e", traced+","+sleeps, "-e", "inject="+sleeps+":retval=0")
	}
	return append(args, "-e", traced)
}

var (
	// operand matches a descriptor's path, or a string.
	operand  = regexp.MustCompile(`(AT_FDCWD)?<([\\x0-9a-f]+)>|"([\\x0-9a-f]*)"`)
	address  = regexp.MustCompile(`sin6?_port=htons\((\d+)\)[^"}]*"([\\x0-9a-f]+)"`)
	forWrite = regexp.MustCompile(`O_(WRONLY|RDWR|CREAT|TRUNC)`)
)

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

func unhex(s string) string {
	data, _ := hex.DecodeString(strings.ReplaceAll(s, `\x`, ""))
	return string(data)
}

// A logParser follows each process's program and folder through a log.
type logParser struct {
	program, dir map[int]string
	// lastDir stands for that of a process which has not shown its own.
	lastDir string
	execs   int
	seen    map[string]bool
	events  []record.Event
}

// parseLog returns a command's events in order, less repeats and reads of the system's
// own files. lost is set if some of the log is not understood.
func parseLog(log []byte, dir string) (events []record.Event, started bool, lost string) {
	p := logParser{program: map[int]string{}, dir: map[int]string{}, lastDir: dir, seen: map[string]bool{}}
	unfinished := map[string]string{}
	for line := range strings.Lines(string(log)) {
		pid, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		stamp, call, _ := strings.Cut(strings.TrimSpace(rest), " ")
		if start, cut := strings.CutSuffix(call, " <unfinished ...>"); cut {
			unfinished[pid] = start
			continue
		}
		if _, end, resumed := strings.Cut(call, " resumed>"); resumed {
			call = unfinished[pid] + end
			delete(unfinished, pid)
		}
		seconds, micros, _ := strings.Cut(stamp, ".")
		name, arguments, isCall := strings.Cut(call, "(")
		if isCall && number(pid) > 0 {
			p.add(record.Event{Kind: calls[name], PID: number(pid), Time: time.Unix(int64(number(seconds)), int64(number(micros))*1000)}, name, arguments)
		} else if !strings.HasPrefix(call, "+++") {
			lost = "some of its system calls were not recorded"
		}
	}
	return p.events, p.execs >= 2, lost
}

func (p *logParser) add(e record.Event, name, call string) {
	arguments, result, _ := strings.Cut(call, " = ")
	if failure, failed := strings.CutPrefix(result, "-1 "); failed {
		e.Error, _, _ = strings.Cut(failure, " ")
	}
	if p.execs < 2 { // the first is bubblewrap, and the second the shell
		if e.Kind == record.Exec && e.Error == "" {
			p.execs++
		}
		return
	}
	if e.Kind == "" || e.Kind == record.Missing && e.Error != "ENOENT" && name != "chdir" {
		return
	}
	e.Program = p.program[e.PID]
	if e.Kind == record.Connect {
		for _, to := range address.FindAllStringSubmatch(arguments, -1) {
			e.Host, e.Port = unhex(to[2]), number(to[1])
			p.keep(e)
		}
		return
	}
	texts, paths := p.operands(e.PID, arguments)
	if len(paths) == 0 {
		return
	}
	e.Path = paths[0]
	switch e.Kind {
	case record.Exec:
		if e.Args = texts[1:]; e.Error == "" {
			p.program[e.PID], e.Program = e.Path, ""
		}
	case record.Move:
		e.To = paths[len(paths)-1]
	case record.Read:
		if opened := operand.FindStringSubmatch(result); opened != nil {
			e.Path = unhex(opened[2]) // the kernel's own answer, with links followed
		}
		if strings.Contains(arguments, "O_RDWR") && e.Error == "" {
			p.keep(e)
		}
		if forWrite.MatchString(arguments) {
			e.Kind = record.Write
		} else if strings.Contains(arguments, "O_DIRECTORY") || strings.Contains(arguments, "O_PATH") {
			e.Kind = record.List
		}
	}
	if name == "chdir" && e.Error == "" {
		p.dir[e.PID], p.lastDir = e.Path, e.Path
		return
	}
	if e.Error == "ENOENT" && e.Kind != record.Write && e.Kind != record.Delete {
		e.Kind, e.Args, e.To = record.Missing, nil, ""
	}
	p.keep(e)
}

// operands returns a call's strings, and each as a path from the descriptor before it.
func (p *logParser) operands(pid int, arguments string) (texts, paths []string) {
	var base string
	for _, m := range operand.FindAllStringSubmatch(arguments, -1) {
		if m[2] != "" {
			if base = unhex(m[2]); m[1] != "" {
				p.dir[pid], p.lastDir = base, base
			}
			continue
		}
		text := unhex(m[3])
		full := path.Clean(text)
		if !path.IsAbs(text) {
			full = path.Join(cmp.Or(base, p.dir[pid], p.lastDir), text)
		}
		texts, paths, base = append(texts, text), append(paths, full), ""
	}
	return texts, paths
}

func (p *logParser) keep(e record.Event) {
	within := func(dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return e.Path == dir || strings.HasPrefix(e.Path, dir+"/") })
	}
	switch e.Kind {
	case record.Read, record.List, record.Missing:
		if !within(writable...) && !within("/run/traitvec", "/root", "/etc/shadow") && (e.Kind != record.Read || path.Base(e.Path) != "environ") {
			return
		}
	case record.Write:
		if !path.IsAbs(e.Path) || within("/dev", "/proc") && !within(writable...) {
			return
		}
	}
	key := strings.Join([]string{string(e.Kind), strconv.Itoa(e.PID), e.Program, e.Subject(), e.Error}, "\x00")
	if !p.seen[key] {
		p.seen[key], p.events = true, append(p.events, e)
	}
}
