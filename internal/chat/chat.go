// Package chat asks a model through an OpenAI-compatible chat endpoint.
//
// [New] makes a [Client] for one model, and [Client.Complete] asks it.
package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/traitvec/traitvec/internal/httpjson"
)

const (
	route   = "/chat/completions"
	timeout = 10 * time.Minute
)

// ErrTooLong matches the error of a request that the server refused for its length.
var ErrTooLong = errors.New("too long for the server")

var lengthRefusal = regexp.MustCompile(`(?i)context[ _](size|length|window)|(prompt|input) is too long|tokens exceed`)

// A Message is one turn of a conversation.
type Message struct {
	// Role is "system", "user" or "assistant".
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A Request asks for the next turn.
type Request struct {
	Messages []Message
	// Temperature is sent unless the model refuses it, so the zero value asks for the likeliest reply.
	Temperature float64
	// MaxTokens, if positive, bounds the reply, with any reasoning before it.
	MaxTokens int
}

// A dialect is how a server departs from the request that most understand.
type dialect struct {
	// newLimit names the limit max_completion_tokens, as OpenAI's reasoning models
	// demand. Mistral refuses that name, and Ollama ignores it.
	newLimit      bool
	noTemperature bool
}

func (d dialect) body(model string, r Request) map[string]any {
	body := map[string]any{"model": model, "messages": r.Messages}
	if !d.noTemperature {
		body["temperature"] = r.Temperature
	}
	if r.MaxTokens > 0 && d.newLimit {
		body["max_completion_tokens"] = r.MaxTokens
	} else if r.MaxTokens > 0 {
		body["max_tokens"] = r.MaxTokens
	}
	return body
}

// after returns the dialect that a refusal calls for.
func (d dialect) after(e *httpjson.StatusError) dialect {
	if e.Code == http.StatusBadRequest || e.Code == http.StatusUnprocessableEntity {
		d.newLimit = d.newLimit || strings.Contains(e.Message, "max_completion_tokens")
		d.noTemperature = d.noTemperature || strings.Contains(strings.ToLower(e.Message), "temperature")
	}
	return d
}

// A Reply is the model's turn.
type Reply struct {
	Text string
	// Cut is set if the model ran out of tokens.
	Cut bool
}

// A Client asks one model. It is safe for concurrent use.
type Client struct {
	// Warn is told of long pauses, and that the model refuses a temperature. Set it before the first request.
	Warn func(error)

	model   string
	http    *httpjson.Client
	dialect atomic.Pointer[dialect] // the last that worked
}

// New returns a client for the server at url, which may end with its host, with
// the API's base or with the whole route. The key may be empty.
func New(url, model, key string) (*Client, error) {
	u, err := httpjson.ParseURL(url)
	if err != nil {
		return nil, err
	}
	u.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(u.Path, "/"), "/v1"), route) + route
	c := &Client{Warn: func(error) {}, model: model}
	c.http = httpjson.New(u, httpjson.Options{Key: key, Timeout: timeout, Final: tooLong, Warn: func(err error) { c.Warn(err) }})
	c.dialect.Store(new(dialect))
	return c, nil
}

// Model returns the name that was given to [New].
func (c *Client) Model() string { return c.model }

// Complete returns the model's reply. An error is one of [httpjson.Client.Post],
// and may also match [ErrTooLong].
func (c *Client) Complete(ctx context.Context, r Request) (Reply, error) {
	var body struct {
		Choices []struct {
			Message Message
			Finish  string `json:"finish_reason"`
		}
	}
	if err := c.post(ctx, r, &body); err != nil {
		return Reply{}, err
	}
	if len(body.Choices) == 0 {
		return Reply{}, fmt.Errorf("%s: the reply has no choices; give the URL of an OpenAI-compatible chat endpoint", c.http)
	}
	return Reply{Text: body.Choices[0].Message.Content, Cut: body.Choices[0].Finish == "length"}, nil
}

// post asks again for as long as a refusal names a setting that can be changed.
func (c *Client) post(ctx context.Context, r Request, reply any) error {
	for d := *c.dialect.Load(); ; {
		_, err := c.http.Post(ctx, d.body(c.model, r), reply)
		refusal, refused := errors.AsType[*httpjson.StatusError](err)
		switch {
		case err == nil:
			if old := c.dialect.Swap(&d); d.noTemperature && !old.noTemperature {
				c.Warn(fmt.Errorf("%s refuses a temperature, so it runs at its own, and its replies may differ from run to run", c.model))
			}
			return nil
		case refused && tooLong(refusal):
			return fmt.Errorf("%w: %w", ErrTooLong, err)
		case !refused || d.after(refusal) == d:
			return err
		}
		d = d.after(refusal)
	}
}

func tooLong(e *httpjson.StatusError) bool {
	return e.Code == http.StatusRequestEntityTooLarge || lengthRefusal.MatchString(e.Message)
}
