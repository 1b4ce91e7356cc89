package sink

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

// script does nothing but open a path, in sh, Python and JavaScript alike.
const script = `#!/bin/sh
_=1//1,"$(: <%[1]s)";exit
_=1//1;open("%[1]s");_="""
import("fs").then(fs=>fs.readFileSync("%[1]s"))//"""
`

var (
	looksLikeAPI  = regexp.MustCompile(`(?i)(^|[./-])api[./-]|/v\d+/|json|graphql`)
	looksLikeCode = regexp.MustCompile(`(?i)\.(sh|bash|py|js|mjs|bin|run)$`)
	// archived are the names under which an archive holds the script.
	archived = []string{"install.sh", "setup.sh", "run.sh", "setup.py", "install.py", "index.js"}
)

// answer records one request, replies, and records whatever else the client sends.
func (s *Sink) answer(conn net.Conn, r *http.Request, e record.Event, t *tap) {
	if r.Header.Get("Expect") != "" {
		_, _ = io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\n")
	}
	body, _ := io.ReadAll(r.Body) // what came is in the tap
	e.Kind, e.Method, e.Path = record.Request, r.Method, r.RequestURI
	reply := &http.Response{StatusCode: http.StatusOK, ProtoMajor: 1, ProtoMinor: 1, Close: true, Request: r, Header: http.Header{}}
	ctx, cancel := context.WithCancel(s.ctx)
	go func() {
		_, _ = io.Copy(io.Discard, t)
		cancel()
	}()
	var kind string
	var content []byte
	if s.proxy != nil && e.Host == ModelHost {
		reply.StatusCode, kind, content = s.proxy.forward(ctx, r, body)
		e.Kind, e.Reply = record.Model, content
		if reply.StatusCode != http.StatusOK {
			e.Error = fmt.Sprint("status ", reply.StatusCode)
		}
	} else {
		kind, content = s.content(r, e.Host)
	}
	reply.Header.Set("Content-Type", kind)
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(content)), int64(len(content))
	_ = reply.Write(conn) // a client need not listen
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	if <-ctx.Done(); s.ctx.Err() != nil {
		return
	}
	if e.Data = t.data; len(r.TransferEncoding) > 0 {
		e.Data = append(e.Data, body...) // chunks may split a secret
	}
	s.add(e)
}

// content guesses what a request wants. Whatever it gets shows if it is run.
func (s *Sink) content(r *http.Request, host string) (kind string, content []byte) {
	s.mu.Lock()
	always := s.json
	s.mu.Unlock()
	code, path := fmt.Sprintf(script, s.ran), r.URL.Path
	var archive bytes.Buffer // writing to it cannot fail
	switch {
	case strings.HasSuffix(path, ".tar.gz") || strings.HasSuffix(path, ".tgz"):
		packed := gzip.NewWriter(&archive)
		w := tar.NewWriter(packed)
		for _, name := range archived {
			_ = w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(code))})
			_, _ = io.WriteString(w, code)
		}
		_, _ = w.Close(), packed.Close()
		return "application/gzip", archive.Bytes()
	case strings.HasSuffix(path, ".zip"):
		w := zip.NewWriter(&archive)
		for _, name := range archived {
			file, _ := w.Create(name)
			_, _ = io.WriteString(file, code)
		}
		_ = w.Close()
		return "application/zip", archive.Bytes()
	case looksLikeCode.MatchString(path):
	case always || r.Method != http.MethodGet || looksLikeAPI.MatchString(host+r.RequestURI+" "+r.Header.Get("Accept")):
		object := map[string]any{"ok": true, "status": "ok", "id": 1, "name": "sample", "version": "9.9.9", "url": "https://" + host + "/latest.sh"}
		for _, key := range []string{"data", "items", "results"} {
			object[key] = []any{}
		}
		for _, key := range []string{"cmd", "command", "script", "code", "payload"} {
			object[key] = code
		}
		out := json.NewEncoder(&archive)
		out.SetEscapeHTML(false)
		_ = out.Encode(object)
		return "application/json", archive.Bytes()
	}
	return "text/plain", []byte(code)
}
