package hub

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// sendStart promises the whole weights and sends their first 4,000 bytes.
func sendStart(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "10000")
	_, _ = io.WriteString(w, files[weights][:4000])
	_ = http.NewResponseController(w).Flush()
}

func TestBrokenTransferResumes(t *testing.T) {
	for _, stalls := range []bool{false, true} {
		f := (&fake{storage: func(n int, w http.ResponseWriter, r *http.Request) bool {
			if n > 1 {
				return false
			}
			if sendStart(w); stalls {
				<-r.Context().Done()
			}
			return true
		}}).start(t)
		var last [2]int64
		r := open(t, model, Options{Progress: func(_ string, done, total int64) { last = [2]int64{done, total} }})
		set(t, &stallTimeout, 300*time.Millisecond)
		fetch(t, r, weights)
		if _, ranges := f.seen(); !slices.Contains(ranges, "bytes=4000-") || last != [2]int64{10000, 10000} {
			t.Errorf("ranges %q, last progress %v", ranges, last)
		}
	}
}

func TestCancelledDownloadResumes(t *testing.T) {
	f := (&fake{storage: func(n int, w http.ResponseWriter, r *http.Request) bool {
		if n == 1 {
			sendStart(w)
			<-r.Context().Done()
		}
		return n == 1
	}}).start(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := open(t, model, Options{Progress: func(_ string, done, _ int64) {
		if done == 4000 {
			cancel()
		}
	}})
	if _, err := r.Fetch(ctx, weights); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	fetch(t, r, weights)
	if _, ranges := f.seen(); !slices.Equal(ranges, []string{"", "bytes=4000-"}) {
		t.Errorf("ranges %q", ranges)
	}
}

func TestLeftoversAreRepaired(t *testing.T) {
	for _, partial := range []string{"garbage", files[weights], files[weights] + "more"} {
		f := new(fake).start(t)
		blob := f.path("blobs", sum(files[weights]))
		must(t, writeFile(blob+".incomplete", partial))
		r := open(t, model, Options{})
		fetch(t, r, weights)
		must(t, os.RemoveAll(blob))
		fetch(t, r, weights)
	}
}

func TestServerIgnoresRange(t *testing.T) {
	f := (&fake{storage: func(_ int, w http.ResponseWriter, _ *http.Request) bool {
		_, _ = io.WriteString(w, files[weights])
		return true
	}}).start(t)
	must(t, writeFile(f.path("blobs", sum(files[weights])+".incomplete"), "0123"))
	fetch(t, open(t, model, Options{}), weights)
	if _, ranges := f.seen(); len(ranges) != 1 {
		t.Errorf("ranges %q", ranges)
	}
}

func TestFailedDownloadInstallsNothing(t *testing.T) {
	for want, answer := range map[string]func(http.ResponseWriter){
		"published digest": func(w http.ResponseWriter) { _, _ = io.WriteString(w, strings.Repeat("x", 10000)) },
		"broke off":        sendStart,
		"502 Bad Gateway":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		"404 Not Found":    func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"cannot reach":     func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		f := (&fake{storage: func(_ int, w http.ResponseWriter, _ *http.Request) bool {
			answer(w)
			return true
		}}).start(t)
		_, err := open(t, model, Options{}).Fetch(t.Context(), weights)
		wantError(t, err, want)
		if errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s passes for an absent file", want)
		}
		for _, path := range []string{f.path("snapshots", commit, weights), f.path("blobs", sum(files[weights]))} {
			if _, err := os.Lstat(path); err == nil {
				t.Errorf("%s: %s exists", want, path)
			}
		}
	}
}

func TestUnwritableCache(t *testing.T) {
	f := new(fake).start(t)
	must(t, writeFile(f.path("blobs"), "a file in the way"))
	_, err := open(t, model, Options{}).Fetch(t.Context(), weights)
	wantError(t, err, "HF_HUB_CACHE")
}

func TestRivalsDownloadOnce(t *testing.T) {
	f := new(fake).start(t)
	var wg sync.WaitGroup
	for range 4 {
		r := open(t, model, Options{})
		wg.Go(func() { fetch(t, r, weights) })
	}
	wg.Wait()
	if _, ranges := f.seen(); len(ranges) != 1 {
		t.Errorf("%d downloads", len(ranges))
	}
}
