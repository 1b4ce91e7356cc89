package hub

import (
	"os"
	"regexp"
	"strings"
)

var namePattern = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

func isName(s string) bool {
	return namePattern.MatchString(s) && !strings.Contains(s, "--") && !strings.Contains(s, "..")
}

// isFullName reports whether s has the form owner/model.
func isFullName(s string) bool { return isName(s) && strings.Contains(s, "/") }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsFolder reports whether [Open] reads a model from a folder. A hub name with a
// revision never is one, so that what lies in the working directory, such as a
// change under review, cannot stand in for a pinned model.
func IsFolder(model, revision string) bool {
	return (revision == "" || !isName(model)) && isDir(model)
}

// Split parts NAME@REVISION. It leaves whole a folder whose name has an "@",
// unless that reads as owner/model@revision.
func Split(model string) (name, revision string, ok bool) {
	if name, revision, ok = strings.Cut(model, "@"); ok && (isFullName(name) || !isDir(model)) {
		return name, revision, true
	}
	return model, "", false
}
