package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/traitvec/traitvec/internal/retry"
)

const (
	defaultEndpoint = "https://huggingface.co"
	defaultBranch   = "main"
	maxRedirects    = 10
	retries         = 3 // of a transfer that breaks off and gets no further
)

// ErrOffline matches the error for a file of which the cache knows nothing, when the hub may not be asked.
var ErrOffline = errors.New("it is not in the cache and HF_HUB_OFFLINE is set; unset that to download it")

// Tests shorten these.
var (
	retryWait    = retry.First
	stallTimeout = 60 * time.Second
)

// A remote is one model on the hub, or on a mirror of it.
type remote struct {
	endpoint, name, token string
	offline               bool
	client                retry.Policy
}

// metadata is what the hub says of a file.
type metadata struct {
	url    *url.URL
	commit string
	digest string // SHA-256 of a large file, Git blob id of a small one
	size   int64
}

// A refusal is an HTTP status that is not a success.
type refusal struct {
	status int
	code   string // X-Error-Code
	commit string
	wait   error // set if it asks for too long a pause
}

func (e *refusal) Error() string {
	s := fmt.Sprintf("the hub answered %d %s", e.status, http.StatusText(e.status))
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		s += " (a private or gated model needs a valid HF_TOKEN)"
	}
	if e.wait != nil {
		s += "; " + e.wait.Error()
	}
	if e.status == http.StatusTooManyRequests {
		s += "; try again later, or set HF_TOKEN for a higher quota"
	}
	return s
}

// refused returns err if it is a lasting refusal, and nil otherwise.
func refused(err error) *refusal {
	if e, ok := errors.AsType[*refusal](err); ok && e.status < 500 && e.status != http.StatusTooManyRequests {
		return e
	}
	return nil
}

func newRemote(name string, warn func(error)) *remote {
	c := retryablehttp.NewClient().HTTPClient
	c.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if t, ok := c.Transport.(*http.Transport); ok {
		t.ResponseHeaderTimeout = stallTimeout
	}
	return &remote{
		endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), defaultEndpoint),
		name:     name,
		token:    strings.TrimSpace(os.Getenv("HF_TOKEN")),
		offline:  slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE"))),
		client:   retry.Policy{Client: c, First: retryWait, Check: retryablehttp.DefaultRetryPolicy, Warn: warn},
	}
}

// resolve returns the commit that revision names.
func (r *remote) resolve(ctx context.Context, revision string) (string, error) {
	m, err := r.head(ctx, revision, probeFile)
	if sha1Pattern.MatchString(revision) {
		if refused(err) != nil {
			m, err = r.head(ctx, defaultBranch, probeFile)
		}
		if err == nil && m.commit != revision {
			return "", fmt.Errorf("its download failed: %w", wrongCommit(revision, m.commit))
		}
	}
	if refused(err) != nil {
		return "", fmt.Errorf("the hub has no such model with a %s at revision %s; check the spelling (owner/model): %w", probeFile, revision, err)
	}
	if err != nil {
		return "", fmt.Errorf("its download failed: %w", err)
	}
	return m.commit, nil
}

// lookUp describes a file at a commit. A mirror may serve only main, which
// will do if it is that commit. The error is fs.ErrNotExist only when it is
// certain that the commit lacks the file.
func (r *remote) lookUp(ctx context.Context, commit, file string) (metadata, error) {
	var err error
	for _, revision := range []string{commit, defaultBranch} {
		var m metadata
		if m, err = r.head(ctx, revision, file); err == nil {
			if m.commit != commit {
				return metadata{}, wrongCommit(commit, m.commit)
			}
			return m, nil
		}
		e := refused(err)
		if e == nil {
			break
		}
		if e.status != http.StatusNotFound {
			continue
		}
		if e.code == "EntryNotFound" && e.commit == commit {
			return metadata{}, fs.ErrNotExist
		}
		// A bare 404 may be about the revision: see whether that serves another file.
		probe, probeErr := r.head(ctx, revision, probeFile)
		switch {
		case probeErr == nil && probe.commit == commit:
			return metadata{}, fs.ErrNotExist
		case probeErr == nil:
			return metadata{}, wrongCommit(commit, probe.commit)
		case refused(probeErr) == nil:
			return metadata{}, probeErr
		}
	}
	return metadata{}, err
}

func wrongCommit(want, got string) error {
	return fmt.Errorf("the hub does not serve revision %s, only %s; check the revision, or set HF_ENDPOINT to a hub that has it", want, got)
}

// head asks about a file at a revision.
func (r *remote) head(ctx context.Context, revision, file string) (metadata, error) {
	if r.offline {
		return metadata{}, ErrOffline
	}
	base, err := url.Parse(r.endpoint)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return metadata{}, errors.New("HF_ENDPOINT is not an http or https URL")
	}
	m := metadata{url: base.JoinPath(r.name, "resolve", url.PathEscape(revision), (&url.URL{Path: file}).EscapedPath())}
	resp, err := r.send(ctx, http.MethodHead, m.url, 0)
	if err != nil {
		return metadata{}, err
	}
	_ = resp.Body.Close()
	h := resp.Header
	m.commit = h.Get("X-Repo-Commit")
	m.digest = strings.Trim(strings.TrimPrefix(cmp.Or(h.Get("X-Linked-Etag"), h.Get("Etag")), "W/"), `"`)
	if m.size, err = strconv.ParseInt(h.Get("X-Linked-Size"), 10, 64); err != nil {
		m.size = resp.ContentLength
	}
	if !sha1Pattern.MatchString(m.commit) || m.size < 0 || !sha1Pattern.MatchString(m.digest) && !sha256Pattern.MatchString(m.digest) {
		return metadata{}, fmt.Errorf("%s did not give the file's commit, size and digest as a hub does; check HF_ENDPOINT and any proxy", base.Host)
	}
	return m, nil
}

// send makes a request for the bytes from offset on, and follows redirects
// itself, so that the token goes only to the scheme, host and port of origin.
// A HEAD stops at the redirect to a large file's storage, which describes the file.
func (r *remote) send(ctx context.Context, method string, origin *url.URL, offset int64) (*http.Response, error) {
	at, commit := origin, ""
	for range maxRedirects {
		req, err := retryablehttp.NewRequestWithContext(ctx, method, at.String(), nil)
		if err != nil {
			return nil, unreachable(ctx, at, err)
		}
		req.Header.Set("User-Agent", "traitvec")
		req.Header.Set("Accept-Encoding", "identity")
		if offset > 0 {
			req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		}
		if r.token != "" && at.Scheme == origin.Scheme && at.Host == origin.Host {
			req.Header.Set("Authorization", "Bearer "+r.token)
		}
		resp, err := r.client.Do(req)
		if err != nil {
			return nil, unreachable(ctx, at, err)
		}
		commit = cmp.Or(commit, resp.Header.Get("X-Repo-Commit"))
		resp.Header.Set("X-Repo-Commit", commit)
		described := method == http.MethodHead && resp.Header.Get("X-Linked-Etag") != "" && resp.Header.Get("X-Linked-Size") != ""
		if resp.StatusCode < 300 || resp.StatusCode < 400 && described {
			return resp, nil
		}
		_ = resp.Body.Close()
		if at, err = resp.Location(); err != nil || resp.StatusCode >= 400 {
			return nil, &refusal{resp.StatusCode, resp.Header.Get("X-Error-Code"), commit, retry.Excessive(resp)}
		}
	}
	return nil, fmt.Errorf("%s redirected %d times", origin.Host, maxRedirects)
}

// unreachable reports a failed request without its URL, which may be signed.
func unreachable(ctx context.Context, at *url.URL, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot reach %s: %w; check the network, or give a folder that holds the model", at.Host, err)
}
