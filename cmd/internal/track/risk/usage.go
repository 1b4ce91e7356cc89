package risk

import (
	"fmt"
	"math"
	"strings"
)

const maxUsagePaths = 100_000

// A Usage says how often the skill at Path was invoked.
type Usage struct {
	Path  string
	Count float64
	// Source is the "file:line" of its first row.
	Source string
}

// ReadUsage reads rows of path and count, and adds up those of one path.
func ReadUsage(path string) (usage []Usage, err error) {
	index := map[string]int{}
	err = readTable(path, []string{"path", "count"}, nil, func(r row) error {
		n, err := r.number("count")
		if err != nil {
			return err
		}
		written := r.Trimmed("count")
		if n < 0 || n != math.Trunc(n) || strings.HasSuffix(written, ".000") || strings.HasSuffix(written, ",000") { // 1.000 may be a thousand
			return fmt.Errorf("count is %.40q; write a whole number from 0 up, with no separators", written)
		}
		skill := r.path()
		i, seen := index[skill]
		if !seen {
			if i = len(usage); i == maxUsagePaths {
				return fmt.Errorf("over the limit of %d different paths; give each skill's folder, and not each file", maxUsagePaths)
			}
			index[skill], usage = i, append(usage, Usage{Path: skill, Source: r.source()})
		}
		usage[i].Count += n
		return nil
	})
	return usage, err
}
