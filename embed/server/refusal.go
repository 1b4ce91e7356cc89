package server

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/traitvec/traitvec/internal/httpjson"
)

var (
	errTooLong = errors.New("a text is longer than the server's context")
	// lengthWords are in the refusals of llama-server, vLLM, OpenAI, Ollama and TEI.
	lengthWords = regexp.MustCompile(`(?i)context (length|size)|too large to process|maximum (input|model) length|must have less than \d+ (tokens|characters)`)
)

func refusesLength(e *httpjson.StatusError) bool {
	return e.Code == http.StatusRequestEntityTooLarge || lengthWords.MatchString(e.Message) && !crowded(e)
}

// crowded reports that llama-server's slots, which share one context, filled it together.
func crowded(e *httpjson.StatusError) bool {
	return strings.HasPrefix(e.Message, "Context size has been exceeded")
}

// dedicated reports that Vertex AI's shared host was asked for an endpoint that has its own, which the message names.
func dedicated(e *httpjson.StatusError) bool {
	return strings.Contains(strings.ToLower(e.Message), "dedicated endpoint")
}

// advise adds the remedy to a failed request's error.
func (e *Embedder) advise(err error) error {
	refusal, refused := errors.AsType[*httpjson.StatusError](err)
	switch {
	case errors.Is(err, httpjson.ErrTimeout):
		return fmt.Errorf("%w; raise --timeout or lower --concurrency", err)
	case !refused:
		return err
	case dedicated(refusal):
		return fmt.Errorf("%w; put the endpoint's own host (ID.REGION-NUMBER.prediction.vertexai.goog) in the URL, and keep the path", err)
	case crowded(refusal):
		return fmt.Errorf("%w; start llama-server with --parallel 1, since its slots share one context", err)
	case refusesLength(refusal):
		return e.tooLong(err)
	case refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden:
		return fmt.Errorf("%w; check TRAITVEC_API_KEY", err)
	case refusal.Code == http.StatusNotFound || refusal.Code/100 == 3:
		return fmt.Errorf("%w; check the URL, --api and --served-as", err)
	}
	return err
}

func (e *Embedder) tooLong(evidence error) error {
	remedy := e.api.longer
	if e.splitter.count == nil {
		remedy += "; or give the model's hub name or folder as --model, so that long texts can be split"
	}
	return fmt.Errorf("%w: %w; %s", errTooLong, evidence, remedy)
}
