package server

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
)

func TestBudget(t *testing.T) {
	b, largest := budget{byAgent: map[string]int64{}}, footprint(protocol.MaxSubmissionBytes, maxValues, maxPieceBytes+chunkBytes)
	first := b.account("a")
	must(0, first(largest))
	if !protocol.HasCode(b.account("a")(largest), "busy") {
		t.Error("one agent took more than its share")
	}
	must(0, b.account("b")(budgetBytes-largest))
	if !protocol.HasCode(b.account("c")(1), "busy") {
		t.Error("three agents took more than the budget")
	}
	must(0, first(0))
	must(0, b.account("c")(largest))
}

// What is decoded in pieces is what encoding/json makes of the whole.
func FuzzSubmission(f *testing.F) {
	for _, seed := range []string{
		`{"nonce":"n","changes":[{"id":"a","parts":[{"sign":1,"vector":"AACAPw=="},null]},null,{"Parts":null}],"before":{"leaves":[{"id":"a"}]}}`,
		`null`, `{"CHANGES":[]}`, `{"changes":[{"odd":1}]}`, `{"changes":[{"parts":[{"odd":1}]}]}`, `{"changes":{}}`, `{"changes":[{},]}`, `{"mac":"m"`, `{} 1`, `[]`, ``,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, want protocol.Submission
		c := call{Request: httptest.NewRequest(http.MethodPost, "/", strings.NewReader("\uFEFF"+text))}
		err := c.decodeSubmission(&got, nil)
		valid := json.Valid([]byte(text)) && strict(strings.NewReader(text)).Decode(&want) == nil
		if strings.ToValidUTF8(text, "") != text || strings.Count(strings.ToLower(text), `"changes"`) > 1 {
			return // the first is refused, and the second replaces where encoding/json merges
		}
		if valid != (err == nil) || valid && (got.Digest() != want.Digest() || got.MAC != want.MAC || !reflect.DeepEqual(got.Before, want.Before)) {
			t.Errorf("got %+v, %v; want %+v, valid %t", got, err, want, valid)
		}
	})
}
