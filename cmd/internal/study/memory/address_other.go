//go:build !linux

package memory

func addressSpace(int64) []limit { return nil }
