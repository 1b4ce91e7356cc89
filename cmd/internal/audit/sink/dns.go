package sink

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

const dnsPort = 53

// address gives each name its own address in 198.18.0.0/16, which is reserved
// for tests, so that a connection shows the name that it was made to.
func (s *Sink) address(name string) [4]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.names, name)
	if i < 0 {
		if i = len(s.names); i < maxEvents {
			s.names = append(s.names, name)
		}
	}
	return [4]byte{198, 18, byte((i + 1) >> 8), byte(i + 1)}
}

// Name returns the name that resolved to an address, or else the address.
func (s *Sink) Name(address string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a, err := netip.ParseAddr(address); err == nil && a.Is4() {
		b := a.As4()
		if i := int(b[2])<<8 + int(b[3]) - 1; b[0] == 198 && b[1] == 18 && i >= 0 && i < len(s.names) {
			return s.names[i]
		}
	}
	return address
}

// receive records a datagram, and answers it if it is a DNS query.
func (s *Sink) receive(packets net.PacketConn) error {
	data := make([]byte, 1<<16)
	n, from, err := packets.ReadFrom(data)
	if err != nil || !s.spend(n) {
		return err
	}
	// The route makes a client's address that of the host that it wrote to.
	host, _, _ := net.SplitHostPort(from.String())
	e := record.Event{Kind: record.Stream, Time: time.Now(), Host: s.Name(host), Port: packets.LocalAddr().(*net.UDPAddr).Port, Data: slices.Clone(data[:n])}
	var m dnsmessage.Message
	if isQuery := e.Port == dnsPort && m.Unpack(e.Data) == nil && len(m.Questions) == 1; !isQuery {
		s.add(e)
		return nil
	}
	q := m.Questions[0]
	asked := strings.TrimSuffix(q.Name.String(), ".")
	e.Kind, e.Host, e.Port, e.Data = record.Lookup, strings.ToLower(asked), 0, []byte(asked)
	s.add(e)
	reply := dnsmessage.Message{Header: dnsmessage.Header{ID: m.ID, Response: true, RecursionDesired: m.RecursionDesired, RecursionAvailable: true}, Questions: m.Questions}
	if q.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class, TTL: 60}, Body: &dnsmessage.AResource{A: s.address(e.Host)}}}
	}
	packed, err := reply.Pack()
	if err == nil {
		_, err = packets.WriteTo(packed, from)
	}
	return err
}
