package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/traitvec/traitvec/internal/httpjson"
)

// askEmpty gets the vector of the empty text, which is one side of a new or
// deleted file. Many servers refuse that text, and take its special tokens by number.
func (e *Embedder) askEmpty(ctx context.Context, s *endpoint, r request) (reply, error) {
	got, err := e.api.post(ctx, s.client, r)
	if !refusesInput(err) {
		return got, e.advise(err)
	}
	remedy := "set --instruction, which is sent before each text, or run the model in process"
	if e.splitter.empty == nil {
		remedy = "give the model's hub name or folder as --model, so that its tokens can be sent; or " + remedy
	} else {
		r.inputs = []any{e.splitter.empty}
		got, err = e.api.post(ctx, s.client, r)
		switch {
		case err == nil && got.tokens != 0 && got.tokens != len(e.splitter.empty):
			err = fmt.Errorf("%s read %d tokens when it was sent %d", s.client, got.tokens, len(e.splitter.empty))
		case !refusesInput(err):
			return got, e.advise(err)
		}
	}
	return reply{}, fmt.Errorf("the server cannot embed an empty text, such as one side of a new or deleted file: %w; %s", err, remedy)
}

// refusesInput reports whether a request may have failed for what it holds.
func refusesInput(err error) bool {
	refusal, ok := errors.AsType[*httpjson.StatusError](err)
	return ok && !dedicated(refusal) && slices.Contains([]int{
		http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError,
	}, refusal.Code)
}
