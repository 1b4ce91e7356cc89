//go:build integration

package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/rogpeppe/go-internal/testscript"
)

var (
	callsTraitvec = regexp.MustCompile(`(^|[\s(]|\./|go run \./cmd/)traitvec +[a-z-]`)
	needsCorpus   = regexp.MustCompile(`traitvec reproduce|experiments/paper`)
	shellComment  = regexp.MustCompile(`(^|\s+)#.*`)
	// mustSwap matches what no script may run as it is shown: a host, a large model and the test sets.
	mustSwap = regexp.MustCompile(`\w+://[^\s:/]*|example\.com|Qwen/|unseen-`)
)

func TestManual(t *testing.T) { runManual(t, "testdata/manual", "") }

func TestManualOnTheCorpus(t *testing.T) {
	corpus, err := filepath.Abs("../../../shared/corpus/awesome-copilot")
	if _, missing := os.Stat(corpus); err != nil || missing != nil {
		t.Skip("needs ../shared")
	}
	runManual(t, "testdata/manual/corpus", corpus)
}

// runManual runs the scripts in dir, each of which must run every traitvec
// command in the code blocks of the page that it is named after: with a corpus
// the commands that need one, and without it the others. A script also has:
//
//	swap OLD NEW           replace OLD in the page's commands from here on
//	shown [STATUS] PREFIX  run, in sh, the first command not yet run that starts with PREFIX
//	serving PREFIX         start such a "traitvec serve" on a free port, and set $TRAITVEC_URL
func runManual(t *testing.T, dir, corpus string) {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]*manualPage{}
	for _, path := range manualPages(t) {
		name, p := strings.TrimSuffix(filepath.Base(path), ".md"), &manualPage{}
		_, code := readPage(t, path)
		for _, line := range code {
			line = shellComment.ReplaceAllString(strings.TrimPrefix(line, "$ "), "")
			if callsTraitvec.MatchString(line) && needsCorpus.MatchString(line) == (corpus != "") {
				p.left = append(p.left, line)
			}
		}
		if _, err := os.Stat(filepath.Join(dir, name+".txtar")); err != nil && len(p.left) > 0 {
			t.Errorf("%s shows %q, and has no script: %v", path, p.left, err)
		}
		pages[name] = p
	}
	images := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(images.Close)
	variables := []string{
		"ROOT=" + root, "CORPUS=" + corpus, "TOY=" + root + "/testdata/toy",
		"MPNET=" + root + "/testdata/models/tiny-mpnet", "QWEN=" + root + "/testdata/models/tiny-qwen3",
		"FAKE1=" + fakeModelServer(t), "FAKE2=" + fakeModelServer(t), "REGISTRY=" + images.Listener.Addr().String(),
		"HF_HOME=" + filepath.Join(home, ".cache", "huggingface"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HF_") || strings.HasPrefix(name, "SSL_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			variables = append(variables, variable)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			name := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
			p, ok := pages[name]
			if !ok {
				return fmt.Errorf("the manual has no page %s.md", name)
			}
			env.Vars = append(append(env.Vars, variables...), "HOME="+env.WorkDir, "TRAITVEC_CACHE="+filepath.Join(env.WorkDir, ".cache"))
			env.Defer(func() {
				if len(p.left) > 0 {
					t.Errorf("%s.md shows commands that its script did not run: %q", name, p.left)
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"swap": func(ts *testscript.TestScript, _ bool, args []string) {
				pages[ts.Name()].swaps = append(pages[ts.Name()].swaps, args[0], args[1])
			},
			"shown": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec("sh", "-c", pages[ts.Name()].take(ts, args[len(args)-1]))
				if len(args) == 1 {
					ts.Check(err)
				} else if err == nil || err.Error() != "exit status "+args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
			"serving": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(ts.Exec("sh", "-c", "echo "+pages[ts.Name()].take(ts, args[0])))
				flags := strings.Fields(ts.ReadFile("stdout"))[2:]
				ts.Setenv("TRAITVEC_URL", startServer(t, ts.MkAbs("traitvec.db"), flags...).url)
			},
		},
	})
}

// A manualPage holds the commands that its script has yet to run.
type manualPage struct{ left, swaps []string }

// take removes the first command that starts with prefix, and returns it with the swaps made.
func (p *manualPage) take(ts *testscript.TestScript, prefix string) string {
	i := slices.IndexFunc(p.left, func(command string) bool { return strings.HasPrefix(command, prefix) })
	if i < 0 {
		ts.Fatalf("none of the page's remaining commands starts so: %q", p.left)
	}
	command := strings.NewReplacer(p.swaps...).Replace(p.left[i])
	p.left = slices.Delete(p.left, i, i+1)
	ts.Logf("$ %s", command)
	for _, found := range mustSwap.FindAllString(command, -1) {
		if found != "http://127.0.0.1" {
			ts.Fatalf("%s needs a swap", found)
		}
	}
	return command
}

// fakeModelServer returns the URL of an OpenAI-compatible server. Its chat model
// always says "up", and its embeddings are noise that is seeded by the text.
func fakeModelServer(t *testing.T) string {
	t.Helper()
	const width = 64 // tiny-qwen3's
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"choices":[{"message":{"content":"up"},"finish_reason":"stop"}]}`))
	})
	mux.HandleFunc("POST /v1/embeddings", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		var data []any
		for i, text := range request.Input {
			random, embedding := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(text)))), make([]float64, width)
			for j := range embedding {
				embedding[j] = random.NormFloat64()
			}
			data = append(data, map[string]any{"index": i, "embedding": embedding})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}
