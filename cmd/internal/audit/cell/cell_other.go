//go:build !linux || !(amd64 || arm64)

package cell

import (
	"context"
	"fmt"
	"net"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

// A Cell cannot be opened on this system.
type Cell struct{}

// Open refuses.
func Open(context.Context, Options) (*Cell, error) {
	return nil, fmt.Errorf("%w: it needs Linux on x86-64 or arm64, with bubblewrap and strace; use a virtual machine, or WSL 2 on Windows", ErrUnavailable)
}

// Put refuses.
func (*Cell) Put(...File) error { return ErrUnavailable }

// Listen refuses.
func (*Cell) Listen(int) (net.Listener, net.PacketConn, error) { return nil, nil, ErrUnavailable }

// Run refuses.
func (*Cell) Run(Job) (*record.Command, error) { return nil, ErrUnavailable }

// Close does nothing.
func (*Cell) Close() {}
