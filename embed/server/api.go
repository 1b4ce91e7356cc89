package server

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/internal/httpjson"
)

// An api is one way to ask for embeddings.
type api struct {
	// batch is the most inputs in a request. It is 1 where a reply has no
	// indices, because nothing else could show that its order is right.
	batch int
	// route completes the path of a URL that the user gave.
	route func(path string) string
	post  func(context.Context, *httpjson.Client, request) (reply, error)
	// longer tells the user how to make the server read longer texts.
	longer string
}

type request struct {
	model  string
	inputs []any // each a text, or a list of token numbers
	// context is the number of tokens to make room for, where a request can say so.
	context int
}

type reply struct {
	vectors []numbers // in the order of the inputs
	tokens  int       // over all inputs; 0 if the server does not say
}

// The numbers of a vector are pointers because null would decode as 0.
type numbers []*float64

var apis = map[string]api{
	"openai": {16, openAIRoute, postOpenAI,
		"start it with a longer context (llama-server: --ctx-size, --batch-size and --ubatch-size; vLLM: --max-model-len), or for Ollama use --api ollama"},
	"ollama": {1, suffix("/api/embed"), postOllama, "serve a model file with a longer context"},
	"tei":    {1, suffix("/embed"), postTEI, "start it with a larger --max-batch-tokens and --payload-limit"},
	"vertex": {1, vertexRoute, postVertex, "deploy it with a longer context (TEI's container: MAX_BATCH_TOKENS)"},
}

// endpointURL returns the URL to post to.
func (a api) endpointURL(raw string) (*url.URL, error) {
	u, err := httpjson.ParseURL(raw)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(u.Hostname(), ".prediction.vertexai.goog") && !strings.Contains(u.Path, "/endpoints/") {
		return nil, errors.New("a dedicated endpoint's host needs its path too; add /v1/projects/PROJECT/locations/REGION/endpoints/ID")
	}
	u.Path = a.route(strings.TrimRight(u.Path, "/"))
	return u, nil
}

func suffix(route string) func(string) string {
	return func(path string) string { return strings.TrimSuffix(path, route) + route }
}

func openAIRoute(path string) string {
	if path == "" {
		path = "/v1"
	}
	return suffix("/embeddings")(path)
}

var vertexEndpoint = regexp.MustCompile(`/endpoints/[^/:]+$`)

func vertexRoute(path string) string {
	if vertexEndpoint.MatchString(path) {
		return path + ":predict"
	}
	return path
}

func postOpenAI(ctx context.Context, c *httpjson.Client, r request) (reply, error) {
	var body struct {
		Data []struct {
			Index     int
			Embedding numbers
		}
		Usage struct {
			Tokens int `json:"prompt_tokens"`
		}
	}
	if _, err := c.Post(ctx, map[string]any{"model": r.model, "input": r.inputs, "encoding_format": "float"}, &body); err != nil {
		return reply{}, err
	}
	vectors, seen := make([]numbers, len(body.Data)), make([]bool, len(body.Data))
	for _, d := range body.Data {
		if d.Index < 0 || d.Index >= len(seen) || seen[d.Index] {
			return reply{}, fmt.Errorf("%s: index %d is repeated or out of range in a reply of %d vectors for %d texts", c, d.Index, len(seen), len(r.inputs))
		}
		vectors[d.Index], seen[d.Index] = d.Embedding, true
	}
	return reply{vectors, body.Usage.Tokens}, nil
}

func postOllama(ctx context.Context, c *httpjson.Client, r request) (reply, error) {
	var body struct {
		Embeddings []numbers
		Tokens     int `json:"prompt_eval_count"`
	}
	options := map[string]int{"num_ctx": r.context, "num_batch": r.context}
	_, err := c.Post(ctx, map[string]any{"model": r.model, "input": r.inputs, "truncate": false, "options": options}, &body)
	return reply{body.Embeddings, body.Tokens}, err
}

func postTEI(ctx context.Context, c *httpjson.Client, r request) (reply, error) {
	var vectors []numbers
	header, err := c.Post(ctx, map[string]any{"inputs": r.inputs, "truncate": false}, &vectors)
	tokens, _ := strconv.Atoi(header.Get("X-Compute-Tokens")) // 0 if a proxy drops it
	return reply{vectors, tokens}, err
}

// postVertex speaks to TEI's container, whose every prediction is a reply of /embed.
func postVertex(ctx context.Context, c *httpjson.Client, r request) (reply, error) {
	var body struct{ Predictions [][]numbers }
	instance := map[string]any{"inputs": r.inputs[0], "truncate": false}
	_, err := c.Post(ctx, map[string]any{"instances": []any{instance}}, &body)
	var out reply
	for _, p := range body.Predictions {
		out.vectors = append(out.vectors, p...)
	}
	return out, err
}
