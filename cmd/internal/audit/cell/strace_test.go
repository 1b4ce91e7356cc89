//go:build linux && (amd64 || arm64)

package cell

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestParseLog(t *testing.T) {
	// Each «text» is spelled in hexadecimal, as strace has it.
	log := regexp.MustCompile(`«.*?»`).ReplaceAllStringFunc(`2 1.000001 execve("«/usr/bin/bwrap»", ["«bwrap»"], 0x1 /* 1 var */) = 0
3 1.000002 openat(AT_FDCWD<«/»>, "«/tmp/setup»", O_WRONLY) = 3<«/tmp/setup»>
4 1.000003 execve("«/bin/bash»", ["«bash»"], 0x1 /* 1 var */) = 0
5 1.000004 execve("«/bin/cat»", ["«cat»", "«a = b»"], 0x1 /* 1 var */) = 0
5 1.000005 openat(AT_FDCWD<«/tmp»>, "«link»", O_RDONLY <unfinished ...>
4 1.000006 openat(AT_FDCWD<«/tmp»>, "«/usr/lib/libc.so»", O_RDONLY) = 3<«/usr/lib/libc.so»>
5 1.000007 <... openat resumed>) = 3<«/home/key»>
5 1.000008 rename("«a»", "«../var/b»") = 0
5 1.000009 openat(AT_FDCWD<«/tmp»>, "«/etc/x»", O_WRONLY|O_CREAT, 0666) = -1 EROFS (Read-only file system)
5 1.000010 connect(3<«socket:[1]»>, {sa_family=AF_INET, sin_port=htons(81), sin_addr=inet_addr("«192.0.2.1»")}, 16) = 0
`, func(text string) string {
		return strings.ReplaceAll(fmt.Sprintf(" % x", strings.Trim(text, "«»")), " ", `\x`)
	})
	events, started, lost := parseLog([]byte(log), Home)
	var got string
	for _, e := range events {
		got += fmt.Sprintln(e.Kind, e.Subject(), e.Program, e.Error)
	}
	want := "process.exec cat a = b  \nfile.read /home/key /bin/cat \nfile.move /tmp/a to /var/b /bin/cat \nfile.write /etc/x /bin/cat EROFS\nnet.connect 192.0.2.1:81 /bin/cat \n"
	if got != want || !started || lost != "" {
		t.Errorf("got %v, %q and\n%s", started, lost, got)
	}
	if _, _, lost := parseLog([]byte(log+"5 1.0"), Home); lost == "" {
		t.Error("a log that is cut off is taken as whole")
	}
}
