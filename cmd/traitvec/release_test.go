package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/agent"
	"github.com/traitvec/traitvec/cmd/internal/protocol/evaluator"
	"github.com/traitvec/traitvec/cmd/internal/track/snapshot"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/vector"
)

// samples are a folder of testdata/releases, whose README describes it, and a copy of its stored files.
type samples struct {
	*testing.T
	folder, stored, model string
}

func TestReleasesFilesGiveTheirResults(t *testing.T) {
	testdata, err := filepath.Abs("../../testdata")
	scripts, _ := filepath.Glob(filepath.Join(testdata, "releases", "*", "replay.sh"))
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no release: %v", err)
	}
	for _, script := range scripts {
		folder := filepath.Dir(script)
		for name, test := range map[string]func(samples){"commands": samples.commands, "dataset": samples.dataset, "protocol": samples.protocol} {
			t.Run(filepath.Base(folder)+"/"+name, func(t *testing.T) {
				r := samples{t, folder, t.TempDir(), filepath.Join(testdata, "models", "tiny-mpnet")}
				r.must(os.CopyFS(r.stored, os.DirFS(filepath.Join(folder, "stored"))))
				test(r)
			})
		}
	}
}

func (r samples) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r samples) path(name string) string { return filepath.Join(r.stored, name) }

func (r samples) read(path string) []byte {
	r.Helper()
	data, err := os.ReadFile(path)
	r.must(err)
	return data
}

func (r samples) commands() {
	cached := func() []string {
		files, _ := filepath.Glob(r.path("cache/*.arrow"))
		return files
	}
	before, results := cached(), r.TempDir()
	replay := exec.CommandContext(r.Context(), "sh", filepath.Join(r.folder, "replay.sh"), results)
	replay.Dir, replay.Env = r.stored, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.TempDir(), "HF_HUB_OFFLINE=1", "TRAITVEC_MODEL=" + r.model}
	out, err := replay.CombinedOutput()
	r.Logf("%s", out)
	r.must(err)
	files, err := os.ReadDir(results)
	if err != nil || len(files) == 0 {
		r.Fatalf("no results: %v", err)
	}
	for _, f := range files {
		r.compare(f.Name(), r.read(filepath.Join(results, f.Name())))
	}
	// A text that was not found would have been embedded and written.
	if after := cached(); len(before) == 0 || !reflect.DeepEqual(after, before) {
		r.Errorf("the cache held %v, and now holds %v", before, after)
	}
}

// The release's vector records what it read of the dataset.
func (r samples) dataset() {
	d, err := dataset.Load(r.Context(), r.path("dataset"), dataset.Options{})
	r.must(err)
	v, err := vector.Load(r.path("passages.json"))
	r.must(err)
	got := []any{d.Digest(), len(d.Pairs), d.Trait.Name, d.Trait.Version, d.Trait.Definition, d.Trait.Provenance, d.Trait.FalseAlarmRate}
	want := []any{v.Data.Digest, v.Data.Pairs, v.Trait.Name, v.Trait.Version, v.Trait.Definition, v.Data.Provenance, v.Flag.FalseAlarmRate}
	if !reflect.DeepEqual(got, want) {
		r.Errorf("got %v, want %v", got, want)
	}
}

// The agent's chain goes on. Its state is filed under the server's URL, which
// the command could not be given here, so this calls the packages.
func (r samples) protocol() {
	text := func(name string) string { return strings.TrimSpace(string(r.read(r.path(name)))) }
	server := startServer(r, r.path("protocol/server.db"), "--trait", r.path("passages.json"))
	client := connect(r, server.url, text("protocol/token"))
	var printed bytes.Buffer
	report := func(result protocol.Result) error { return json.NewEncoder(&printed).Encode(result) }
	results, err := client.Trajectory(r.Context(), "bob")
	r.must(err)
	for _, result := range results {
		r.must(report(result))
	}
	r.compare("trajectory.jsonl", printed.Bytes())

	state, err := agent.OpenState(r.Context(), r.path("protocol/state"), text("protocol/url"), nil)
	r.must(err)
	defer func() { r.must(state.Close()) }()
	x := agent.Executor{Client: client, State: state, Runtime: protocol.Runtime{Kind: protocol.Binary}, Warn: func(warning string) { r.Error(warning) }}
	x.Run = func(ctx context.Context, _ string, job evaluator.Job) (evaluator.Output, error) {
		e, err := local.Open(ctx, local.Options{Model: r.model, Pooling: job.Embedder.Pooling})
		r.must(err)
		return job.Run(ctx, e)
	}
	files, err := snapshot.Read(r.Context(), "", r.path("project/before"))
	r.must(err)
	printed.Reset()
	r.must(x.Sync(r.Context(), files, nil, report))
	r.compare("sync.jsonl", printed.Bytes())
}

// compare holds lines of JSON against those that the release printed.
func (r samples) compare(name string, got []byte) {
	r.Helper()
	decode := func(data []byte) (values []any) {
		for line := range bytes.Lines(data) {
			var v any
			r.must(json.Unmarshal(line, &v))
			values = append(values, v)
		}
		return values
	}
	for _, change := range jsonChanges(name, decode(r.read(filepath.Join(r.folder, "results", name))), decode(got)) {
		r.Error(change)
	}
}

// jsonChanges lists how got differs from want, other than by added fields and rounding.
func jsonChanges(at string, want, got any) (changes []string) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for key := range want {
				if _, kept := got[key]; kept {
					changes = append(changes, jsonChanges(at+"."+key, want[key], got[key])...)
				} else {
					changes = append(changes, at+"."+key+" is gone")
				}
			}
			return changes
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				changes = append(changes, jsonChanges(fmt.Sprintf("%s[%d]", at, i), want[i], got[i])...)
			}
			return changes
		}
	case float64:
		if got, ok := got.(float64); ok && math.Abs(got-want) <= 1e-6 {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, and was %v", at, got, want)}
}

func TestOnlyAddedFieldsKeepAReleasesResult(t *testing.T) {
	decode := func(text string) (v any) {
		if err := json.Unmarshal([]byte(text), &v); err != nil {
			t.Fatal(err)
		}
		return v
	}
	for got, want := range map[string]int{
		`{"a":[{"b":1.0000001,"new":1}],"c":null,"new":1}`: 0,
		`{"a":[{"b":1.001}],"c":null}`:                     1,
		`{"a":[{"b":"1"}],"c":{}}`:                         2,
		`{"a":[{"b":1},{"b":1}]}`:                          2,
	} {
		if changes := jsonChanges("", decode(`{"a":[{"b":1}],"c":null}`), decode(got)); len(changes) != want {
			t.Errorf("%s: got %q, want %d changes", got, changes, want)
		}
	}
}
