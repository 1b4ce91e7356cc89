package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type entry struct {
	name, text string
	mode       fs.FileMode
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func zipped(t *testing.T, entries ...entry) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for _, e := range entries {
		h := &zip.FileHeader{Name: e.name, Method: zip.Deflate}
		h.SetMode(e.mode | 0o644)
		w, err := archive.CreateHeader(h)
		must(t, err)
		_, err = w.Write([]byte(e.text))
		must(t, err)
	}
	must(t, archive.Close())
	return b.Bytes()
}

func tarred(t *testing.T, entries ...entry) []byte {
	var b bytes.Buffer
	archive := tar.NewWriter(&b)
	for _, e := range entries {
		h := &tar.Header{Name: e.name, Mode: int64(e.mode.Perm() | 0o644), Size: int64(len(e.text))}
		if e.mode&fs.ModeSymlink != 0 {
			h.Typeflag, h.Linkname, h.Size, e.text = tar.TypeSymlink, e.text, 0, ""
		}
		must(t, archive.WriteHeader(h))
		_, err := archive.Write([]byte(e.text))
		must(t, err)
	}
	must(t, archive.Close())
	return b.Bytes()
}

func gzipped(t *testing.T, data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	must(t, err, w.Close())
	return b.Bytes()
}

// describe lists what Read finds in a file or folder named in.
func describe() string {
	skills, err := Read("in")
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, s := range skills {
		for _, f := range s.Files {
			what := f.Text
			switch {
			case f.Unreadable != nil:
				what = "! " + f.Unreadable.Error()
			case f.Media:
				what = "media"
			case f.Executable:
				what += " +x"
			}
			all = append(all, fmt.Sprintf("%s: %s: %s", s.Path, f.Name, what))
		}
	}
	return strings.Join(all, "\n")
}

func describeFile(t *testing.T, data []byte) string {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("in", data, 0o644))
	got := describe()
	if left, err := os.ReadDir("."); err != nil || len(left) != 1 {
		t.Errorf("the folder has %v: %v", left, err)
	}
	return got
}

func TestFoldersAndArchivesAgree(t *testing.T) {
	entries := []entry{
		{name: "README.md", text: "r"}, {name: "a/SKILL.md", text: "\uFEFFa"}, {name: "a/in/SKILL.md", text: "i"}, {"a/run.sh", "ls", 0o755},
		{name: "a/p.png", text: "\x89PNG\x00"}, {name: "a/q.png", text: "\x7fELF\x00"}, {name: "b/skill.md", text: "b"},
		{"b/near", "../README.md", fs.ModeSymlink}, {"b/far", "../../out", fs.ModeSymlink}, {"b/loop", "loop", fs.ModeSymlink},
	}
	want := []string{
		"in: README.md: r", "in/a: SKILL.md: a", "in/a: in/SKILL.md: i", "in/a: p.png: media", "in/a: q.png: ! ", "in/a: run.sh: ls +x",
		"in/b: far: ! a link to ../../out,", "in/b: loop: ! a link to loop,", "in/b: near: r", "in/b: skill.md: b",
	}
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("out", []byte("not to be read"), 0o644))
	for _, e := range entries {
		name := filepath.Join("in", e.name)
		if must(t, os.MkdirAll(filepath.Dir(name), 0o755)); e.mode == fs.ModeSymlink {
			must(t, os.Symlink(e.text, name))
		} else {
			must(t, os.WriteFile(name, []byte(e.text), e.mode|0o644))
		}
	}
	folder := describe()
	lines := strings.Split(folder, "\n")
	for i := range want {
		if len(lines) != len(want) || !strings.HasPrefix(lines[i], want[i]) {
			t.Fatalf("got\n%s\nwant %q", folder, want[i])
		}
	}
	for kind, data := range map[string][]byte{"zip": zipped(t, entries...), "tar": tarred(t, entries...), "tar.gz": gzipped(t, tarred(t, entries...))} {
		if got := describeFile(t, data); got != folder {
			t.Errorf("%s: got\n%s\nwant\n%s", kind, got, folder)
		}
	}
}

func TestBadArchives(t *testing.T) {
	skill := entry{name: "SKILL.md", text: "a"}
	var huge, many bytes.Buffer
	claims := zip.NewWriter(&huge)
	_, err := claims.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: 1 << 40})
	must(t, err, claims.Close())
	folders := zip.NewWriter(&many)
	for range maxEntries + 1 {
		_, err := folders.Create("a/")
		must(t, err)
	}
	must(t, folders.Close())
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"climbs":       {zipped(t, skill, entry{name: "a/../../x"}), "leads out"},
		"backslashes":  {zipped(t, skill, entry{name: `..\x`}), "leads out"},
		"absolute":     {tarred(t, skill, entry{name: "/x"}), "leads out"},
		"drive":        {zipped(t, skill, entry{name: "C:/x"}), "leads out"},
		"through link": {tarred(t, entry{"d", "/x", fs.ModeSymlink}, entry{name: "d/SKILL.md"}), "a link to /x"},
		"twice":        {tarred(t, skill, entry{name: "./SKILL.md", text: "b"}, skill), "twice"},
		"nested":       {zipped(t, skill, entry{name: "x.zip", text: string(zipped(t, skill))}), "x.zip: ! "},
		"long file":    {zipped(t, entry{name: "SKILL.md", text: strings.Repeat("a", maxFileBytes+1)}), "2 MiB"},
		"huge":         {huge.Bytes(), "over the limit of 256 MiB"},
		"many":         {many.Bytes(), "50000 files"},
		"cut":          {zipped(t, skill)[:40], "cannot be read"},
		"two tars":     {append(tarred(t, skill), tarred(t, entry{name: "x"})...), "more follows"},
		"empty":        {zipped(t), "no file to scan"},
		"xz":           {[]byte("\xfd7zXZ\x00"), "unpack it"},
	} {
		if got := describeFile(t, c.data); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.200s, want %s", name, got, c.want)
		}
	}
}
