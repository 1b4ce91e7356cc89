//go:build !linux

package kernel

func allowTiles() bool { return false }
