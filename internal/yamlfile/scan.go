package yamlfile

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

// The library cannot be stopped part way, so each limit is checked before the step that it protects.
const (
	maxBytes = 1 << 20
	// A token takes some hundreds of bytes, and begins at or after one of the marks.
	marks, maxMarks = "\n\t-?:,[]{}#&*!|<>'\"%", 50_000
	// The scanner looks from each tab to the end of its blanks, and from each < to the last.
	maxRun = 1000
	// The parser gives each value a copy of the keys that lead to it.
	maxDepth, maxPathBytes = 32, 256
	// Its time grows with the square of a mapping's keys, and with the file's size for each value that is left out.
	maxKeys, maxOmitted = 1000, 1000

	shorten = "split it or shorten it"
)

// scan returns the tokens of a text's one document, if the parser can afford them.
func scan(text string) (token.Tokens, *Error) {
	if len(text) > maxBytes {
		return nil, &Error{Line: 1, Cause: fmt.Sprintf("over the limit of %d MiB", maxBytes>>20), Remedy: shorten}
	}
	count := 0
	for _, mark := range marks {
		count += strings.Count(text, string(mark))
	}
	if count > maxMarks {
		return nil, &Error{Line: 1, Cause: fmt.Sprintf("over the limit of %d line ends, tabs and punctuation marks", maxMarks), Remedy: shorten}
	}
	for i := range len(text) - maxRun {
		if (text[i] == '\t' || text[i] == '<') && strings.TrimLeft(text[i:i+maxRun+1], " \t<") == "" {
			return nil, &Error{Line: 1 + strings.Count(text[:i], "\n"), Cause: fmt.Sprintf("over the limit of %d blanks or < in a row", maxRun), Remedy: "remove them"}
		}
	}
	var s scanner.Scanner
	s.Init(text)
	var all token.Tokens
	for err := error(nil); err == nil; { // the last is io.EOF, or comes with an invalid token
		var some token.Tokens
		some, err = s.Scan()
		all.Add(some...)
	}
	if invalid := all.InvalidToken(); invalid != nil {
		return nil, refuse(invalid, syntaxRemedy, "%.200s", invalid.Error)
	}
	tokens, refusal := document(all)
	if refusal != nil {
		return nil, refusal
	}
	return tokens, checkShape(tokens)
}

// document drops comments, directives and the marks around documents, of which only one may have content.
func document(all token.Tokens) (content token.Tokens, _ *Error) {
	ended, directiveLine := false, 0
	for _, t := range all {
		switch {
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			ended = len(content) > 0
		case t.Type == token.DirectiveType && len(content) == 0:
			directiveLine = t.Position.Line
		case t.Type == token.CommentType || t.Position.Line == directiveLine:
		case ended:
			return nil, refuse(t, "keep one in a file", "more than one YAML document")
		default:
			content = append(content, t)
		}
	}
	return content, nil
}

// A level is a list or a mapping that is open.
type level struct {
	// column is where its entries begin, and 0 for one in brackets.
	column int
	list   bool
	keys   int
	// pathBytes is the length of the keys that lead to its present entry.
	pathBytes int
}

// checkShape follows the brackets and the indentation, as the parser will.
func checkShape(tokens token.Tokens) *Error {
	open := []level{{}}
	var brackets []int // the positions in open of the levels in brackets
	var column, properties, omitted int
	for i, t := range tokens {
		previous := tokens[max(i-1, 0)]
		if i == 0 || t.Position.Line != previous.Position.Line || isEntry(previous) {
			column = t.Position.Column
		}
		switch top := len(open) - 1; {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			open, brackets = append(open, level{pathBytes: open[top].pathBytes}), append(brackets, top+1)
		case len(brackets) > 0 && (t.Type == token.SequenceEndType || t.Type == token.MappingEndType):
			open, brackets = open[:brackets[len(brackets)-1]], brackets[:len(brackets)-1]
		case len(brackets) > 0 && t.Type == token.CollectEntryType:
			open = open[:brackets[len(brackets)-1]+1]
		case isEntry(t):
			open = enter(open, column, t, previous)
		}
		if i+1 < len(tokens) && omitsValue(t, open[len(open)-1], tokens[i+1]) {
			if isEntry(t) {
				omitted++
			} else if t.Type == token.TagType || previous.Type == token.AnchorType { // the parser would nest the next entry in it
				return refuse(t, "remove it", "a tag or an anchor has no value")
			}
		}
		if t.Type == token.TagType || t.Type == token.AnchorType {
			properties++
		} else if previous.Type != token.AnchorType {
			properties = 0
		}
		switch top := open[len(open)-1]; {
		case len(open)-1 > maxDepth || properties > maxDepth:
			return refuse(t, "flatten it", "nested over the limit of %d levels", maxDepth)
		case top.pathBytes > maxPathBytes:
			return refuse(t, "shorten them", "the keys that lead here are over the limit of %d bytes", maxPathBytes)
		case top.keys > maxKeys:
			return refuse(t, shorten, "a mapping is over the limit of %d keys", maxKeys)
		case omitted > maxOmitted:
			return refuse(t, "remove them", "over the limit of %d keys and entries with no value", maxOmitted)
		}
	}
	return nil
}

func isEntry(t *token.Token) bool {
	return t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType || t.Type == token.MappingValueType
}

// enter closes the levels that an entry ends, and opens its own unless that is open.
// A list may stand in the column of its key.
func enter(open []level, column int, t, key *token.Token) []level {
	entry := level{column: column, list: t.Type == token.SequenceEntryType}
	for top := open[len(open)-1]; top.column > column || top.column == column && (top.list || !entry.list); top = open[len(open)-1] {
		if open = open[:len(open)-1]; top.column == column && !top.list {
			entry.keys = top.keys
		}
	}
	if entry.pathBytes = open[len(open)-1].pathBytes; !entry.list {
		entry.keys++
		entry.pathBytes += len(key.Value)
	}
	return append(open, entry)
}

// omitsValue reports whether no value of the level's present entry follows t.
func omitsValue(t *token.Token, in level, next *token.Token) bool {
	if next.Type == token.CollectEntryType || next.Type == token.MappingEndType || next.Type == token.SequenceEndType {
		return true
	}
	listUnderKey := !in.list && next.Type == token.SequenceEntryType && next.Position.Column == in.column
	return next.Position.Line > t.Position.Line && next.Position.Column <= in.column && !listUnderKey
}
