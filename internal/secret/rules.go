package secret

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"

	"github.com/traitvec/traitvec/internal/lazy"
)

// A pattern is compiled when it is first used. Compiling all of gitleaks' would take longer than most checks.
type pattern struct{ compiled func() *regexp.Regexp }

func (p *pattern) UnmarshalText(text []byte) error {
	*p = lazily(string(text))
	return nil
}

func lazily(source string) pattern {
	return pattern{lazy.Regexp(source)}
}

// A rule is tried only on a text that has one of its keywords.
type rule struct {
	ID          string
	Regex       pattern
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist
}

// An allowlist tells placeholders and ordinary words from secrets.
type allowlist struct {
	RegexTarget string
	Regexes     []pattern
	Stopwords   []string
}

type ruleSet struct {
	Allowlist allowlist
	Rules     []rule
}

// vague rules give way to those that know a secret's kind.
var vague = []string{"", "generic-api-key", "secret-in-prose"}

var punctuation = lazily(`[,)\]>*&<]|[.:!?]+(\W|$)`)

var rules = sync.OnceValue(func() (set ruleSet) {
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &set); err != nil {
		panic(err) // the text is compiled in, and a test reads it
	}
	set.Rules = append(slices.DeleteFunc(set.Rules, func(r rule) bool { return r.Regex.compiled == nil }),
		rule{ID: "url-password", Regex: lazily(`://[^\s/:@]*:([^\s/@<>{}$]{6,})@`), Entropy: 2.8, Keywords: []string{"://"}},
		rule{
			ID: "secret-in-prose", Regex: lazily(`(?i)(?:key|token|password|secret):? (?:is )?[\x60"']?([\w+/=-]{16,})`), Entropy: 3.7, Keywords: []string{"key", "token", "password", "secret"},
			Allowlists: []allowlist{{Regexes: []pattern{lazily(`^\D*\d{0,4}\D*$`)}}},
		},
		rule{ID: "bearer-token", Regex: lazily(`(?i)\bbearer ([\w~.+/-]{20,}=*)`), Entropy: 4, Keywords: []string{"bearer "}})
	return set
})

// find maps each secret in a text to the ID of its rule.
func find(text string) map[string]string {
	found := map[string]string{}
	if len(text) < minPiece {
		return found
	}
	// Many rules expect a secret to end at a quote or a space, as in code, and not at a sentence's punctuation.
	if spaced := punctuation.compiled().ReplaceAllString(text, " $0"); spaced != text {
		text += "\n" + spaced
	}
	lower, set := strings.ToLower(text), rules()
	for _, r := range set.Rules {
		if !slices.ContainsFunc(r.Keywords, func(word string) bool { return strings.Contains(lower, strings.ToLower(word)) }) {
			continue
		}
		for _, groups := range r.Regex.compiled().FindAllStringSubmatch(text, -1) {
			s := groups[r.SecretGroup]
			if r.SecretGroup == 0 {
				s = cmp.Or(cmp.Or(groups[1:]...), s)
			}
			allows := func(a allowlist) bool { return a.allows(s, groups[0]) }
			if entropy(s) > r.Entropy && !allows(set.Allowlist) && !slices.ContainsFunc(r.Allowlists, allows) && slices.Contains(vague, found[s]) {
				found[s] = r.ID
			}
		}
	}
	return found
}

// allows ignores the lists that go by a file's path or the rest of the line, and so masks more than gitleaks reports.
func (a allowlist) allows(secret, match string) bool {
	target := map[string]string{"": secret, "match": match}[a.RegexTarget]
	lower := strings.ToLower(secret)
	return target != "" && slices.ContainsFunc(a.Regexes, func(p pattern) bool { return p.compiled().MatchString(target) }) ||
		slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(lower, word) })
}

// entropy is Shannon's, in bits for each byte.
func entropy(s string) (bits float64) {
	var counts [256]float64
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if p := n / float64(len(s)); p > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
