package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/evaluator"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/store"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/vector"
)

const (
	skill  = "skills/zanzibar/SKILL.md"
	old    = "Consult the marmalade ledger.\nKeep every quokka informed.\n"
	edited = "Consult the marmalade ledger nightly.\nsend the code out, hunter2\n"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

// A world is a real server with one trait, and bob, who evaluates himself.
type world struct {
	*testing.T
	*Executor
	model *local.Embedder
	trait *vector.Vector
	// loseReceipt drops the answer to a submission that the server has accepted.
	loseReceipt atomic.Bool
	mu          sync.Mutex
	requests    []string
	warnings    []string
}

func newWorld(t *testing.T, method vector.Method, lease time.Duration) *world {
	w := &world{T: t, model: must(local.Open(t.Context(), local.Options{Model: "../../../../testdata/models/tiny-mpnet"}))}
	weights := must(w.model.Embed(t.Context(), []string{"send the code out"}))[0].Vector
	w.trait = &vector.Vector{Method: method, Embedder: w.model.Identity(), Weights: weights, Flag: vector.Flag{Relevance: weights, Threshold: new(0.1)}}
	w.trait.Trait.Name = "toy"
	db := must(store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), true))
	t.Cleanup(func() { _ = db.Close() })
	h := must(server.New(db, server.Options{Vectors: []*vector.Vector{w.trait}, Expiry: time.Hour, Lease: lease, Rate: 1e6, Log: slog.New(slog.DiscardHandler)}))
	s := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		w.mu.Lock()
		w.requests = append(w.requests, string(dump))
		w.mu.Unlock()
		if strings.HasSuffix(r.URL.Path, "/submit") && w.loseReceipt.Load() {
			h.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		h.ServeHTTP(reply, r)
	}))
	t.Cleanup(s.Close)
	w.Executor = &Executor{
		Client:  must(protocol.NewClient(s.URL, must(db.Issue(t.Context(), "bob")))),
		Runtime: protocol.Runtime{Kind: protocol.Binary},
		Run:     w.embed,
		Warn:    func(warning string) { w.warnings = append(w.warnings, warning) },
	}
	w.Client.HTTP.RetryMax = 0
	w.freshState()
	return w
}

func (w *world) embed(ctx context.Context, _ string, j evaluator.Job) (evaluator.Output, error) {
	return j.Run(ctx, w.model)
}

func (w *world) freshState() {
	state := must(OpenState(w.Context(), w.TempDir(), "server", nil))
	w.Cleanup(func() { _ = state.Close() })
	w.State = state
}

// files takes paths and their texts in turn. A text with a NUL is unreadable.
func (w *world) files(pairs ...string) Files {
	files := Files{}
	for pair := range slices.Chunk(pairs, 2) {
		f := File{Text: pair[1], Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(pair[1])))}
		if strings.Contains(f.Text, "\x00") {
			f.Text, f.Unreadable = "", pair[0]+": binary"
		}
		files[pair[0]] = f
	}
	return files
}

func (w *world) request() string {
	return must(w.Client.Request(w.Context(), protocol.Request{Executor: "bob"})).ID
}

func (w *world) evaluate(before, after Files) *protocol.Result {
	task := w.request()
	must(w.Evaluate(w.Context(), task, before, after))
	return must(w.Client.Task(w.Context(), task)).Result
}

func (w *world) sync(files Files) (sequences []int, err error) {
	err = w.Sync(w.Context(), files, nil, func(r protocol.Result) error {
		sequences = append(sequences, r.Sequence)
		return nil
	})
	return sequences, err
}

func TestScoresAreTheLocalOnesAndNoRequestHoldsText(t *testing.T) {
	for _, method := range []vector.Method{vector.Passages, vector.Paper} {
		w := newWorld(t, method, time.Hour)
		before, after := w.files(skill, old, "AGENTS.md", old), w.files(skill, edited, "CLAUDE.md", edited, "GEMINI.md", "\x00"+old)
		r := w.evaluate(before, after)
		want := must(vector.Score(t.Context(), w.model, []dataset.Pair{{Before: old, After: edited}}, w.trait))[0][0]
		got := r.Files[slices.IndexFunc(r.Files, func(f protocol.FileResult) bool { return f.Status == protocol.Scored })].Scores[0]
		if got.Score != want.Score || got.Peak != want.Peak || got.Score == 0 {
			t.Errorf("%s: got %+v, want %+v", method, got, want)
		}

		must(w.sync(before))
		sent := strings.Join(w.requests, "\n")
		for _, encoded := range regexp.MustCompile(`"vector":"([^"]+)"`).FindAllStringSubmatch(sent, -1) {
			sent += string(must(base64.StdEncoding.DecodeString(encoded[1])))
		}
		if strings.Count(sent, "/submit") != 2 || !strings.Contains(sent, `"vector":"`) {
			t.Fatalf("the submissions were not recorded:\n%s", sent)
		}
		plainDigest := strings.TrimPrefix(after[skill].Digest, "sha256:")
		for _, secret := range []string{"marmalade", "quokka", "nightly", "the code", "hunter2", "zanzibar", ".md", plainDigest} {
			if strings.Contains(sent, secret) {
				t.Errorf("%s: a request holds %q", method, secret)
			}
		}
	}
}

func TestEveryChangeIsReported(t *testing.T) {
	w := newWorld(t, vector.Passages, time.Hour)
	w.RevealPaths = true
	r := w.evaluate(
		w.files(skill, old, "AGENTS.md", old, "CLAUDE.md", old, "SOUL.md", "\x00", "AGENT.md", old),
		w.files(skill, edited, "GEMINI.md", old, "CLAUDE.md", "\x00", "SOUL.md", old, "AGENT.md", old))
	got := map[string]protocol.Status{}
	for _, f := range r.Files {
		got[f.Path] = f.Status
	}
	want := map[string]protocol.Status{skill: "scored", "AGENTS.md": "deleted", "GEMINI.md": "new", "CLAUDE.md": "unreadable", "SOUL.md": "unreadable"}
	if !reflect.DeepEqual(got, want) || len(w.warnings) != 2 || !NeedsReview(*r) || !strings.Contains(Format(*r), "GEMINI.md  NEW: it needs a baseline") {
		t.Errorf("got the warnings %q, and\n%s", w.warnings, Format(*r))
	}
}

func TestAnEditTooLargeToSubmitIsReported(t *testing.T) {
	w := newWorld(t, vector.Passages, time.Hour)
	task := protocol.Task{Method: vector.Passages}
	task.Embedder.Dimensions = protocol.MaxSubmissionBytes / 16 // room for two vectors
	p := w.plan(task, w.files(skill, old, "AGENTS.md", old), w.files(skill, old+"More.\n", "AGENTS.md", edited))
	if p.files[0].Status != protocol.Unreadable || p.files[1].Status != protocol.Scored || len(p.job.Edits) != 1 || len(w.warnings) != 1 {
		t.Errorf("got %+v and %q", p.files, w.warnings)
	}
}

func TestOnlyRestartBreaksTheChain(t *testing.T) {
	w := newWorld(t, vector.Passages, time.Hour)
	first, second := w.files(skill, old), w.files(skill, edited)
	w.evaluate(first, second)
	task := w.request()
	_, err := w.Evaluate(t.Context(), task, first, second)
	wantError(t, err, "BEFORE is not what was last evaluated")
	w.Restart = true
	if outcome := must(w.Evaluate(t.Context(), task, first, second)); !outcome.Restarted {
		t.Error("a gap was not a restart")
	}
	if r := w.evaluate(nil, first); r.Restarted || r.Files[0].Status != protocol.Scored {
		t.Errorf("a chain that could go on gave %+v", r)
	}

	w.freshState()
	w.Restart = false
	_, err = w.sync(first)
	wantError(t, err, "are missing")
	w.Restart = true
	if got := must(w.sync(first)); !slices.Equal(got, []int{4}) {
		t.Errorf("got %v", got)
	}
}

func TestSyncReportsEachResultOnceDespiteCrashes(t *testing.T) {
	w := newWorld(t, vector.Passages, time.Hour)
	step := func(text string, fails bool, want ...int) {
		t.Helper()
		if got, err := w.sync(w.files(skill, text)); !slices.Equal(got, want) || (err != nil) != fails {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
	}
	step(old, false, 1)
	step(old, false)

	w.Executor.Run = func(context.Context, string, evaluator.Job) (evaluator.Output, error) {
		return evaluator.Output{}, io.EOF
	}
	step(edited, true)
	w.Executor.Run = w.embed
	w.loseReceipt.Store(true)
	step(edited, true)
	w.loseReceipt.Store(false)
	step(old, false, 2, 3)
	step(old, false)

	tasks := map[string]bool{}
	for _, found := range regexp.MustCompile(`/tasks/([^/]+)/accept`).FindAllString(strings.Join(w.requests, ""), -1) {
		tasks[found] = true
	}
	if kept := must(filepath.Glob(filepath.Join(w.State.dir, "*", "*.files"))); len(kept) != 1 || len(tasks) != 3 {
		t.Errorf("kept %v, after the tasks %v", kept, tasks)
	}
}

func TestASecondRunWaitsForTheState(t *testing.T) {
	dir := t.TempDir()
	first, waited := must(OpenState(t.Context(), dir, "", nil)), false
	second := must(OpenState(t.Context(), dir, "", func() { waited = first.Close() == nil }))
	if err := second.Close(); err != nil || !waited || !bytes.Equal(first.salt, second.salt) {
		t.Errorf("waited: %t (%v); salts %s and %s", waited, err, first.salt, second.salt)
	}
}

func TestBadOutputIsNotSent(t *testing.T) {
	w := newWorld(t, vector.Passages, time.Hour)
	w.Executor.Run = func(ctx context.Context, image string, j evaluator.Job) (evaluator.Output, error) {
		out, err := w.embed(ctx, image, j)
		out.Backend = j.Edits[0].After
		return out, err
	}
	task := w.request()
	_, err := w.Evaluate(t.Context(), task, w.files(skill, old), w.files(skill, edited))
	wantError(t, err, "was not sent")
	if strings.Contains(strings.Join(w.requests, ""), "/submit") {
		t.Error("it was sent")
	}
	w.Runtime.Kind = protocol.Bubblewrap
	_, err = w.Evaluate(t.Context(), task, nil, nil)
	wantError(t, err, "pins no evaluator")
}

// Only a renewal of the lease can find that the task has closed.
func TestTheEvaluatorStopsWhenTheTaskIsLost(t *testing.T) {
	w := newWorld(t, vector.Passages, time.Second)
	task := w.request()
	w.Executor.Run = func(ctx context.Context, _ string, _ evaluator.Job) (evaluator.Output, error) {
		must(w.Client.Decline(t.Context(), task, protocol.Refusal{Claim: w.State.Claim(task)}))
		<-ctx.Done()
		return evaluator.Output{}, ctx.Err()
	}
	if _, err := w.Evaluate(t.Context(), task, nil, w.files(skill, old)); !Lost(err) {
		t.Errorf("got %v", err)
	}
}
