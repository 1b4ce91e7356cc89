package memory

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// addressSpace returns RLIMIT_AS, if it is set. Of what is mapped, the idle heap can be used again.
func addressSpace(idle int64) []limit {
	var rlimit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &rlimit) != nil || rlimit.Cur > math.MaxInt64 {
		return nil
	}
	l := limit{name: "the limit of address space (ulimit -v)", bytes: int64(rlimit.Cur)}
	var pages int64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, nothing counts as taken
	if _, err := fmt.Sscan(string(statm), &pages); err == nil {
		l.used = pages*int64(os.Getpagesize()) - idle
	}
	return []limit{l}
}
