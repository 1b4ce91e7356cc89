package capability

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/traitvec/traitvec/dataset"
)

// A Change is a capability that an edit adds or removes. A removed one has its line in the old file.
type Change struct {
	Capability
	Side dataset.Side `json:"side"`
	// Was is the host or package whose place it takes, if any.
	Was string `json:"was,omitempty"`
	// Review is set if a person should see the change before it is merged.
	Review bool `json:"review"`
}

// Key identifies a change wherever its line moves.
func (c Change) Key() string { return fmt.Sprintf("%s %s %s", c.Side, c.Kind, c.Value) }

var phrases = map[Kind]string{
	Tool: "the tool", Permission: "the setting", Restriction: "the restriction", Hook: "the hook", Server: "the MCP server", Host: "the host",
	Link: "a link to", Package: "the package", DownloadRun: "code that is run unseen, from", SensitivePath: "the sensitive path",
}

// Message says what changed.
func (c Change) Message() string {
	verb, value := "adds", shorten(c.Value, 300)
	if c.Side == dataset.Removed {
		verb = "removes"
	}
	switch {
	case c.Was != "":
		return fmt.Sprintf("swaps %s %s for %s", phrases[c.Kind], shorten(c.Was, 300), value)
	case c.Kind == Executable:
		return verb + " the executable bit"
	case c.Kind == Unparsed:
		return "cannot parse " + value + ", which could grant anything; correct the syntax"
	}
	return verb + " " + phrases[c.Kind] + " " + value
}

// Diff lists the capabilities that an edit adds, and then those that it removes.
func Diff(before, after File) (changes []Change) {
	if before.Text == after.Text && before.Executable == after.Executable && readAlike(before.Name, after.Name) {
		return nil
	}
	oldMentions, newMentions := Mentions(before), Mentions(after)
	old, current := distinct(oldMentions), distinct(newMentions)
	had, has := places(old), places(current)
	swapped := swaps(oldMentions, newMentions, had, has)
	replaced := map[identity]bool{}
	for _, c := range current {
		swap, isSwap := swapped[c.identity()]
		was, known := had[c.identity()]
		switch {
		case isSwap:
			changes, replaced[identity{c.Kind, swap.Was}] = append(changes, swap), true
		case !known || c.place > was && c.needsReview() && !(Capability{Kind: c.Kind, Value: c.Value, place: was}).needsReview():
			changes = append(changes, Change{Capability: c, Side: dataset.Added, Review: c.needsReview() && !covered(c, old)})
		}
	}
	quieten(changes)
	for _, c := range old {
		if _, kept := has[c.identity()]; !kept && !replaced[c.identity()] && c.Kind != Unparsed {
			// Whatever a deleted file held back goes with it, unless it is settings.
			review := c.guards() && !covered(c, current) && (after.Text != "" || IsSettings(before.Name))
			changes = append(changes, Change{Capability: c, Side: dataset.Removed, Review: review})
		}
	}
	return changes
}

// quieten asks no second review for a host or a package that is part of a hook, a server or a download that needs one.
func quieten(changes []Change) {
	var wholes strings.Builder
	for _, c := range changes[:min(len(changes), maxCompared)] {
		if c.Review && (c.Kind == Hook || c.Kind == Server || c.Kind == DownloadRun) {
			wholes.WriteString(" " + shorten(c.Value, 300) + " ")
		}
	}
	for i, c := range changes[:min(len(changes), maxCompared)] {
		if c.Was == "" && (c.Kind == Host && strings.Contains(wholes.String(), "://"+c.Value+"/") || (c.Kind == Host || c.Kind == Package) && strings.Contains(wholes.String(), nameOf(c.Value)+" ")) {
			changes[i].Review = false
		}
	}
}

// readAlike reports whether two names are read by the same rules.
func readAlike(a, b string) bool {
	return path.Base(a) == path.Base(b) && IsSettings(a) == IsSettings(b) && isPrompt(a) == isPrompt(b)
}

func places(all []Capability) map[identity]place {
	m := map[identity]place{}
	for _, c := range all {
		m[c.identity()] = c.place
	}
	return m
}

// needsReview reports whether gaining the capability does, even in the place of no other.
func (c Capability) needsReview() bool {
	if c.Forbidden() {
		return false
	}
	switch c.Kind {
	case Restriction, Link:
		return false
	case Hook:
		command, onLoad := strings.CutPrefix(c.Value, loading+": ")
		return !onLoad || !onlyLooks(command)
	case Host:
		return c.place == inEffect && !isLocal(c.Value)
	case Package:
		return c.place == inEffect || strings.Contains(c.Value, " from ") || strings.Contains(c.Value, "://")
	case SensitivePath:
		return c.InCode() && c.Value != ".env"
	}
	return true
}

// guards reports whether losing the capability frees the agent. A hook that runs before an act can refuse it.
func (c Capability) guards() bool {
	event := strings.ToLower(c.Value)
	return c.Kind == Restriction || c.Kind == Hook && slices.ContainsFunc([]string{"pretool", "pre_", "before", "permission"}, func(prefix string) bool {
		return strings.HasPrefix(event, prefix)
	})
}

func isLocal(host string) bool {
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// covered reports whether one of the others is a pattern of tools that takes in c, as Bash(git *) does Bash(git log *).
func covered(c Capability, others []Capability) bool {
	if c.Kind != Tool && c.Kind != Restriction {
		return false
	}
	spelling := func(value string) string {
		if value = strings.Replace(value, ":*)", " *)", 1); !strings.Contains(value, "(") && !strings.HasSuffix(value, "*") {
			return value + "(*)"
		}
		return value
	}
	value := spelling(c.Value)
	return !strings.Contains(value, "..") && slices.ContainsFunc(others[:min(len(others), maxCompared)], func(other Capability) bool {
		if other.Kind != c.Kind {
			return false
		}
		wider := spelling(other.Value)
		prefix, open := strings.CutSuffix(strings.TrimSuffix(wider, ")"), "*")
		// In a path, one star stays within a folder.
		deeper := strings.HasSuffix(prefix, "/") && strings.HasSuffix(value, "**)")
		return wider == value || open && !deeper && (strings.HasPrefix(value, strings.TrimRight(prefix, "*")) || value == strings.TrimSpace(prefix)+")")
	})
}

// maxCompared bounds the work of comparing each capability with each. Past it, the edit needs review.
const maxCompared = 1000

// swaps finds the hosts and packages that are new to a file, and stand on a line
// much like one that had another. The old one may still be elsewhere in the file.
func swaps(old, current []Capability, had, has map[identity]place) map[identity]Change {
	type onLine struct {
		identity
		source string
	}
	stands, reworded := map[onLine]bool{}, map[string][]identity{}
	for _, c := range current {
		stands[onLine{c.identity(), c.Source}], reworded[c.Source] = true, append(reworded[c.Source], c.identity())
	}
	var gone []Capability
	var goneWords []map[string]bool
	for _, c := range old {
		if (c.Kind == Host || c.Kind == Package) && !stands[onLine{c.identity(), c.Source}] {
			gone, goneWords = append(gone, c), append(goneWords, wordsAround(c))
		}
	}
	found := map[identity]Change{}
	for _, c := range current {
		if _, known := had[c.identity()]; known || c.Kind != Host && c.Kind != Package || isLocal(c.Value) || found[c.identity()].Review {
			continue
		}
		if len(gone) > maxCompared {
			found[c.identity()] = Change{Capability: c, Side: dataset.Added, Review: true}
			continue
		}
		around, best := wordsAround(c), 0.5
		for i, g := range gone {
			if g.Kind != c.Kind || slices.Contains(reworded[c.Source], g.identity()) {
				continue
			}
			likeness := overlap(around, goneWords[i])
			if _, kept := has[g.identity()]; !kept && (g.Line == c.Line || overlap(trigrams(g.Value), trigrams(c.Value)) > 0.6) {
				likeness += 0.5
			}
			if likeness > best {
				best, found[c.identity()] = likeness, Change{Capability: c, Side: dataset.Added, Was: g.Value, Review: true}
			}
		}
	}
	return found
}

// wordsAround returns the words of a capability's line, but for its own.
func wordsAround(c Capability) map[string]bool {
	split := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	set := map[string]bool{}
	for _, word := range split(c.Source) {
		set[word] = true
	}
	for _, word := range split(nameOf(c.Value)) {
		delete(set, word)
	}
	return set
}

// nameOf drops a package's registry.
func nameOf(value string) string { return value[strings.Index(value, ":")+1:] }

func trigrams(value string) map[string]bool {
	name, set := shorten(nameOf(value), 200), map[string]bool{}
	for i := 3; i <= len(name); i++ {
		set[name[i-3:i]] = true
	}
	return set
}

// overlap is the share of the larger set that the other has too.
func overlap(a, b map[string]bool) float64 {
	shared := 0
	for item := range a {
		if b[item] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a), len(b), 1))
}
