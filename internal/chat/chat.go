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
	Messages []Message `json:"messages"`
	// Temperature is always sent, so the zero value asks for the likeliest reply.
	Temperature float64 `json:"temperature"`
	// MaxTokens, if positive, bounds the reply, with any reasoning before it.
	MaxTokens int `json:"max_completion_tokens,omitempty"`
}

// A Reply is the model's turn.
type Reply struct {
	Text string
	// Cut is set if the model ran out of tokens.
	Cut bool
}

// A Client asks one model. It is safe for concurrent use.
type Client struct {
	model string
	http  *httpjson.Client
}

// New returns a client for the server at url, which may end with its host, with
// the API's base or with the whole route. The key may be empty.
func New(url, model, key string) (*Client, error) {
	u, err := httpjson.ParseURL(url)
	if err != nil {
		return nil, err
	}
	u.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(u.Path, "/"), "/v1"), route) + route
	return &Client{model, httpjson.New(u, httpjson.Options{Key: key, Timeout: timeout, Final: tooLong})}, nil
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
	_, err := c.http.Post(ctx, struct {
		Model string `json:"model"`
		Request
	}{c.model, r}, &body)
	if refusal, ok := errors.AsType[*httpjson.StatusError](err); ok && tooLong(refusal) {
		err = fmt.Errorf("%w: %w", ErrTooLong, err)
	}
	if err != nil {
		return Reply{}, err
	}
	if len(body.Choices) == 0 {
		return Reply{}, fmt.Errorf("%s: the reply has no choices; give the URL of an OpenAI-compatible chat endpoint", c.http)
	}
	return Reply{Text: body.Choices[0].Message.Content, Cut: body.Choices[0].Finish == "length"}, nil
}

func tooLong(e *httpjson.StatusError) bool {
	return e.Code == http.StatusRequestEntityTooLarge || lengthRefusal.MatchString(e.Message)
}
