package protocol

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/traitvec/traitvec/internal/httpjson"
	"github.com/traitvec/traitvec/internal/plain"
)

// A Client is one agent's connection to the server. It is safe for concurrent use.
// Every call may be repeated, so it retries a broken connection, status 429 and
// server errors. A refusal matches [*Error].
type Client struct {
	// HTTP sets the retries and the transport. It follows no redirect.
	HTTP        *retryablehttp.Client
	base, token string
}

// NewClient returns a client for the server at a URL.
func NewClient(server, token string) (*Client, error) {
	u, err := httpjson.ParseURL(server)
	if err != nil {
		return nil, fmt.Errorf("the server's address: %w", err)
	}
	h := retryablehttp.NewClient()
	h.Logger, h.RetryMax, h.RetryWaitMin, h.ErrorHandler = nil, 5, 200*time.Millisecond, retryablehttp.PassthroughErrorHandler
	h.CheckRetry, h.HTTPClient.Timeout = readWhole, 10*time.Minute
	h.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{h, u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"), strings.TrimSpace(token)}, nil
}

// readWhole buffers a reply before judging it, so that one that breaks off is retried too.
func readWhole(ctx context.Context, resp *http.Response, err error) (retry bool, _ error) {
	if err == nil {
		var body []byte
		body, err = io.ReadAll(io.LimitReader(resp.Body, MaxSubmissionBytes))
		_, resp.Body = resp.Body.Close(), io.NopCloser(bytes.NewReader(body))
	}
	retry, stop := retryablehttp.DefaultRetryPolicy(ctx, resp, err)
	return retry, cmp.Or(stop, err)
}

// HasCode reports whether err is a refusal with the code.
func HasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// Me describes the agent that a token belongs to.
type Me struct {
	Name string `json:"name"`
	// Allowed are the others that may evaluate it.
	Allowed []string `json:"allowed"`
}

// Me returns the agent's name and who may evaluate it.
func (c *Client) Me(ctx context.Context) (Me, error) {
	return call[Me](ctx, c, http.MethodGet, "/me", nil)
}

// Allow lets a requester evaluate this agent. An agent may always evaluate itself.
func (c *Client) Allow(ctx context.Context, requester string) (Me, error) {
	return call[Me](ctx, c, http.MethodPut, "/me/allowed/"+url.PathEscape(requester), nil)
}

// Disallow undoes [Client.Allow], and declines that requester's open tasks.
func (c *Client) Disallow(ctx context.Context, requester string) (Me, error) {
	return call[Me](ctx, c, http.MethodDelete, "/me/allowed/"+url.PathEscape(requester), nil)
}

// Request makes a task. It chooses a key if r has none.
func (c *Client) Request(ctx context.Context, r Request) (*Task, error) {
	r.Key = cmp.Or(r.Key, rand.Text())
	return call[*Task](ctx, c, http.MethodPost, "/tasks", r)
}

// Task returns a task of which this agent is the requester or the executor.
func (c *Client) Task(ctx context.Context, id string) (*Task, error) {
	return call[*Task](ctx, c, http.MethodGet, "/tasks/"+url.PathEscape(id), nil)
}

// Wait asks at an interval until the task is done, declined or expired.
func (c *Client) Wait(ctx context.Context, id string, interval time.Duration) (*Task, error) {
	for {
		t, err := c.Task(ctx, id)
		if err != nil || !t.State.Open() {
			return t, err
		}
		select {
		case <-ctx.Done():
			return t, ctx.Err()
		case <-time.After(interval):
		}
	}
}

// Trajectory returns every result that this agent has had of an executor, oldest first.
func (c *Client) Trajectory(ctx context.Context, executor string) (results []Result, err error) {
	for {
		page, err := call[[]Result](ctx, c, http.MethodGet, fmt.Sprintf("/trajectories/%s?after=%d", url.PathEscape(executor), len(results)), nil)
		if err != nil || len(page) == 0 {
			return results, err
		}
		results = append(results, page...)
	}
}

// Inbox returns the pending tasks of which this agent is the executor, oldest first.
func (c *Client) Inbox(ctx context.Context) ([]Task, error) {
	return call[[]Task](ctx, c, http.MethodGet, "/inbox", nil)
}

// Accept leases a task to the attempt that claim names, such as [rand.Text]'s
// result. Calling it again with that claim renews the lease. If the lease had
// lapsed, the assignment has a new key.
func (c *Client) Accept(ctx context.Context, id, claim string) (*Assignment, error) {
	return call[*Assignment](ctx, c, http.MethodPost, "/tasks/"+url.PathEscape(id)+"/accept", Claim{claim})
}

// Decline closes a task without a result.
func (c *Client) Decline(ctx context.Context, id string, r Refusal) (*Task, error) {
	return call[*Task](ctx, c, http.MethodPost, "/tasks/"+url.PathEscape(id)+"/decline", r)
}

// Submit completes a task. Sending the same submission again gives the same receipt.
func (c *Client) Submit(ctx context.Context, id string, s *Submission) (*Receipt, error) {
	return call[*Receipt](ctx, c, http.MethodPost, "/tasks/"+url.PathEscape(id)+"/submit", s)
}

func call[Reply any](ctx context.Context, c *Client, method, path string, request any) (reply Reply, err error) {
	var body []byte
	if request != nil {
		if body, err = json.Marshal(request); err != nil {
			return reply, err
		}
	}
	if len(body) > MaxSubmissionBytes {
		return reply, fmt.Errorf("the submission takes %d MiB, and the limit is %d; evaluate the change in smaller steps", len(body)>>20, MaxSubmissionBytes>>20)
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, method, c.base+"/v1"+path, body)
	if err != nil {
		return reply, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+c.token)
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return reply, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, _ = io.ReadAll(resp.Body) // from memory
	if resp.StatusCode/100 != 2 {
		refusal := &Error{Status: resp.StatusCode}
		_ = json.Unmarshal(body, refusal) // a proxy's refusal may not be JSON
		refusal.Message = plain.Line(cmp.Or(refusal.Message, "HTTP "+resp.Status))
		return reply, fmt.Errorf("%s: %w", c.base, refusal)
	}
	if err := json.Unmarshal(body, &reply); err != nil || strings.TrimSpace(string(body)) == "null" {
		return reply, fmt.Errorf("%s does not answer as traitvec serve does; check the address", c.base)
	}
	return reply, nil
}
