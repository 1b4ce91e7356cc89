//go:build !linux

package sink

// readable leaves the waiting to the read itself. Only Linux has a cell to serve.
func readable(_ uintptr, milliseconds int) bool { return milliseconds > 0 }
