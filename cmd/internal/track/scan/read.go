package scan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/textfile"
)

// The limits on one folder or archive. A file past the first is a finding, and past the others nothing is scanned.
const (
	maxFileBytes = 2 << 20
	maxBytes     = 256 << 20
	maxEntries   = 50_000
)

// A Skill is a folder with a SKILL.md and all below it, or else the files that lie in no such folder.
type Skill struct {
	// Path begins with the path that was given to [Read], and goes on into an archive as into a folder.
	Path string
	// Files are sorted by name, which is relative to Dir.
	Files []File
	// Dir is Path, or its folder if Path is a lone file.
	Dir string
}

// A File is a part of a skill.
type File struct {
	capability.File
	// Digest is "sha256:" and the hash of Text, or of the bytes if there is no text.
	Digest string
	// Unreadable says why there is no text.
	Unreadable error
	// Media is set for a picture, a font or a sound, which has no text and is not unreadable.
	Media bool
}

// Read returns the skills in a folder or an archive, or the one that a lone file is.
// It writes nothing, and follows no link but the path itself.
func Read(name string) ([]Skill, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, textfile.PathError(name, err)
	}
	root := path.Clean(filepath.ToSlash(name))
	t := &tree{files: map[string]File{}, links: map[string]string{}}
	switch {
	case info.IsDir():
		err = t.readFolder(name)
	case !info.Mode().IsRegular():
		err = errors.New("not a file or a folder; save it as a file first")
	case isSkill(root):
		return Read(filepath.Dir(name)) // an agent would get the files beside it too
	default:
		var archive bool
		if archive, err = t.readFile(name, info); err == nil && !archive {
			return []Skill{{Path: root, Dir: path.Dir(root), Files: slices.Collect(maps.Values(t.files))}}, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if t.checkLinks(); len(t.files) == 0 {
		return nil, fmt.Errorf("%s: no file to scan; check the path", name)
	}
	return t.skills(root), nil
}

func isSkill(name string) bool { return strings.EqualFold(path.Base(name), "SKILL.md") }

// A tree is the contents of a folder or an archive.
type tree struct {
	files map[string]File
	// links has each link's target.
	links   map[string]string
	entries int
	bytes   int64
}

var errTooLarge = fmt.Errorf("over the limit of %d MiB or %d files; scan its skills one at a time", maxBytes>>20, maxEntries)

// count charges an entry to the limits, before it is read.
func (t *tree) count(size int64) error {
	if t.entries++; t.entries > maxEntries || size < 0 || size > maxBytes-t.bytes {
		return errTooLarge
	}
	t.bytes += size
	return nil
}

func (t *tree) readFolder(dir string) error {
	root := dir + string(filepath.Separator) // followed if it is a link
	return filepath.WalkDir(root, func(full string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, errName := filepath.Rel(root, full)
		info, err := e.Info()
		if err := errors.Join(errName, err); err != nil {
			return err
		}
		switch name = filepath.ToSlash(name); {
		case e.IsDir() && e.Name() == ".git" && isRepository(full):
			return filepath.SkipDir
		case e.IsDir():
			return t.count(0)
		case e.Type()&fs.ModeSymlink != 0:
			target, err := os.Readlink(full)
			t.links[name] = filepath.ToSlash(target)
			return errors.Join(err, t.count(0))
		}
		return t.add(name, info.Mode(), info.Size(), func() (io.ReadCloser, error) { return os.Open(full) })
	})
}

func isRepository(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, "objects"))
	return err == nil && info.IsDir()
}

// add reads an entry that is neither a folder nor a link.
func (t *tree) add(name string, mode fs.FileMode, size int64, open func() (io.ReadCloser, error)) error {
	if err := t.count(size); err != nil {
		return err
	}
	if !mode.IsRegular() {
		t.refuse(name, "a device, a pipe or a socket")
		return nil
	}
	r, err := open()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer func() { _ = r.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	f := File{File: capability.File{Name: name, Executable: mode&0o111 != 0}}
	if f.Text, f.Unreadable = dataset.Decode(name, data); f.Unreadable == nil {
		data = []byte(f.Text)
	} else if isMedia(name, data) {
		f.Unreadable, f.Media = nil, true
	} else {
		f.Unreadable = errors.New(strings.TrimLeft(strings.TrimPrefix(f.Unreadable.Error(), name), ":0123456789 "))
	}
	if strings.HasPrefix(f.Text, "version https://git-lfs.github.com/spec/") {
		f.Unreadable = errors.New("a Git LFS pointer, and not the file; fetch it with git lfs pull")
	}
	f.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(data))
	if earlier, twice := t.files[name]; twice && earlier.Digest != f.Digest {
		t.refuse(name, "in the archive twice, with different contents")
	} else {
		t.files[name] = f
	}
	return nil
}

func (t *tree) refuse(name, why string) {
	t.files[name] = File{File: capability.File{Name: name}, Unreadable: errors.New(why)}
}

// media has the bytes with which each kind of file begins.
var media = map[string][]string{
	".png": {"\x89PNG"}, ".jpg": {"\xff\xd8\xff"}, ".jpeg": {"\xff\xd8\xff"}, ".gif": {"GIF8"}, ".webp": {"RIFF"}, ".ico": {"\x00\x00\x01\x00"},
	".ttf": {"\x00\x01\x00\x00", "true"}, ".otf": {"OTTO"}, ".woff": {"wOFF"}, ".woff2": {"wOF2"},
	".wav": {"RIFF"}, ".mp3": {"ID3", "\xff\xfb"}, ".mp4": {"\x00\x00\x00"}, ".ds_store": {"\x00\x00\x00\x01Bud1"},
}

// isMedia reports whether a file's name and first bytes agree that it is no program and no text.
func isMedia(name string, data []byte) bool {
	starts := media[strings.ToLower(path.Ext(name))]
	if strings.HasPrefix(path.Base(name), "._") { // the attributes that macOS puts in an archive
		starts = []string{"\x00\x05\x16\x07"}
	}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(string(data[:min(len(data), 8)]), start) })
}

// checkLinks gives a link to a file that file's text under its own name, and refuses one that leads to nothing that is scanned.
func (t *tree) checkLinks() {
	folders := map[string]bool{".": true}
	for name := range t.files {
		for dir := path.Dir(name); !folders[dir] && dir != "/"; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.links)) {
		target := t.resolve(name)
		f, found := t.files[target]
		_, twice := t.files[name]
		switch {
		case twice:
			t.refuse(name, "in the archive twice, as a file and as a link")
		case found && t.count(int64(len(f.Text))) == nil:
			f.Name = name
			t.files[name] = f
		case !folders[target] || folders[name]:
			t.refuse(name, "a link to "+t.links[name]+", which is not among the files scanned")
		}
	}
}

// resolve follows the links in a path. It returns "" for one that loops or leaves the tree.
func (t *tree) resolve(name string) string {
	const maxLinks = 40
	at, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		at, rest = path.Join(at, rest[0]), rest[1:]
		target, isLink := t.links[at]
		if at == ".." || isLink && (path.IsAbs(target) || links == maxLinks) {
			return ""
		}
		if isLink {
			at, rest, links = path.Dir(at), append(strings.Split(target, "/"), rest...), links+1
		}
	}
	return at
}

// skills gives each file to the outermost skill above it, which is installed whole. A skill at the top would
// so take in all others. The files of no skill are one more, at the root.
func (t *tree) skills(root string) (skills []Skill) {
	isDir := map[string]bool{}
	for name := range t.files {
		if isSkill(name) && fs.ValidPath(name) {
			isDir[path.Dir(name)] = true
		}
	}
	byDir := map[string][]File{}
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		f, owner := t.files[name], "."
		for dir := path.Dir(name); dir != "." && fs.ValidPath(name) && !isDir["."]; dir = path.Dir(dir) {
			if isDir[dir] {
				owner = dir
			}
		}
		if owner != "." {
			f.Name = name[len(owner)+1:]
		}
		byDir[owner] = append(byDir[owner], f)
	}
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		skills = append(skills, Skill{Path: path.Join(root, dir), Dir: path.Join(root, dir), Files: byDir[dir]})
	}
	return skills
}
