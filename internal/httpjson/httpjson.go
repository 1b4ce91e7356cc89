// Package httpjson posts JSON to a server, retries what may pass, and keeps
// keys out of its errors.
//
// [New] makes a [Client] for one URL, and [Client.Post] asks it.
package httpjson

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/traitvec/traitvec/internal/retry"
)

const maxReplyBytes = 64 << 20

// ErrTimeout matches the error of a request that outlasted [Options.Timeout].
var ErrTimeout = errors.New("no reply in time")

// Options configure [New]. The zero value is ready to use.
type Options struct {
	// Key, if set, is sent as a bearer token.
	Key string
	// Timeout bounds each attempt. Zero means no bound.
	Timeout time.Duration
	// Wait is the pause before the first retry. The default is [retry.First].
	Wait time.Duration
	// Final, if set, picks out refusals that are not worth a retry in spite of their status.
	Final func(*StatusError) bool
	// Warn, if set, is told of each long pause before a retry.
	Warn func(error)
}

// A StatusError is a reply whose status is not a success.
type StatusError struct {
	Code int
	// Message is the server's explanation: one short line, without keys.
	Message string
}

// Error implements error.
func (e *StatusError) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Code, http.StatusText(e.Code)))
	if e.Message == "" {
		return status
	}
	return status + ": " + e.Message
}

// A Client posts to one URL. It is safe for concurrent use.
type Client struct {
	url     url.URL
	options Options
	http    *http.Client
	secrets *strings.Replacer
}

// ParseURL parses an http or https URL. Its errors do not repeat the URL, which may hold a key.
func ParseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("not a URL of the form http://host:port/path or https://host/path")
	}
	// A password with a bare "/", "?" or "#" would pass for a host and a path.
	if strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
		return nil, errors.New(`the URL has "@" after its host; percent-encode that, and any "/", "?" or "#" in a password`)
	}
	return u, nil
}

// New returns a client for u. User information in u is sent as basic
// authentication if there is no key. Redirects are not followed, so that
// neither key nor text goes anywhere else.
func New(u *url.URL, o Options) *Client {
	if o.Key = strings.TrimSpace(o.Key); o.Wait == 0 {
		o.Wait = retry.First
	}
	client := retryablehttp.NewClient().HTTPClient
	client.Timeout = o.Timeout
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{url: *u, options: o, http: client, secrets: secrets(u, o.Key)}
}

// String returns the URL without its user information and query.
func (c *Client) String() string {
	return c.secrets.Replace((&url.URL{Scheme: c.url.Scheme, Host: c.url.Host, Path: c.url.Path}).String())
}

// Post sends request as JSON, decodes the answer into reply, and returns its header.
//
// It tries again after a broken connection, status 429 or a server error, as
// [retry.Policy] does, and once after a time-out. An error is the context's, or
// names the URL and may match [*StatusError] or [ErrTimeout].
func (c *Client) Post(ctx context.Context, request, reply any) (http.Header, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), body)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c, c.broken(err))
	}
	req.Header.Set("Content-Type", "application/json")
	if c.options.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.options.Key)
	}
	x := exchange{client: c}
	retrier := retry.Policy{Client: c.http, First: c.options.Wait, Check: x.check, Warn: c.options.Warn}
	resp, _ := retrier.Do(req) // x has the outcome, without the URL that this error repeats
	if resp != nil {
		_ = resp.Body.Close()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case x.err != nil && x.attempts > 1:
		return nil, fmt.Errorf("%s: after %d attempts: %w", c, x.attempts, x.err)
	case x.err != nil:
		return nil, fmt.Errorf("%s: %w", c, x.err)
	}
	if err := json.Unmarshal(x.body, reply); err != nil {
		return nil, fmt.Errorf("%s: unexpected reply (%s): %s", c, c.line(err.Error()), c.explanation(x.body))
	}
	return resp.Header, nil
}

// An exchange is the attempts at one request, and the outcome of the last.
type exchange struct {
	client             *Client
	attempts, timeouts int
	body               []byte
	err                error
}

// check reads a reply to its end, so that one that breaks off is retried too.
func (x *exchange) check(ctx context.Context, resp *http.Response, err error) (again bool, _ error) {
	c := x.client
	x.attempts++
	if err == nil {
		x.body, err = io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	}
	again, stop := retryablehttp.DefaultRetryPolicy(ctx, resp, err)
	switch {
	case err != nil:
		if x.err = c.broken(err); errors.Is(x.err, ErrTimeout) {
			x.timeouts++
		}
		again = again && x.timeouts < 2
	case len(x.body) > maxReplyBytes:
		x.err, again = fmt.Errorf("the reply is over %d MiB", maxReplyBytes>>20), false
	case resp.StatusCode/100 == 2:
		x.err = nil
	default:
		refusal := &StatusError{Code: resp.StatusCode}
		if refusal.Code != http.StatusUnauthorized { // which often quotes a part of the key
			refusal.Message = c.explanation(x.body)
		}
		x.err = refusal
		if excessive := retry.Excessive(resp); excessive != nil {
			x.err = fmt.Errorf("%w; %w", refusal, excessive)
		}
		unpaid := bytes.Contains(x.body, []byte(`"insufficient_quota"`)) // OpenAI's 429 that no wait mends
		again = again && !unpaid && (c.options.Final == nil || !c.options.Final(refusal))
	}
	return again, stop
}

// broken describes a failure to get a reply. It does not wrap err, which holds the whole URL.
func (c *Client) broken(err error) error {
	var network net.Error
	var operation *net.OpError
	if errors.As(err, &network) && network.Timeout() && !errors.As(err, &operation) {
		return fmt.Errorf("%w (%s)", ErrTimeout, c.options.Timeout)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return errors.New(c.line(err.Error()))
}
