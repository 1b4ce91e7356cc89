package spec

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"

	"github.com/traitvec/traitvec/internal/yamlfile"
)

const (
	maxName        = 64
	maxDescription = 1024
	maxFrontMatter = 16 << 10
)

var (
	delimiter = regexp.MustCompile(`(?m)^---[ \t]*(\n|\z)`)
	validName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	knownTag  = regexp.MustCompile(`^!(!(str|int|float|bool|null|map|seq|binary|timestamp|set|omap|pairs|merge))?$`)
)

// parse reports what is wrong with a spec's text, and returns what it could read.
func (s *search) parse(path, text string) Spec {
	marks := delimiter.FindAllStringIndex(text, 2)
	if len(marks) == 0 || marks[0][0] != 0 {
		s.report(Error, "frontmatter-missing", path, 1, "the file must start with YAML front matter, between two lines of ---")
		return Spec{}
	}
	if len(marks) == 1 {
		s.report(Error, "frontmatter-unclosed", path, 1, "the front matter does not end; add a line of ---")
		return Spec{}
	}
	value, lines, err := s.decode(path, text[:marks[1][0]])
	if err != nil {
		line, message := 1, err.Error()
		if located, ok := errors.AsType[*yamlfile.Error](err); ok {
			line, message = located.Line, located.Cause+"; "+located.Remedy
		}
		s.report(Error, "frontmatter-parse-error", path, line, "the front matter is not valid YAML: "+message)
		return Spec{}
	}
	fields, ok := value.(map[string]any)
	if !ok {
		s.report(Error, "frontmatter-not-mapping", path, 2, "the front matter must be a mapping, with name and description")
		return Spec{}
	}

	spec := Spec{Location: path, Body: text[marks[1][1]:]}
	spec.Name, _ = fields["name"].(string)
	spec.Description, _ = fields["description"].(string)
	check := func(ok bool, code, format string, args ...any) bool {
		if !ok {
			key, _, _ := strings.Cut(code, "-")
			s.report(Error, code, path, max(lines[key], 1), key+" "+fmt.Sprintf(format, args...))
		}
		return ok
	}
	const required, tooLong = "is required, and must be text; quote a number", "has %d characters, over the limit of %d"
	if check(strings.TrimSpace(spec.Name) != "", "name-required", required) {
		n, folder := utf8.RuneCountInString(spec.Name), filepath.Base(filepath.Dir(s.absolute(path)))
		check(n <= maxName, "name-too-long", tooLong, n, maxName)
		check(validName.MatchString(spec.Name), "name-invalid", "must be lower-case letters and digits, joined by single hyphens")
		check(spec.Name == folder, "name-directory-mismatch", "is %.80q and its folder is %q; make them the same", spec.Name, folder)
	}
	if check(strings.TrimSpace(spec.Description) != "", "description-required", required) {
		n := utf8.RuneCountInString(spec.Description)
		check(n <= maxDescription, "description-too-long", tooLong, n, maxDescription)
	}
	metadata, given := fields["metadata"]
	_, isMapping := metadata.(map[string]any)
	check(!given || isMapping, "metadata-invalid", "must be a mapping, or left out")
	return spec
}

// decode returns the front matter's value and the lines of its keys. The text
// keeps its opening ---, so that YAML's line numbers are the file's.
func (s *search) decode(path, text string) (value any, lines map[string]int, err error) {
	if len(text) > maxFrontMatter {
		return nil, nil, fmt.Errorf("it is over the limit of %d KiB; move long text to the body", maxFrontMatter>>10)
	}
	root, err := yamlfile.Read(path, text, &value, "correct the YAML")
	if root == nil {
		return nil, nil, err
	}
	for _, node := range ast.Filter(ast.TagType, root) {
		if tag := node.GetToken(); !knownTag.MatchString(tag.Value) {
			s.report(Warning, "frontmatter-parse-warning", path, tag.Position.Line, fmt.Sprintf("the YAML tag %.80s is unknown, and ignored", tag.Value))
		}
	}
	lines = map[string]int{}
	if mapping, ok := root.(*ast.MappingNode); ok {
		for _, entry := range mapping.Values {
			key := entry.Key.GetToken()
			lines[key.Value] = key.Position.Line
		}
	}
	return value, lines, nil
}
