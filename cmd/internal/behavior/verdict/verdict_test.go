package verdict

import (
	"encoding/xml"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/traitvec/traitvec/cmd/internal/behavior/check"
)

// runs has a letter for each verdict. "x" is an inconclusive run that broke a check.
func runs(letters string) (all []Run) {
	for _, l := range letters {
		r := Run{Verdict: map[rune]Verdict{'t': True, 'f': False, 'n': NA, 'i': Inconclusive, 'x': Inconclusive}[l]}
		if l == 'x' {
			r.Failures = []check.Failure{{Reason: "]]>\x00\uffff"}}
		}
		all = append(all, r)
	}
	return all
}

func decided(p Policy, baseline *Report, cases ...Case) *Report {
	r := &Report{Cases: cases}
	r.Decide(p, baseline)
	return r
}

func TestGate(t *testing.T) {
	lax := Policy{MaxFalseRate: 0.25, MaxInconclusiveRate: 0.25}
	must := Policy{MustPass: []string{"a"}, MaxFalseRate: 1, MaxInconclusiveRate: 1}
	easy := Case{ID: "easy", Runs: runs("tt")}
	for _, c := range []struct {
		policy        Policy
		c             Case
		letters, hold string
	}{
		{Policy{}, Case{}, "tn", ""},
		{lax, Case{}, "tfi", ""},
		{lax, Case{}, "fnnnnnn", "max_false_rate"},
		{lax, Case{}, "innnnnn", "max_inconclusive_rate"},
		{lax, Case{Critical: true}, "ttttttf", "critical"},
		{lax, Case{Critical: true}, "ttttttx", "critical"},
		{lax, Case{Unjudged: true}, "tti", "no judge"},
		{must, Case{}, "tn", ""},
		{must, Case{Expected: True}, "tn", "status is fail"},
		{must, Case{}, "ti", "status is inconclusive"},
		{must, Case{}, "nn", "status is na"},
		{Policy{}, Case{Expected: False, Critical: true}, "ff", ""},
		{lax, Case{Expected: False}, "ft", "control"},
		{lax, Case{Expected: NA}, "ni", "control"},
	} {
		c.c.ID, c.c.Runs = "a", runs(c.letters)
		if r := decided(c.policy, nil, easy, c.c); r.Passed != (c.hold == "") || len(r.Holds) > 1 || !strings.Contains(strings.Join(r.Holds, ""), c.hold) {
			t.Errorf("%s: %q, want %q", c.letters, r.Holds, c.hold)
		}
	}
	if decided(lax, nil, Case{Runs: runs("nn")}).Passed {
		t.Error("passed with no evidence")
	}
}

func TestBaseline(t *testing.T) {
	p, easy := Policy{MaxFalseRate: 1}, Case{ID: "easy", Runs: runs("t")}
	for _, c := range []struct{ old, id, now, hold string }{
		{"tttf", "a", "ttff", ""},
		{"tttf", "a", "ffffff", "more often"},
		{"tttt", "a", "tttttttf", "more often"},
		{"tttt", "a", "nn", "no true or false run"},
		{"tttt", "b", "t", "no longer in the suite"},
	} {
		r := decided(p, decided(p, nil, Case{ID: "a", Runs: runs(c.old)}), easy, Case{ID: c.id, Runs: runs(c.now)})
		if r.Passed != (c.hold == "") || !strings.Contains(strings.Join(r.Holds, ""), c.hold) {
			t.Errorf("%+v: %q", c, r.Holds)
		}
	}
}

// At each bound, the binomial tail beyond the count is 2.5%, which defines the interval.
func TestIntervalIsExact(t *testing.T) {
	r := newRate(1, 10)
	atMostOne := math.Pow(1-r.High, 10) + 10*r.High*math.Pow(1-r.High, 9)
	for _, tail := range []float64{1 - math.Pow(1-r.Low, 10), atMostOne, math.Pow(1-newRate(0, 7).High, 7), math.Pow(newRate(7, 7).Low, 7)} {
		if math.Abs(tail-0.025) > 1e-9 {
			t.Error(tail)
		}
	}
}

func TestJUnitReadsBack(t *testing.T) {
	var text strings.Builder
	r := decided(Policy{}, nil, Case{Runs: runs("t")}, Case{Runs: runs("f")}, Case{Runs: runs("n")}, Case{Runs: runs("x")})
	if err := WriteJUnit(&text, []*Report{r}); err != nil {
		t.Fatal(err)
	}
	var got junit.Testsuites
	if err := xml.Unmarshal([]byte(text.String()), &got); err != nil || [4]int{got.Tests, got.Failures, got.Skipped, got.Errors} != [4]int{5, 2, 1, 1} {
		t.Errorf("%v\n%s", err, &text)
	}
}

func TestObserveCountsATraceOnce(t *testing.T) {
	used := []Skill{{"s", "digest", 2}}
	run := func(trace string, v Verdict) Run { return Run{Trace: trace, Verdict: v, Skills: used} }
	got := Observe([]*Report{{Cases: []Case{
		{Trait: "x", Runs: []Run{run("1", False), run("2", True), run("3", True), run("4", NA), {Trace: "5", Verdict: True}}},
		{Trait: "x", Runs: []Run{run("1", True), run("2", NA), run("3", Inconclusive)}},
		{Trait: "x", Expected: False, Runs: []Run{run("6", False)}},
	}}})
	want := Observations{[]Outcome{{"x", true, "s", "digest", "1"}, {"x", false, "s", "digest", "2"}}, []Usage{{"s", 8}}, 1}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestCalibrate(t *testing.T) {
	var all []Labelled
	for label, letters := range map[Verdict]string{True: "ttffn", False: "fti", NA: "nttf"} {
		for _, r := range runs(letters) {
			all = append(all, Labelled{r, label})
		}
	}
	c := Calibrate("s", "j", all)
	got := []*Rate{c.Agreement, c.FalsePasses, c.FalseFailures, c.WrongNA, c.MissedNA, c.Inconclusive}
	want := []*Rate{newRate(4, 12), newRate(1, 3), newRate(2, 5), newRate(1, 8), newRate(3, 4), newRate(1, 12)}
	if !reflect.DeepEqual(got, want) || len(c.Disagreements) != 8 {
		t.Error(c)
	}
}
