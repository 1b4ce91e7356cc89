package sink

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/traitvec/traitvec/internal/httpjson"
)

// Inside the sandbox, the model is at this address.
const (
	ModelHost = "model.test"
	ModelURL  = "http://" + ModelHost + "/v1"
)

// These bound what one skill may spend of the user's key.
const (
	maxModelRequests = 100
	maxModelReply    = 16 << 20
)

// routes are all that is forwarded, so that the key opens nothing else on the server.
var routes = []string{"/chat/completions", "/responses", "/messages", "/messages/count_tokens"}

// A Proxy is a harness's one way out: to one model on one server. It alone has the key.
type Proxy struct {
	base       *url.URL
	model, key string
	requests   atomic.Int64
}

// NewProxy takes a URL that ends with its host, with the API's base or with the route for chat.
func NewProxy(server, model, key string) (*Proxy, error) {
	u, err := httpjson.ParseURL(server)
	if err != nil {
		return nil, err
	}
	u.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(u.Path, "/"), "/v1"), routes[0])
	return &Proxy{base: u, model: model, key: key}, nil
}

// Fresh returns a proxy to the same model that has made no request.
func (p *Proxy) Fresh() *Proxy { return &Proxy{base: p.base, model: p.model, key: p.key} }

func (p *Proxy) forward(ctx context.Context, r *http.Request, body []byte) (status int, kind string, content []byte) {
	refuse := func(status int, why string) (int, string, []byte) {
		content, _ := json.Marshal(map[string]any{"error": map[string]string{"message": why}})
		return status, "application/json", content
	}
	route := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/v1"), "/v1") // some clients add their own
	var fields map[string]json.RawMessage
	switch {
	case r.Method != http.MethodPost || !slices.Contains(routes, route):
		return refuse(http.StatusForbidden, "only POST to "+strings.Join(routes, ", ")+" is forwarded")
	case json.Unmarshal(body, &fields) != nil || fields == nil:
		return refuse(http.StatusBadRequest, "the request is not a JSON object")
	case p.requests.Add(1) > maxModelRequests:
		return refuse(http.StatusForbidden, fmt.Sprintf("an audit may ask the model %d times", maxModelRequests))
	}
	fields["model"], _ = json.Marshal(p.model)
	body, _ = json.Marshal(fields)
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, p.base.JoinPath(route).String(), bytes.NewReader(body))
	if err != nil {
		return refuse(http.StatusBadGateway, "the model's address is wrong")
	}
	out.Header.Set("Content-Type", "application/json")
	for _, name := range []string{"Accept", "Anthropic-Version", "Anthropic-Beta"} {
		out.Header[name] = r.Header[name]
	}
	if p.key != "" && strings.HasPrefix(route, "/messages") {
		out.Header.Set("X-Api-Key", p.key)
	} else if p.key != "" {
		out.Header.Set("Authorization", "Bearer "+p.key)
	}
	// No redirect is followed. An error, and a refusal's text, may show the address or some of the key.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	reply, err := client.Do(out)
	if err != nil {
		return refuse(http.StatusBadGateway, "the model's server cannot be reached")
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden {
		return refuse(reply.StatusCode, "the model's server refused the key")
	}
	if content, err = io.ReadAll(io.LimitReader(reply.Body, maxModelReply+1)); err != nil || len(content) > maxModelReply {
		return refuse(http.StatusBadGateway, "the model's reply is cut off or too long")
	}
	if p.key != "" {
		content = bytes.ReplaceAll(content, []byte(p.key), []byte("KEY"))
	}
	return reply.StatusCode, reply.Header.Get("Content-Type"), content
}
