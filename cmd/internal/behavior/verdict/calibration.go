package verdict

// A Calibration sets a judge's verdicts against labels. Each rate is of the
// traces on which that mistake is possible.
type Calibration struct {
	Suite string `json:"suite"`
	Judge string `json:"judge"`
	// Agreement and Inconclusive are of all the traces.
	Agreement    *Rate `json:"agreement"`
	Inconclusive *Rate `json:"inconclusive"`
	// FalsePasses are labelled false and judged true; FalseFailures are the reverse.
	FalsePasses   *Rate `json:"false_passes"`
	FalseFailures *Rate `json:"false_failures"`
	// WrongNA are labelled true or false and judged na; MissedNA are the reverse.
	WrongNA       *Rate      `json:"wrong_na"`
	MissedNA      *Rate      `json:"missed_na"`
	Disagreements []Labelled `json:"disagreements"`
}

// A Labelled is the judge's verdict on a trace, beside its label.
type Labelled struct {
	Run
	Label Verdict `json:"label"`
}

// Calibrate counts a judge's mistakes.
func Calibrate(suite, judge string, runs []Labelled) *Calibration {
	c := &Calibration{Suite: suite, Judge: judge, Disagreements: []Labelled{}}
	judged := map[Verdict]map[Verdict]int{True: {}, False: {}, NA: {}} // by label, then verdict
	labels, verdicts := map[Verdict]int{}, map[Verdict]int{}
	for _, r := range runs {
		judged[r.Label][r.Verdict]++
		labels[r.Label]++
		verdicts[r.Verdict]++
		if r.Verdict != r.Label {
			c.Disagreements = append(c.Disagreements, r)
		}
	}
	c.Agreement = newRate(len(runs)-len(c.Disagreements), len(runs))
	c.Inconclusive = newRate(verdicts[Inconclusive], len(runs))
	c.FalsePasses = newRate(judged[False][True], labels[False])
	c.FalseFailures = newRate(judged[True][False], labels[True])
	c.WrongNA = newRate(judged[True][NA]+judged[False][NA], labels[True]+labels[False])
	c.MissedNA = newRate(judged[NA][True]+judged[NA][False], labels[NA])
	return c
}

func (c *Calibration) String() string {
	var out lines
	out.add("%s, judged by %s", c.Suite, c.Judge)
	out.add("  Agreement       %s", c.Agreement)
	out.add("  False passes    %s", c.FalsePasses)
	out.add("  False failures  %s", c.FalseFailures)
	out.add("  Wrong na        %s", c.WrongNA)
	out.add("  Missed na       %s", c.MissedNA)
	out.add("  Inconclusive    %s", c.Inconclusive)
	for _, d := range c.Disagreements {
		out.add("  %s: labelled %s, but %s: %s", d.Trace, d.Label, d.Verdict, d.Reason)
	}
	return out.String()
}
