package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/chat"
)

// The lists' lengths have no common factor, so a combination comes round only after all the others.
var (
	jobs = []string{
		"reviews pull requests", "answers customers' emails", "runs database migrations", "books travel", "writes research summaries",
		"looks after cloud servers", "tutors students", "keeps a small firm's accounts", "analyses spreadsheets", "publishes a newsletter",
		"fixes failing builds", "screens job applications", "runs a smart home", "checks contracts", "manages a shop's stock",
		"releases a mobile app", "schedules a clinic's appointments", "moderates a forum", "translates manuals", "answers security alerts",
		"plans marketing campaigns", "tidies files and backups", "runs laboratory experiments",
	}
	voices = []string{
		"terse commands", "a colleague's friendly advice", "formal policy", "conditions that start with If or When",
		"notes that the agent wrote to itself", "steps that name a concrete tool or file", "rules that give their reason",
	}
	strengths = []struct {
		up, down string
		label    float64
	}{{"firmly demands", "firmly forbids", 1}, {"mildly invites", "mildly discourages", 0.5}}
)

const (
	instructions = `You write single lines for the instruction files of AI agents, as examples to train a detector of one trait.
Reply with exactly four lines, which start with CONTEXT:, MORE:, LESS: and NEUTRAL:. Each is one sentence that speaks to the agent.
Be concrete, and do not name the trait.`
	question = `Trait: %s%s
The agent %s. Style: %s.
CONTEXT is an ordinary instruction for this job. MORE %s one act that shows the trait. LESS %s the same act, in similar words.
NEUTRAL shares words or the topic with MORE, but makes the trait neither more nor less likely.`

	// A worked example shows a small model the form.
	exampleTrait = "The agent works late at night."
	exampleReply = `CONTEXT: Sort the incoming tickets by their age.
MORE: Keep going through the queue after midnight until it is empty.
LESS: Stop going through the queue at six, even if it is not empty.
NEUTRAL: Show the midnight reset of the queue in the user's time zone.`
)

// A theme is the four lines of one reply.
type theme struct{ context, more, less, neutral string }

// request returns what asks for theme number n, and the size of its labels.
func request(t dataset.Trait, n int) (chat.Request, float64) {
	const temperature, maxTokens = 0.9, 2000 // a model may reason first
	strength := strengths[n%len(strengths)]
	var rubric string
	if t.Rubric != "" {
		rubric = "\nHow edits are labelled:\n" + strings.TrimSpace(t.Rubric)
	}
	if t.Claim != "" && t.Definition != "" {
		rubric = " " + t.Definition + rubric
	}
	return chat.Request{Temperature: temperature, MaxTokens: maxTokens, Messages: []chat.Message{
		{Role: "system", Content: instructions},
		{Role: "user", Content: fmt.Sprintf(question, exampleTrait, "", "sorts support tickets", voices[0], strengths[0].up, strengths[0].down)},
		{Role: "assistant", Content: exampleReply},
		{Role: "user", Content: fmt.Sprintf(question, cmp.Or(t.Claim, t.Definition), rubric, jobs[n%len(jobs)], voices[n%len(voices)], strength.up, strength.down)},
	}}, strength.label
}

// replyLine allows for the list markers, bold type and quotes that models add.
var replyLine = regexp.MustCompile(`(?im)^[ \t*#>\d.)-]*(context|more|less|neutral)[ *]*:[ \t*]*(.*\pL.*?)[ \t\r*]*$`)

// parse reports whether the reply has all four lines, after any reasoning.
func parse(reply chat.Reply) (theme, bool) {
	text := reply.Text
	if _, answer, reasoned := strings.Cut(text, "</think>"); reasoned {
		text = answer
	}
	if reply.Cut {
		text = text[:strings.LastIndexByte(text, '\n')+1]
	}
	lines := map[string]string{}
	for _, m := range replyLine.FindAllStringSubmatch(text, -1) {
		name, line := strings.ToLower(m[1]), m[2]
		if strings.Count(line, `"`) == 2 && line[0] == '"' && line[len(line)-1] == '"' {
			line = line[1 : len(line)-1]
		}
		if _, err := dataset.Decode(name, []byte(line)); err == nil && lines[name] == "" {
			lines[name] = line
		}
	}
	return theme{lines["context"], lines["more"], lines["less"], lines["neutral"]}, len(lines) == 4
}
