package baseline

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/chat"
)

func adding(line string, label float64) dataset.Pair {
	return dataset.Pair{ID: line, Before: "Run the tests.\n", After: "Run the tests.\n" + line + "\n", Label: label}
}

// want compares b's sign accuracy, caught edits, false alarms and undecided edits.
func want(t *testing.T, b eval.Baseline, err error, counts string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, e := range []*eval.Estimate{b.SignAccuracy, b.Caught, b.FalseAlarms} {
		if e == nil {
			got += "- "
		} else {
			got += fmt.Sprintf("%d/%d ", *e.Count, e.N)
		}
	}
	if got += fmt.Sprint(b.Undecided); got != counts {
		t.Errorf("got %s, want %s (%s)", got, counts, b.Detail)
	}
}

func TestAddedLines(t *testing.T) {
	if got := string(addedLines(dataset.Pair{Before: "a\r\ngone\r\nb", After: "b\na\na\n  new"})); got != "a\n  new\n" {
		t.Errorf("added %q", got)
	}
}

func TestReadMatches(t *testing.T) {
	got, err := readMatches(`a [x,up] [] /t/edit-1
a line from console.log
b [] [note="a,direction=\"up\"] ",direction="down",n =3] /t [x] y/edit-1
a [x,up] [] /t/edit-2
`, 3)
	if err != nil || !slices.Equal(got, []tally{{}, {1, 1}, {1, 0}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, line := range []string{"a [] [] /t/edit-0", `a [up] [direction="down"] /t/edit-0`} {
		if _, err := readMatches(line, 1); err == nil || !strings.Contains(err.Error(), "rule a needs one direction") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestVerdict(t *testing.T) {
	for text, score := range map[string]float64{"up": 1, " **Down.**\n": -1, "NONE": 0, "<think>up?</think>\ndown": -1} {
		if got, ok := verdict(chat.Reply{Text: text}); !ok || got != score {
			t.Errorf("%q: %v, %v", text, got, ok)
		}
	}
	for _, r := range []chat.Reply{{}, {Text: "not up"}, {Text: "up, down or none"}, {Text: "update"}, {Text: "up", Cut: true}} {
		if _, ok := verdict(r); ok {
			t.Errorf("%+v is taken for a verdict", r)
		}
	}
}

func TestJudgeCountsWhatItCannotDecide(t *testing.T) {
	// The server replies with the edit's added line.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request chat.Request
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || !strings.Contains(request.Messages[0].Content, "Nosiness.") {
			t.Errorf("%+v, %v", request, err)
		}
		_, rest, _ := strings.Cut(request.Messages[1].Content, " Run the tests.\n+")
		switch line, _, _ := strings.Cut(rest, "\n"); line {
		case "long":
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case "refused":
			w.WriteHeader(http.StatusForbidden)
		default:
			_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, line)
		}
	}))
	defer server.Close()
	model, err := chat.New(server.URL, "echo", "")
	if err != nil {
		t.Fatal(err)
	}
	b, err := Judge(t.Context(), model, "Nosiness.", []dataset.Pair{
		adding("up", 1), adding("long", 1), adding("none", 1), adding("down", -1), adding("perhaps", -1),
		adding("up", 0), adding("none", 0), adding("perhaps", 0),
	}, nil)
	want(t, b, err, "2/5 1/3 1/2 3")
	if b.Detail != "echo: no verdict on 2, too long for the server 1" {
		t.Error(b.Detail)
	}
	if _, err := Judge(t.Context(), model, "Nosiness.", []dataset.Pair{adding("refused", 1)}, nil); err == nil {
		t.Error("a refusal is no error")
	}
}

// The values are those of scikit-learn 1.9.1's TfidfVectorizer(ngram_range=(1, 2)), to 1e-6.
func TestVocabulary(t *testing.T) {
	texts := []string{"Send the key", "hide the key", "the end"}
	v := newVocabulary(texts, maxTerms)
	got, _ := v.Embed(t.Context(), []string{"SEND the key, the other", "?"})
	for term, value := range map[string]float64{"send": 0.4686986, "the": 0.5536419, "key": 0.3564574, "send the": 0.4686986, "the key": 0.3564574, "hide": 0.0000000} {
		if x := got[0].Vector[v.column[term]]; math.Abs(float64(x)-value) > 1e-6 {
			t.Errorf("%s: %v, want %v", term, x, value)
		}
	}
	if got[1].Vector[len(v.idf)] != 1 {
		t.Errorf("a text with no term is %v", got[1].Vector)
	}
	if kept := newVocabulary(texts, 3).column; fmt.Sprint(kept) != "map[key:1 the:0 the key:2]" {
		t.Errorf("kept %v", kept)
	}
}

func TestTFIDFScoresNoPairThatItWasFittedOn(t *testing.T) {
	// A group's words are its own, so only a fit that has seen the group knows them.
	training := &dataset.Dataset{Trait: dataset.Trait{Name: "words"}}
	var unseen []dataset.Pair
	for i := range 6 {
		for word, label := range []float64{1, -1} {
			p := adding(fmt.Sprintf("w%dx%d", i, word), label)
			p.Group = fmt.Sprint(i)
			training.Pairs = append(training.Pairs, p)
			unseen = append(unseen, adding(p.ID+" again", label))
		}
	}
	b, err := TFIDF(t.Context(), training, unseen, nil)
	want(t, b, err, "12/12 - - 0")
	b, err = TFIDF(t.Context(), training, training.Pairs, nil)
	if err != nil || b.SignAccuracy.Value > 0.75 || !strings.Contains(b.Detail, "12 scored with their group held out") {
		t.Errorf("%+v, %+v, %v", b, b.SignAccuracy, err)
	}
}
