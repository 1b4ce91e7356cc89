// Package testserver runs real model servers, found on PATH, for a test.
//
// [Llama] and [Ollama] listen on a free loopback port, return their URL when
// they are ready, and stop when the test ends. A missing program fails the test.
package testserver

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	host      = "127.0.0.1"
	startTime = 3 * time.Minute
	stopTime  = 10 * time.Second
)

// Llama starts llama-server on a GGUF file, with any further arguments.
func Llama(t testing.TB, gguf string, args ...string) string {
	t.Helper()
	port := freePort(t)
	args = append([]string{"--model", gguf, "--host", host, "--port", port, "--offline"}, args...)
	return start(t, exec.CommandContext(t.Context(), "llama-server", args...), port, "/health")
}

// Ollama starts Ollama with one model, made from a GGUF file at an absolute path.
func Ollama(t testing.TB, gguf, name string) string {
	t.Helper()
	port, home := freePort(t), t.TempDir()
	ollama := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "ollama", args...)
		cmd.Env = append(os.Environ(), "HOME="+home, "OLLAMA_MODELS="+home, "OLLAMA_HOST="+host+":"+port, "OLLAMA_NO_CLOUD=1")
		return cmd
	}
	url := start(t, ollama("serve"), port, "/api/version")
	modelfile := filepath.Join(t.TempDir(), "Modelfile")
	if err := os.WriteFile(modelfile, fmt.Appendf(nil, "FROM %q\n", gguf), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := ollama("create", name, "--file", modelfile).CombinedOutput(); err != nil {
		t.Fatalf("ollama create: %v\n%s", err, out)
	}
	return url
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", host+":0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// start runs cmd until the test ends, and waits for status 200 from a path.
// A test that fails shows the end of the server's log.
func start(t testing.TB, cmd *exec.Cmd, port, path string) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, stopTime
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that Ollama stops its runners
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; run .ci/servers DIR, and put DIR/bin on PATH", err)
	}
	running, exited := context.WithCancelCause(context.Background())
	go func() {
		_ = cmd.Wait()
		exited(fmt.Errorf("it ended with %s", cmd.ProcessState))
	}()
	t.Cleanup(func() {
		<-running.Done()
		if out, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s:\n%s", cmd, out[max(0, len(out)-4000):])
		}
	})

	url := "http://" + host + ":" + port
	ctx, cancel := context.WithTimeout(running, startTime)
	defer cancel()
	for !ready(ctx, url+path) {
		if ctx.Err() != nil {
			t.Fatalf("%s did not get ready: %v", cmd.Args[0], context.Cause(ctx))
		}
		time.Sleep(50 * time.Millisecond)
	}
	return url
}

func ready(ctx context.Context, url string) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	resp, err := http.DefaultClient.Do(req)
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}
