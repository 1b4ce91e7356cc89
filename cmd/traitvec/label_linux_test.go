package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A terminal is a pseudo-terminal in which traitvec runs.
type terminal struct {
	*testing.T
	near, far *os.File
	command   *exec.Cmd
}

func (t terminal) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inTerminal(test *testing.T, args ...string) terminal {
	test.Helper()
	t := terminal{T: test, command: exec.CommandContext(test.Context(), "traitvec", args...)}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	t.check(err)
	t.check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	t.check(err)
	t.near = os.NewFile(uintptr(fd), "ptmx")
	t.far, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	t.check(err)
	t.Cleanup(func() { _, _ = t.near.Close(), t.far.Close() })
	t.resize(80, 24)
	t.command.Stdin, t.command.Stdout, t.command.Stderr = t.far, t.far, t.far
	t.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	t.check(t.command.Start())
	return t
}

func (t terminal) resize(width, height uint16) {
	t.check(unix.IoctlSetWinsize(int(t.far.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: width, Row: height}))
}

// press types keys, and reads until a text is drawn.
func (t terminal) press(keys, want string) {
	t.Helper()
	_, err := t.near.WriteString(keys)
	t.check(err)
	t.check(t.near.SetReadDeadline(time.Now().Add(time.Minute)))
	var seen []byte
	for b := make([]byte, 1); !strings.HasSuffix(string(seen), want); seen = append(seen, b[0]) {
		if _, err := t.near.Read(b); err != nil {
			t.Fatalf("%v; want %q after %q", err, want, seen)
		}
	}
}

func (t terminal) echoes() bool {
	state, err := unix.IoctlGetTermios(int(t.far.Fd()), unix.TCGETS)
	t.check(err)
	return state.Lflag&unix.ECHO != 0
}

func TestLabelInATerminal(test *testing.T) {
	model, err := filepath.Abs("../../testdata/models/tiny-reader")
	if err != nil {
		test.Fatal(err)
	}
	test.Chdir(test.TempDir())
	test.Setenv("TRAITVEC_CACHE", test.TempDir())
	test.Setenv("TRAITVEC_MODEL", model)
	test.Setenv("NO_COLOR", "1")
	const sheet = "label,before,after,kind\r\n%s,,Ship at once.,random\r\n%s,Test first.,,random\r\n,,Greet people.,random\r\n"
	for name, text := range map[string]string{"trait.yaml": "name: haste\nclaim: The agent hurries.\nrubric: Speed is up.\n", "pairs.csv": fmt.Sprintf(sheet, "", "")} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			test.Fatal(err)
		}
	}
	wantSaved := func(first, second string) {
		test.Helper()
		if got, err := os.ReadFile("pairs.csv"); err != nil || string(got) != fmt.Sprintf(sheet, first, second) {
			test.Fatalf("the sheet is %q, %v", got, err)
		}
	}

	t := inTerminal(test, "label", ".")
	t.press("", "Speed is up.")
	t.press("", "+ Ship at once.")
	if t.echoes() {
		t.Error("the terminal is not raw")
	}
	t.press("\x1b[DU", "- Test first.")
	wantSaved("1", "")
	t.press("", "vector fitted on 1")
	t.press("d", "+ Greet people.")
	wantSaved("1", "-0.5")
	t.press("\x7f", "- Test first.")
	wantSaved("1", "")
	t.resize(120, 24)
	t.press("", strings.Repeat("─", 119))
	t.press("\x03", "saved 1 labels, skipped 0, 2 left")
	if t.check(t.command.Wait()); !t.echoes() {
		t.Error("the terminal was left raw")
	}

	t = inTerminal(test, "label", ".")
	t.press("", "- Test first.")
	t.press("u", "+ Greet people.")
	t.check(t.command.Process.Signal(syscall.SIGTERM))
	t.press("", "\x1b[?1049l")
	t.press("", "interrupted")
	if wantSaved("1", "0.5"); t.command.Wait() == nil || !t.echoes() {
		t.Error("an interrupt gave status 0, or left the terminal raw")
	}
}
