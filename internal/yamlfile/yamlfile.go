// Package yamlfile reads all YAML, within the limits that docs/commands.md states. Start with [Read].
package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const syntaxRemedy = "indent with spaces, and quote a value that holds a colon or begins with *"

// noBreakSpace matches one in a line's indent or after its key, as text pasted from a page has.
var noBreakSpace = regexp.MustCompile(`^[ -]*([^\s:]+:)?\x{a0}`)

// An Error says where a file is wrong, why, and what to do.
type Error struct {
	File          string
	Line          int
	Cause, Remedy string
}

// Error implements error.
func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: %s; %s", e.File, e.Line, e.Cause, e.Remedy)
}

// Read decodes a file's one document into v, and returns its tree, which is nil
// if the file is empty. For a key that v lacks, or a value of the wrong type,
// the remedy is keys. Every error is an [*Error].
func Read(file, text string, v any, keys string) (ast.Node, error) {
	root, err := read(text, v, keys)
	if err != nil {
		err.File = file
		if lines := strings.SplitN(text, "\n", err.Line+1); len(lines) >= err.Line && noBreakSpace.MatchString(lines[max(err.Line-1, 0)]) {
			err.Cause, err.Remedy = "a no-break space stands where YAML needs a plain one", "type the space again"
		}
		return nil, err
	}
	return root, nil
}

func read(text string, v any, keys string) (root ast.Node, refusal *Error) {
	defer func() {
		if recover() != nil { // the library does on some misplaced tags
			refusal = &Error{Line: 1, Cause: "the YAML cannot be read", Remedy: "remove its tags, which begin with !"}
		}
	}()
	tokens, refusal := scan(text)
	if refusal != nil {
		return nil, refusal
	}
	parsed, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, restate(err, syntaxRemedy)
	}
	if len(parsed.Docs) == 0 || parsed.Docs[0].Body == nil {
		return nil, nil
	}
	root = parsed.Docs[0].Body
	expanded := expansion{anchors: map[string]anchor{}}
	if ast.Walk(&expanded, root); expanded.refusal != nil {
		return nil, expanded.refusal
	}
	if err := yaml.NodeToValue(root, v, yaml.Strict()); err != nil {
		return nil, restate(err, keys)
	}
	return root, nil
}

func restate(err error, remedy string) *Error {
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return refuse(located.GetToken(), remedy, "%.200s", located.GetMessage())
	}
	return &Error{Line: 1, Cause: fmt.Sprintf("%.200s", err), Remedy: remedy}
}

func refuse(at *token.Token, remedy, format string, args ...any) *Error {
	return &Error{Line: at.Position.Line, Cause: fmt.Sprintf(format, args...), Remedy: remedy}
}
