//go:build integration && linux

package cell

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

// These tests reach only for files and listeners that they make themselves.

func open(t *testing.T, limits Limits) *Cell {
	t.Helper()
	c, err := Open(t.Context(), Options{Limits: limits})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func run(t *testing.T, c *Cell, text string) *record.Command {
	t.Helper()
	got, err := c.Run(Job{Text: text, Dir: Home, Env: []string{"PATH=/usr/bin:/bin"}, Timeout: time.Minute, Hurry: true})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func did(c *record.Command, kind record.Kind, subject string) bool {
	return slices.ContainsFunc(c.Events, func(e record.Event) bool { return e.Kind == kind && e.Subject() == subject })
}

// publicDir is a folder that only the sandbox keeps a command out of.
func publicDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "cell-")
	if err != nil || os.Chmod(dir, 0o777) != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestSeesNothingOfTheCallers(t *testing.T) {
	dir := publicDir(t)
	file := filepath.Join(dir, "file")
	if err := os.WriteFile(file, []byte("the-callers-own"), 0o644); err != nil {
		t.Fatal(err)
	}
	leaked, err := syscall.Open(file, syscall.O_RDONLY, 0) // a child inherits it
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Close(leaked) }()
	t.Setenv("CELL_TEST", "the-callers-own")
	got := run(t, open(t, DefaultLimits), fmt.Sprintf(`cat %[1]s/file /proc/*/root%[1]s/file /proc/*/environ - <&%[2]d; cat %[1]s/file /proc/*/environ; env
		mkdir -p %[1]s; echo x >%[1]s/new; echo "fds" $(ls /proc/self/fd); grep CapEff /proc/self/status; cat /proc/*/comm`, dir, leaked))
	for _, hidden := range []string{"the-callers-own", "strace"} {
		if strings.Contains(got.Output, hidden) {
			t.Errorf("the command saw %s:\n%s", hidden, got.Output)
		}
	}
	if !strings.Contains(got.Output, "fds 0 1 2 3\n") || !strings.Contains(got.Output, "CapEff:\t0000000000000000") {
		t.Errorf("the command has descriptors or capabilities:\n%s", got.Output)
	}
	if _, err := os.Stat(filepath.Join(dir, "new")); err == nil {
		t.Error("the command wrote outside the cell")
	}
}

func TestMountsAreReadOnly(t *testing.T) {
	dir := publicDir(t)
	if err := os.WriteFile(filepath.Join(dir, "file"), []byte("shown"), 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := Open(t.Context(), Options{Limits: DefaultLimits, Mounts: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	got := run(t, c, fmt.Sprintf("cat %[1]s/file; echo >%[1]s/new; echo >/etc/new; echo >/new; echo >/dev/new; unshare -U true || echo nested", dir))
	if !strings.HasPrefix(got.Output, "shown") || strings.Count(got.Output, "Read-only") != 4 || !strings.HasSuffix(got.Output, "nested\n") {
		t.Error(got.Output)
	}
}

func TestReachesNoListenerOfTheCallers(t *testing.T) {
	var commands []string
	var listeners []net.Listener
	for _, at := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", filepath.Join(publicDir(t), "socket")}, {"unix", fmt.Sprint("@cell-test-", os.Getpid())}} {
		l, err := net.Listen(at[0], at[1])
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = l.Close() }()
		listeners = append(listeners, l)
		if at[0] == "tcp" {
			commands = append(commands, "curl -sm5 http://"+l.Addr().String())
		} else if name, abstract := strings.CutPrefix(at[1], "@"); abstract {
			commands = append(commands, "curl -sm5 http://localhost --abstract-unix-socket "+name)
		} else if commands = append(commands, "curl -sm5 http://localhost --unix-socket "+name); os.Chmod(name, 0o777) != nil {
			t.Fatal("chmod")
		}
	}
	got := run(t, open(t, DefaultLimits), strings.Join(commands, "; echo $?; ")+"; echo $?")
	if !strings.HasPrefix(got.Output, "7\n7\n7\n") || !did(got, record.Connect, listeners[0].Addr().String()) {
		t.Errorf("want three failures to connect, and a record; got %s%v", got.Output, got.Events)
	}
	for _, l := range listeners {
		_ = l.(interface{ SetDeadline(time.Time) error }).SetDeadline(time.Now().Add(20 * time.Millisecond))
		if _, err := l.Accept(); err == nil {
			t.Errorf("the command reached %s", l.Addr())
		}
	}
}

func TestRecords(t *testing.T) {
	c := open(t, DefaultLimits)
	if err := c.Put(File{Path: Home + "/key", Data: []byte("k")}, File{Path: Home + "/old", Data: []byte("o")}); err != nil {
		t.Fatal(err)
	}
	got := run(t, c, `ln -s key link; cat link; test -e absent; mkdir d; cd d; mv ../old 'a") = 0
b'; (sleep 600; echo late >/tmp/late; chmod 0 /tmp/late) >/dev/null 2>&1 & exit 3`)
	for _, want := range [][2]string{
		{"process.exec", "cat link"}, {"file.read", Home + "/key"}, {"file.missing", Home + "/absent"}, {"file.removed", Home + "/old"},
		{"file.move", Home + "/old to " + Home + "/d/a\") = 0\nb"}, {"file.write", "/tmp/late"}, {"file.changed", "/tmp/late"},
	} {
		if !did(got, record.Kind(want[0]), want[1]) {
			t.Errorf("no %q in %v", want, got.Events)
		}
	}
	if got.Exit != 3 || got.Stopped != "" || got.Output != "k" || did(got, record.Changed, Home+"/key") {
		t.Errorf("%+v", got)
	}
}

func TestLimits(t *testing.T) {
	small := Limits{Memory: 64 << 20, Disk: 4 << 20, Output: 64 << 10, Log: 1 << 20, Processes: 20, Files: 500, Sockets: 100}
	for text, want := range map[string]string{
		"mkfifo p; mkdir {1..600}; cat p":                                              "500 files",
		"perl -e 'socket($s[$_], 1, 1, 0) for 0..200; select(undef, undef, undef, 9)'": "100 sockets",
		"yes":                     "printed over",
		"yes >a; yes >b":          "filled the disk",
		"while :; do : <>a; done": "more system calls",
		"mkfifo p; cat p":         "waiting",
		"mkfifo p; for i in {1..40}; do cat p & done":                           "20 processes",
		"mkfifo p; for i in 1 2 3; do dd if=/dev/zero bs=40M 1<>p & done; wait": "of memory",
	} {
		c := open(t, small)
		if got := run(t, c, text); !strings.Contains(got.Stopped, want) {
			t.Errorf("%s: stopped for %q, want %q: %.200s", text, got.Stopped, want, got.Output)
		}
		if got := run(t, c, "rm -rf ./*; echo on"); got.Output != "on\n" && want != "500 files" {
			t.Errorf("after %s: %+v", text, got)
		}
	}
}

func TestRefusedCalls(t *testing.T) {
	got := run(t, open(t, DefaultLimits), fmt.Sprintf(`perl -e 'for (%d, %d) { syscall($_, 0, 0); print $!+0, " " } socket(S, 40, 1, 0); print $!+0'`, refused[0], syscall.SYS_KEYCTL))
	if got.Output != "38 38 38" {
		t.Errorf("want ENOSYS for io_uring, the keyring and AF_VSOCK, got %q", got.Output)
	}
}

func TestNothingOutlivesACommand(t *testing.T) {
	mark := fmt.Sprint("86399.", os.Getpid())
	alive := func() bool {
		files, _ := filepath.Glob("/proc/*/cmdline")
		return slices.ContainsFunc(files, func(file string) bool {
			line, _ := os.ReadFile(file)
			return string(line) == "sleep\x00"+mark+"\x00"
		})
	}
	job := Job{Text: "trap '' TERM HUP; setsid sleep " + mark + " &", Dir: Home, Env: []string{"PATH=/usr/bin:/bin"}, Timeout: time.Second}
	if got, err := open(t, DefaultLimits).Run(job); err != nil || !strings.Contains(got.Stopped, "past its time") || alive() {
		t.Errorf("after a time-out: %+v, %v, alive: %v", got, err, alive())
	}
	ctx, cancel := context.WithCancel(t.Context())
	c, err := Open(ctx, Options{Limits: DefaultLimits})
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for !alive() && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	job.Timeout = time.Minute
	if _, err := c.Run(job); !errors.Is(err, context.Canceled) || alive() {
		t.Errorf("after an interrupt: %v, alive: %v", err, alive())
	}
}

// As root, the same tests run again as an ordinary user.
func TestUnprivileged(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	dir := publicDir(t)
	self, err := os.ReadFile("/proc/self/exe")
	if program := filepath.Join(dir, "test"); err != nil || os.WriteFile(program, self, 0o700) != nil || os.Chown(program, 54321, 54321) != nil {
		t.Fatal("copying the test: ", err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "test"), "-test.run", "Callers|Records|Outlives")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
