package httpjson

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/plain"
)

const (
	maxMessageRunes = 300
	// minSecret is the length from which a query's value or a user's name may be a key.
	minSecret = 6
)

// secrets returns a replacer that hides the key and whatever in u may be one,
// in each spelling that a server might echo.
func secrets(u *url.URL, key string) *strings.Replacer {
	password, _ := u.User.Password()
	found := []string{key, password}
	maybe := []string{u.User.Username()}
	if u.User != nil {
		found = append(found, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	for field := range strings.SplitSeq(u.RawQuery, "&") {
		value := field[strings.Index(field, "=")+1:]
		decoded, _ := url.QueryUnescape(value) // empty if value is its only spelling
		maybe = append(maybe, value, decoded)
	}
	found = append(found, slices.DeleteFunc(maybe, func(s string) bool { return len(s) < minSecret })...)

	var spellings []string
	for _, s := range found {
		if s == "" {
			continue
		}
		quoted, _ := json.Marshal(s) // a string always encodes
		spellings = append(spellings, s, url.QueryEscape(s), url.PathEscape(s), html.EscapeString(s),
			string(quoted[1:len(quoted)-1]), strings.ReplaceAll(s, "/", `\/`))
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may start with another
	var pairs []string
	for _, s := range spellings {
		pairs = append(pairs, s, "[redacted]")
	}
	return strings.NewReplacer(pairs...)
}

// explanation returns the message of a body such as {"error": {"message": …}},
// {"error": …} or {"message": …}, or else the body.
func (c *Client) explanation(body []byte) string {
	var value any
	if json.Unmarshal(body, &value) == nil {
		for _, field := range []string{"error", "message"} {
			if object, ok := value.(map[string]any); ok && object[field] != nil {
				value = object[field]
			}
		}
	}
	if message, ok := value.(string); ok {
		return c.line(message)
	}
	return c.line(string(body))
}

// line makes a server's text safe to print. Keys go first, since half a key would not be found.
func (c *Client) line(s string) string {
	s = strings.TrimSpace(c.secrets.Replace(s))
	runes := 0
	for i := range s {
		if runes++; runes > maxMessageRunes {
			return plain.Line(s[:i]) + "…"
		}
	}
	return plain.Line(s)
}
