package httpjson

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

const key = "sk-test/01+23456789"

// A step is a server's response to one attempt.
type step func(*http.Request) (*http.Response, error)

func (s step) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

func answer(code int, body string, header ...string) step {
	return func(*http.Request) (*http.Response, error) {
		resp := &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		if len(header) == 2 {
			resp.Header.Set(header[0], header[1])
		}
		return resp, nil
	}
}

func hang(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func breakOff(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: 200, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}, nil
}

// post takes the steps in turn, repeating the last, and returns the second at
// which each attempt began. It uses no network.
func post(ctx context.Context, rawURL string, o Options, steps ...step) (seconds []float64, err error) {
	u, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	c, start := New(u, o), time.Now()
	c.http.Transport = step(func(r *http.Request) (*http.Response, error) {
		seconds = append(seconds, time.Since(start).Seconds())
		return steps[min(len(seconds), len(steps))-1](r)
	})
	var reply struct{ OK bool }
	if _, err = c.Post(ctx, "request", &reply); err == nil && !reply.OK {
		err = errors.New("the reply was not decoded")
	}
	return seconds, err
}

// The clock is synctest's, which starts at midnight on 1 January 2000.
func TestRetries(t *testing.T) {
	ok := answer(200, `{"ok":true}`)
	for name, c := range map[string]struct {
		steps   []step
		seconds []float64
		err     string
	}{
		"success":              {[]step{ok}, []float64{0}, ""},
		"Retry-After seconds":  {[]step{answer(429, "", "Retry-After", "90"), ok}, []float64{0, 90}, ""},
		"Retry-After date":     {[]step{answer(503, "", "Retry-After", "Sat, 01 Jan 2000 00:02:00 GMT"), ok}, []float64{0, 120}, ""},
		"Retry-After nonsense": {[]step{answer(429, "", "Retry-After", "soon"), ok}, []float64{0, 1}, ""},
		"Retry-After too long": {[]step{answer(429, "", "Retry-After", "3600")}, []float64{0}, "a wait of 1h0m0s"},
		"RateLimit":            {[]step{answer(429, "", "RateLimit", `"day";r=7;t=9000, "api";r=0;t=55`), ok}, []float64{0, 56}, ""},
		"RateLimit too long":   {[]step{answer(429, "", "RateLimit", `"day";t=3599;r=0`)}, []float64{0}, "a wait of 1h0m0s"},
		"RateLimit on a fault": {[]step{answer(500, "", "RateLimit", `"api";r=0;t=55`), ok}, []float64{0, 1}, ""},
		"no credit":            {[]step{answer(429, `{"error":{"message":"pay","code":"insufficient_quota"}}`)}, []float64{0}, "pay"},
		"server error":         {[]step{answer(500, `{"error":{"message":"no memory"}}`)}, []float64{0, 1, 3, 7, 15, 31}, "after 6 attempts: HTTP 500 Internal Server Error: no memory"},
		"final server error":   {[]step{answer(500, `{"error":"final"}`)}, []float64{0}, "Error: final"},
		"bad request":          {[]step{answer(400, `{"message":"a\u001b\nb"}`)}, []float64{0}, `Request: a\x1b\nb`},
		"redirect":             {[]step{answer(307, "", "Location", "/other")}, []float64{0}, "HTTP 307"},
		"broken reply":         {[]step{breakOff, ok}, []float64{0, 1}, ""},
		"not JSON":             {[]step{answer(200, "<html>")}, []float64{0}, "unexpected reply"},
		"one time-out":         {[]step{hang, ok}, []float64{0, 61}, ""},
		"two time-outs":        {[]step{hang}, []float64{0, 61}, "no reply in time (1m0s)"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := Options{Wait: time.Second, Timeout: time.Minute, Final: func(e *StatusError) bool { return e.Message == "final" }}
				seconds, err := post(t.Context(), "http://host", o, c.steps...)
				if !slices.Equal(seconds, c.seconds) || !strings.Contains(fmt.Sprint(err), cmp.Or(c.err, "<nil>")) {
					t.Errorf("got attempts at %v and error %v; want %v and %q", seconds, err, c.seconds, c.err)
				}
			})
		})
	}
}

func TestRetriesOutlastAQuota(t *testing.T) {
	for _, status := range []int{429, 503} {
		synctest.Test(t, func(t *testing.T) {
			var warnings []error
			seconds, err := post(t.Context(), "http://host?key="+key, Options{Warn: func(err error) { warnings = append(warnings, err) }}, answer(status, ""))
			if len(seconds) != 13 || seconds[12] != 319.75 || !strings.Contains(fmt.Sprint(err), "after 13 attempts") {
				t.Errorf("%d: attempts at %v, and error %v", status, seconds, err)
			}
			if len(warnings) != 6 || warnings[0].Error() != "host is busy or its quota is used up; trying again in 16s" {
				t.Errorf("%d: warnings %v", status, warnings)
			}
		})
	}
}

func TestCancelEndsWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if seconds, err := post(ctx, "http://host", Options{}, answer(429, "", "Retry-After", "60")); len(seconds) != 1 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got attempts at %v and error %v", seconds, err)
		}
	})
}

func TestErrorsHideKeys(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("me:" + key))
	echo := strings.Join([]string{key, url.QueryEscape(key), strings.ReplaceAll(key, "/", `\/`)}, " ")
	for rawURL, o := range map[string]Options{
		"http://host": {Key: key},
		"http://host?key=" + url.QueryEscape(key):     {},
		"http://me:" + url.QueryEscape(key) + "@host": {},
		"http://me:" + key + "@host":                  {},
		"http://me:1/" + key + "@host":                {},
		"host/" + key:                                 {},
	} {
		o.Wait = time.Nanosecond
		for i, s := range []step{
			answer(200, echo),
			answer(400, echo),
			answer(400, strings.Repeat("x", maxMessageRunes-10)+key),
			answer(401, "Incorrect key: sk-test***789"),
			func(r *http.Request) (*http.Response, error) { return nil, fmt.Errorf("%s: %v", r.URL, r.Header) },
		} {
			_, err := post(t.Context(), rawURL, o, s)
			if err == nil || strings.Contains(err.Error(), "sk-test") || strings.Contains(err.Error(), basic) {
				t.Errorf("%s, reply %d: %v", rawURL, i, err)
			}
		}
	}
}
