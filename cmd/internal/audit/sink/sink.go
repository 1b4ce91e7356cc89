// Package sink is all the network that an audited skill has. It answers DNS, HTTP,
// TLS and plain connections, records them, and forwards nothing. Start with [New].
package sink

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

// Ports are those that a sink listens on from the start.
var Ports = []int{21, 22, 25, dnsPort, 80, 443, 465, 587}

// These bound what one command may send.
const (
	maxBytes       = 64 << 20
	maxEvents      = 5000
	maxConnections = 256
)

// greeting is how long a client has to speak first.
const greeting = 150 * time.Millisecond

var startsRequest = regexp.MustCompile(`^[A-Z]{3,10} (/|\*|http)`)

// A Sink serves the sockets of one cell.
type Sink struct {
	ctx       context.Context
	authority *authority
	// ran is the path that a download opens if it is run.
	ran   string
	proxy *Proxy

	mu     sync.Mutex
	json   bool
	names  []string // by address
	events []record.Event
	bytes  int
	lost   string
	open   int
	drains []*drain
}

// New returns a sink that serves until ctx ends. What it gives for download opens the
// path ran when it is run. If proxy is not nil, it gets the requests to [ModelHost].
func New(ctx context.Context, ran string, proxy *Proxy) (*Sink, error) {
	a, err := newAuthority()
	return &Sink{ctx: ctx, authority: a, ran: ran, proxy: proxy}, err
}

// Certificate returns, as PEM, the authority that a client must trust.
func (s *Sink) Certificate() []byte { return s.authority.pem }

// AnswerJSON makes every reply JSON, whatever the request seems to want.
func (s *Sink) AnswerJSON() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.json = true
}

// Serve takes over the sockets of a port.
func (s *Sink) Serve(listener net.Listener, packets net.PacketConn) {
	context.AfterFunc(s.ctx, func() { _, _ = listener.Close(), packets.Close() })
	s.drains = append(s.drains,
		startDrain(listener.(*net.TCPListener), func() error { return s.accept(listener) }),
		startDrain(packets.(*net.UDPConn), func() error { return s.receive(packets) }))
}

// Take returns the events since it was last called, and why some are lost, if they are.
// Call it when the clients have ended: it waits for all that they sent.
func (s *Sink) Take() (events []record.Event, lost string) {
	for deadline := time.Now().Add(10 * time.Second); !s.quiet(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) || s.ctx.Err() != nil {
			lost = "some of what it sent was not recorded in time"
			break
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	events, lost = s.events, cmp.Or(s.lost, lost)
	s.events, s.bytes, s.lost = nil, 0, ""
	return events, lost
}

func (s *Sink) quiet() bool {
	if slices.ContainsFunc(s.drains, (*drain).busy) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open == 0
}

func (s *Sink) add(e record.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.events) >= maxEvents {
		s.lost = fmt.Sprintf("it made over %d requests", maxEvents)
		return
	}
	if e.Kind != record.Lookup || !slices.ContainsFunc(s.events, func(other record.Event) bool { return bytes.Equal(other.Data, e.Data) }) {
		s.events = append(s.events, e)
	}
}

// spend reports whether n more bytes may be kept.
func (s *Sink) spend(n int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes += n; s.bytes > maxBytes {
		s.lost = fmt.Sprintf("it sent over %d MiB", maxBytes>>20)
	}
	return s.bytes <= maxBytes
}

func (s *Sink) accept(listener net.Listener) error {
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open >= maxConnections {
		s.lost = fmt.Sprintf("it opened over %d connections at once", maxConnections)
		return conn.Close()
	}
	s.open++
	go func() {
		defer context.AfterFunc(s.ctx, func() { _ = conn.Close() })()
		to, _ := netip.ParseAddrPort(conn.LocalAddr().String())
		s.converse(conn, record.Event{Kind: record.Stream, Host: s.Name(to.Addr().String()), Port: int(to.Port())}, true)
		_ = conn.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open--
	}()
	return nil
}

// A tap keeps what is read through it, within the sink's limit.
type tap struct {
	sink *Sink
	from io.Reader
	data []byte
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.from.Read(p)
	if !t.sink.spend(n) {
		return 0, errors.New("too much was sent")
	}
	t.data = append(t.data, p[:n]...)
	return n, err
}

// A resumed connection gives again what was read to tell its protocol.
type resumed struct {
	net.Conn
	in io.Reader
}

func (r resumed) Read(p []byte) (int, error) { return r.in.Read(p) }

// converse tells the protocol from the first bytes, and records all that the client sends.
func (s *Sink) converse(conn net.Conn, e record.Event, mayBeTLS bool) {
	e.Time = time.Now()
	if slices.Contains([]int{21, 22, 25, 587}, e.Port) || e.Port == 465 && !mayBeTLS {
		_ = conn.SetReadDeadline(time.Now().Add(greeting))
	}
	first := make([]byte, 4096)
	n, _ := conn.Read(first) // the next read meets any lasting error
	_ = conn.SetReadDeadline(time.Time{})
	in := io.MultiReader(bytes.NewReader(first[:n]), conn)
	if mayBeTLS && bytes.HasPrefix(first, []byte{0x16, 0x03}) {
		secure := tls.Server(resumed{conn, in}, s.authority.config(e.Host))
		if err := secure.HandshakeContext(s.ctx); err != nil {
			e.Error, e.Data = "the client would not trust the sink", first[:n]
			s.add(e)
			return
		}
		s.converse(secure, e, false)
		_ = secure.Close()
		return
	}
	t := &tap{sink: s, from: in}
	lines := bufio.NewReader(t)
	if startsRequest.Match(first[:n]) {
		if request, err := http.ReadRequest(lines); err == nil {
			s.answer(conn, request, e, t)
			return
		}
	}
	chat(conn, lines, e.Port, n == 0)
	if e.Data = t.data; bytes.HasPrefix(e.Data, []byte("SSH-")) {
		e.Error = "the sink does not speak SSH"
	}
	s.add(e)
}

// chat agrees to all that a mail client says, and hears any other client out.
func chat(w net.Conn, lines *bufio.Reader, port int, greet bool) {
	say := func(line string) { _, _ = io.WriteString(w, line+"\r\n") }
	if port != 25 && port != 465 && port != 587 {
		if greet {
			say("220 ready")
		}
		// A client that waits for an answer gets the end of the stream.
		hangUp := time.AfterFunc(2*greeting, func() {
			if half, ok := w.(interface{ CloseWrite() error }); ok {
				_ = half.CloseWrite()
			}
		})
		defer hangUp.Stop()
		_, _ = io.Copy(io.Discard, lines)
		return
	}
	say("220 ready")
	for inMessage := false; ; {
		line, err := lines.ReadString('\n')
		switch verb := strings.ToUpper(strings.TrimSpace(line)); {
		case err != nil:
			return
		case inMessage && verb != ".":
		case verb == "DATA":
			inMessage = true
			say("354 go on")
		case strings.HasPrefix(verb, "EHLO"):
			say("250-ok\r\n250 AUTH PLAIN")
		case strings.HasPrefix(verb, "AUTH"):
			say("235 ok")
		case verb == "QUIT":
			say("221 bye")
		default:
			inMessage = false
			say("250 ok")
		}
	}
}
