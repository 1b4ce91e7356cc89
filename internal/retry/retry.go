// Package retry decides how often a failed HTTP request is made again, and after what pause.
package retry

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// First is the usual pause before a first retry. With it, a fault gets 8 s
	// to pass, and a busy server 320 s, which outlasts a five-minute quota.
	First = 250 * time.Millisecond

	faultRetries = 5
	busyRetries  = 12
	doublings    = 8
	longest      = 5 * time.Minute  // of the pauses that a server may ask for
	notable      = 10 * time.Second // a pause that the user is told of
)

// A Policy makes requests again, with pauses that double unless the server names a longer one.
type Policy struct {
	Client *http.Client
	// First is the pause before the first retry.
	First time.Duration
	// Check says whether an outcome may pass with time.
	Check retryablehttp.CheckRetry
	// Warn, if set, is told of each long pause.
	Warn func(error)
}

// Do returns the outcome of the last attempt, whatever its status.
func (p Policy) Do(req *retryablehttp.Request) (*http.Response, error) {
	var faults, busy int
	var pause time.Duration
	client := retryablehttp.Client{
		HTTPClient:   p.Client,
		RetryMax:     faultRetries + busyRetries,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return pause },
		CheckRetry: func(ctx context.Context, resp *http.Response, err error) (bool, error) {
			again, stop := p.Check(ctx, resp, err)
			count, most := &faults, faultRetries
			if resp != nil && (resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusServiceUnavailable) {
				count, most = &busy, busyRetries
			}
			if !again || *count == most || Excessive(resp) != nil {
				return false, stop
			}
			pause = max(p.First<<min(*count, doublings), asked(resp))
			if *count++; pause >= notable && p.Warn != nil {
				p.Warn(fmt.Errorf("%s is busy or its quota is used up; trying again in %s", req.URL.Host, pause.Round(time.Second)))
			}
			return true, stop
		},
	}
	return client.Do(req)
}

// Excessive returns an error if a reply asks for a longer pause than [Policy.Do] makes.
func Excessive(resp *http.Response) error {
	if wait := asked(resp); wait > longest {
		return fmt.Errorf("it asks for a wait of %s", wait.Round(time.Second))
	}
	return nil
}

// Each quota in a RateLimit header gives what remains, and the seconds until there is more: "api";r=0;t=55.
var (
	usedUp  = regexp.MustCompile(`;\s*r=0\s*(;|$)`)
	renewal = regexp.MustCompile(`;\s*t=(\d{1,9})`)
)

// asked returns the pause that a reply names in Retry-After, or else in RateLimit. The reply may be nil.
func asked(resp *http.Response) time.Duration {
	wait := retryablehttp.DefaultBackoff(0, 0, 0, resp)
	if wait > 0 || resp == nil || resp.StatusCode != http.StatusTooManyRequests {
		return wait
	}
	for quota := range strings.SplitSeq(strings.Join(resp.Header.Values("RateLimit"), ","), ",") {
		if found := renewal.FindStringSubmatch(quota); found != nil && usedUp.MatchString(quota) {
			seconds, _ := strconv.Atoi(found[1])                   // nine digits fit
			wait = max(wait, time.Duration(seconds+1)*time.Second) // they may be rounded down
		}
	}
	return wait
}
