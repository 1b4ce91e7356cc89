package memory

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// addressSpace returns RLIMIT_AS, if it is set. What is mapped counts as taken, and so does the margin.
func addressSpace(margin int64) []limit {
	var rlimit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &rlimit) != nil || rlimit.Cur > math.MaxInt64 {
		return nil
	}
	l := limit{name: "the limit of address space (ulimit -v)", bytes: int64(rlimit.Cur)}
	var pages int64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, nothing counts as taken
	if _, err := fmt.Sscan(string(statm), &pages); err == nil {
		l.used = pages*int64(os.Getpagesize()) + margin
	}
	return []limit{l}
}
