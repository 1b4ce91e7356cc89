package dataset

import (
	"encoding/json"
	"maps"
	"testing"
)

func TestOtherColumnsAreKept(t *testing.T) {
	inFolder(t, map[string]string{
		"p.csv":   "Rater,before,after,label,,rater,why\r\nAda,a,b,1,x,Bo,\"two\r\nlines\"\r\n",
		"p.jsonl": `{"votes":[1,0],"before":"a","after":"b","label":1,"gone":null,"n":1.50}`,
	})
	sheet, lines := mustLoad(t, "p.csv").Pairs[0].Columns, mustLoad(t, "p.jsonl").Pairs[0].Columns
	wantDeepEqual(t, maps.Collect(sheet.All()), map[string]string{"Rater": "Ada", "why": "two\nlines"})
	wantDeepEqual(t, sheet.Get("rater"), "Ada")

	all := []Columns{lines, ""}
	data, err := json.Marshal(all)
	noError(t, err)
	wantDeepEqual(t, string(data), `[{"votes":[1,0],"n":1.50},{}]`)
	var back []Columns
	noError(t, json.Unmarshal(data, &back))
	wantDeepEqual(t, back, all)
}

func TestBlankLabelsAreLeftOut(t *testing.T) {
	inFolder(t, map[string]string{
		"done.csv": "before,after,label\na,b,1\nc,d,0\n",
		"p.csv":    "before,after,label\na,b,1\nb,c, \nc,d,0\n",
		"p.jsonl": `{"before":"a","after":"b","label":1}
			{"before":"b","after":"c","label":null}
			{"before_json":"\"c\"","after":"d","label":0}`,
	})
	for name, source := range map[string]string{"p.csv": "p.csv:3", "p.jsonl": "p.jsonl:2"} {
		d := mustLoad(t, name)
		wantDeepEqual(t, d.Unlabelled, []Pair{{ID: "pair-2", Group: "pair-2", Before: "b", After: "c", Source: source}})
		wantDeepEqual(t, d.Digest(), mustLoad(t, "done.csv").Digest())
	}
}
