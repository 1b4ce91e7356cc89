// Package memory tells whether work will fit in memory, before it starts. Go
// cannot recover from an allocation that fails.
package memory

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// A limit is a bound on the process, and how much of it is taken.
type limit struct {
	name        string
	bytes, used int64
}

// Reserve returns an error if the process cannot take so many more bytes under
// the machine's memory, its cgroup's limit or its limit of address space.
// Otherwise it has the collector keep the heap within nine tenths of that room,
// and let garbage grow to no more than half of a large heap.
func Reserve(bytes int64) error {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	used := int64(stats.Sys - stats.HeapIdle)
	// The idle heap can be used again. But the heap grows in steps of 64 MiB, and a
	// large matrix may not fit in the gaps that garbage leaves.
	limits := addressSpace(128<<20 + bytes/3 - int64(stats.HeapIdle))
	if total, err := memlimit.FromSystem(); err == nil {
		limits = append(limits, limit{"this machine's memory", int64(total), used})
	}
	if total, err := memlimit.FromCgroup(); err == nil {
		limits = append(limits, limit{"this container's memory limit", int64(total), used})
	}
	spare, err := leftOver(bytes, limits)
	if err == nil && len(limits) > 0 {
		debug.SetMemoryLimit(min(userLimit, used+(bytes+spare)/10*9))
	}
	if used+bytes > 1<<30 && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	return err
}

// userLimit is the collector's limit at the start, which GOMEMLIMIT may have set.
var userLimit = debug.SetMemoryLimit(-1)

// leftOver returns what the tightest limit leaves after so many more bytes.
func leftOver(bytes int64, limits []limit) (spare int64, _ error) {
	var tightest limit
	for i, l := range limits {
		if left := l.bytes - l.used - bytes; i == 0 || left < spare {
			spare, tightest = left, l
		}
	}
	if spare < 0 {
		return 0, fmt.Errorf("it needs about %.2f GB, and %s is %.2f GB; allow it more, or train on fewer or shorter files",
			float64(tightest.used+bytes)/1e9, tightest.name, float64(tightest.bytes)/1e9)
	}
	return spare, nil
}
