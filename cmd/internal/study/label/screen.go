package label

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/traitvec/traitvec/cmd/internal/study/view"
	"github.com/traitvec/traitvec/internal/plain"
)

// The styles, as the parameters of an escape sequence.
const (
	bold  = "1"
	faint = "2"
	red   = "31"
	green = "32"
	// differs marks the words by which a rewording differs.
	differs = ";7"
)

const rubricKey key = 'r'

var keyHelp = []string{"U +1", "u +0.5", "n 0", "d -0.5", "D -1", "s skip", "z undo", "q quit"}

// A screen lays out a session: the trait at the top, the keys at the bottom, and between them the change, which scrolls.
type screen struct {
	size   func() (width, height int)
	colour bool

	// flipped reverses whether the rubric is on show, which by itself it is if there is room.
	flipped bool
	// body holds the rows of one question at one width, of which page are on show from top.
	body            []string
	question, width int
	top, page       int
}

func (sc *screen) press(k key) {
	sc.top += map[key]int{lineUp: -1, lineDown: 1, pageUp: -sc.page, pageDown: sc.page}[k]
	sc.flipped = sc.flipped != (k == rubricKey)
}

func (sc *screen) draw(s *Session) string {
	const leastPage = 8
	width, height := sc.size()
	width = max(width-1, 10) // a full row would lose its last character to the erasing
	trait, t := s.data.Trait, s.Tally()
	head := sc.wrap(trait.Name+": "+cmp.Or(trait.Claim, trait.Definition, "label how far the edit raises or lowers it"), bold, width)
	var rubric []string
	for line := range strings.Lines(trait.Rubric) {
		rubric = append(rubric, sc.wrap(strings.TrimSuffix(line, "\n"), "", width)...)
	}
	status := fmt.Sprintf("%d up, %d neutral, %d down; %d left", t.Up, t.Neutral, t.Down, t.Left)
	if s.fitted >= 0 {
		status += fmt.Sprintf("; vector fitted on %d", s.fitted)
	}
	foot := append(sc.wrap(status, faint, width), sc.wrap(strings.Join(keyHelp, "  ")+"  r rubric", bold, width)...)
	if roomy := height-len(head)-len(rubric)-len(foot)-2 >= leastPage; roomy != sc.flipped {
		head = append(head, rubric...)
	}
	head = head[:min(len(head), max(0, height-len(foot)-3))]
	sc.page = max(1, height-len(head)-len(foot)-2)

	if sc.body == nil || sc.question != s.current || sc.width != width {
		sc.question, sc.width = s.current, width
		sc.layOut(s)
	}
	sc.top = max(0, min(sc.top, len(sc.body)-sc.page))
	end := min(len(sc.body), sc.top+sc.page)
	body := append(slices.Clone(sc.body[sc.top:end]), make([]string, sc.page-end+sc.top)...)
	rows := slices.Concat(head, []string{sc.rule(sc.top, "above: b or ↑")}, body, []string{sc.rule(len(sc.body)-end, "below: space or ↓")}, foot)
	return "\x1b[H" + strings.Join(rows[max(0, len(rows)-height):], "\x1b[K\r\n") + "\x1b[K"
}

// rule is a line across the screen, which says how many rows are out of sight.
func (sc *screen) rule(hidden int, where string) string {
	if hidden == 0 {
		return sc.style(faint, strings.Repeat("─", sc.width))
	}
	text := []rune(fmt.Sprintf("── %d more %s %s", hidden, where, strings.Repeat("─", sc.width)))
	return sc.style(bold, string(text[:sc.width]))
}

// layOut fills the body, and scrolls just so far that the first changed line is well in sight.
func (sc *screen) layOut(s *Session) {
	if sc.top = 0; s.current < 0 {
		sc.body = sc.wrap("That was the last. Press q to quit, or z to undo.", "", sc.width)
		return
	}
	p := s.questions[s.current]
	sc.body = sc.wrap(strings.TrimSpace(p.ID+"  "+p.Columns.Get("subject")), faint, sc.width)
	if s.reviewing() {
		sc.body = append(sc.body, sc.wrap(fmt.Sprintf("Labelled %+g. Read it against the rubric; s keeps the label.", p.Label), bold, sc.width)...)
	}
	lines, first := view.Lines(p.Before, p.After), 0
	if len(lines) == 0 {
		sc.body = append(sc.body, "(only white space changes)")
	}
	for len(lines) > 0 {
		changed := func(l view.Line) bool { return l.Mark == view.Added || l.Mark == view.Removed }
		n := 1
		for n < len(lines) && changed(lines[n]) == changed(lines[0]) {
			n++
		}
		if changed(lines[0]) {
			first = cmp.Or(first, len(sc.body))
		}
		sc.body, lines = append(sc.body, sc.run(lines[:n])...), lines[n:]
	}
	sc.top = first - sc.page/2
}

// run lays out lines that are all changed, or all unchanged.
func (sc *screen) run(lines []view.Line) (rows []string) {
	words := map[rune]map[string]bool{view.Added: {}, view.Removed: {}}
	for _, l := range lines {
		for word := range strings.FieldsSeq(printable(l.Text)) {
			if words[l.Mark] != nil {
				words[l.Mark][word] = true
			}
		}
	}
	for _, l := range lines {
		style, other := faint, map[string]bool(nil)
		switch l.Mark {
		case view.Added:
			style, other = green, words[view.Removed]
		case view.Removed:
			style, other = red, words[view.Added]
		}
		for _, row := range breakLine(printable(l.Text), sc.width-2) {
			parts := strings.Split(row, " ")
			for i, word := range parts {
				if len(other) > 0 && !other[word] {
					parts[i] = sc.style(style+differs, word)
				} else {
					parts[i] = sc.style(style, word)
				}
			}
			rows = append(rows, sc.style(style, string(l.Mark))+" "+strings.Join(parts, " "))
		}
	}
	return rows
}

func (sc *screen) wrap(text, style string, width int) []string {
	rows := breakLine(printable(text), width)
	for i := range rows {
		rows[i] = sc.style(style, rows[i])
	}
	return rows
}

func (sc *screen) style(style, text string) string {
	if !sc.colour || style == "" || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

func printable(text string) string { return plain.Line(strings.ReplaceAll(text, "\t", "    ")) }

// breakLine cuts a text into rows of at most width columns, at a space where there is one.
func breakLine(text string, width int) (rows []string) {
	for {
		end, space := 0, 0
		for used, state := 0, -1; end < len(text); {
			var cluster string
			var columns int
			cluster, _, columns, state = uniseg.FirstGraphemeClusterInString(text[end:], state)
			if cluster == " " && used > width/2 {
				space = end
			}
			if used += columns; used > width && end > 0 {
				break
			}
			end += len(cluster)
		}
		if end == len(text) {
			return append(rows, text)
		}
		end = cmp.Or(space, end)
		rows, text = append(rows, text[:end]), strings.TrimPrefix(text[end:], " ")
	}
}
