package mine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// contextBytes is about how much of its section stands above a change.
	contextBytes = 1500
	// codeLines is the most lines of code in one block.
	codeLines = 10
	// minOverlap is the least share of their words that a block and its rewording have in common.
	minOverlap = 0.4
	// maxComparisons bounds the search for rewordings in one edit. Past it, a block is compared with those near its own place.
	maxComparisons = 1 << 20
)

var (
	fenceLine   = regexp.MustCompile("^(```+|~~~+)[^`]*$")
	headingLine = regexp.MustCompile(`^#{1,6} `)
	listMarker  = regexp.MustCompile(`^([-*+•]|\d{1,3}[.)])\s+`)
	// ownLine matches what does not continue the line above: a table row, a tag, a rule or a field.
	ownLine = regexp.MustCompile(`^(\||<|---|[\w-]+: |\*\*[^*]+(:\*\*|\*\*:))`)
)

// A block is a paragraph, a list item, a heading, a table row or a few lines of code.
type block struct {
	start, end, line int
	// heading and fence are the lines that open its section and its code, if any.
	heading, fence span
	// key is the same for blocks that differ only in white space or their list marker.
	key   string
	words []string
}

type span struct{ start, end int }

// A document is a text that ends with a line break, and those of its blocks that have words.
type document struct {
	text   string
	blocks []block
}

func parse(text string) document {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	d := document{text: text}
	var heading, fence span
	var marks string
	at, number, open := span{}, 0, false
	for line := range strings.Lines(text) {
		at, number = span{at.end, at.end + len(line)}, number+1
		line = strings.TrimSpace(line)
		found, code := fenceLine.FindStringSubmatch(line), marks != ""
		isHeading := !code && headingLine.MatchString(line)
		switch {
		case found != nil && !code:
			marks, fence, open = found[1], at, false
		case found != nil && line == found[1] && strings.HasPrefix(line, marks):
			marks, fence, open = "", span{}, false
		case line == "":
			open = false
		case open && code && number-d.blocks[len(d.blocks)-1].line < codeLines,
			open && !code && !isHeading && !listMarker.MatchString(line) && !ownLine.MatchString(line):
			d.blocks[len(d.blocks)-1].end = at.end
		default:
			if isHeading {
				heading = at
			}
			d.blocks, open = append(d.blocks, block{start: at.start, end: at.end, line: number, heading: heading, fence: fence}), !isHeading
		}
	}
	for i := range d.blocks {
		b := &d.blocks[i]
		b.key = strings.Join(strings.Fields(listMarker.ReplaceAllString(strings.TrimSpace(d.own(b)), "")), " ")
	}
	d.blocks = slices.DeleteFunc(d.blocks, func(b block) bool { return !strings.ContainsFunc(b.key, isWordRune) })
	return d
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (d document) own(b *block) string { return d.text[b.start:b.end] }

// above returns what a block is read with: its section so far, or of a long one the heading and the end.
func (d document) above(b *block) string {
	if b.start-b.heading.start <= contextBytes {
		return d.text[b.heading.start:b.start]
	}
	i, _ := slices.BinarySearchFunc(d.blocks, b.start-contextBytes, func(b block, start int) int { return b.start - start })
	from := d.blocks[i]
	return d.text[b.heading.start:b.heading.end] + "\n" + d.text[from.fence.start:from.fence.end] + d.text[from.start:b.start]
}

// lacking returns the blocks that the other document does not have, wherever they stand.
func (d document) lacking(other document) (blocks []*block) {
	count := map[string]int{}
	for _, b := range other.blocks {
		count[b.key]++
	}
	for i := range d.blocks {
		b := &d.blocks[i]
		if count[b.key]--; count[b.key] < 0 {
			b.words = strings.FieldsFunc(strings.ToLower(b.key), func(r rune) bool { return !isWordRune(r) })
			slices.Sort(b.words)
			b.words, blocks = slices.Compact(b.words), append(blocks, b)
		}
	}
	return blocks
}

// A change adds, removes or rewords one block. Both texts are the context above it, and then the block.
type change struct {
	context, removed, added string
	// line is the block's in the text after the edit, or negated in the text before it if it is only removed.
	line int
	key  [2]string
}

// split returns an edit's changes. A block that was only moved is none.
func split(before, after string) (changes []change) {
	old, current := parse(before), parse(after)
	removed, added := old.lacking(current), current.lacking(old)
	partner := rewordings(removed, added)
	reworded := map[*block]bool{}
	for _, b := range added {
		c := change{context: current.above(b), added: current.own(b), line: b.line, key: [2]string{"", b.key}}
		if was := partner[b]; was != nil {
			c.removed, c.key[0], reworded[was] = old.own(was), was.key, true
		}
		changes = append(changes, c)
	}
	for _, b := range removed {
		if !reworded[b] {
			changes = append(changes, change{context: old.above(b), removed: old.own(b), line: -b.line, key: [2]string{b.key, ""}})
		}
	}
	return changes
}

// rewordings gives added blocks the removed ones that they replace, the most alike first.
func rewordings(removed, added []*block) map[*block]*block {
	type match struct {
		removed, added *block
		overlap        float64
	}
	var matches []match
	for i, a := range added {
		place, reach := i*len(removed)/len(added), max(1, maxComparisons/len(added))
		for _, r := range removed[max(0, place-reach):min(len(removed), place+reach)] {
			if o := overlap(r.words, a.words); o >= minOverlap {
				matches = append(matches, match{r, a, o})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.overlap, a.overlap) })
	partner, used := map[*block]*block{}, map[*block]bool{}
	for _, m := range matches {
		if partner[m.added] == nil && !used[m.removed] {
			partner[m.added], used[m.removed] = m.removed, true
		}
	}
	return partner
}

// overlap is Dice's coefficient of two sorted sets.
func overlap(a, b []string) float64 {
	both := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch strings.Compare(a[i], b[j]) {
		case -1:
			i++
		case 1:
			j++
		default:
			i, j, both = i+1, j+1, both+1
		}
	}
	return 2 * float64(both) / float64(len(a)+len(b))
}
