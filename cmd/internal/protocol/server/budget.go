package server

import (
	"net/http"
	"sync"
)

const (
	// budgetBytes is the memory for all submissions under way. One agent may take
	// shareBytes of it, which holds the largest.
	budgetBytes, shareBytes = 512 << 20, 264 << 20
	// HeapBytes is the size within which the collector should keep the heap.
	HeapBytes = budgetBytes + 128<<20
)

// footprint estimates, from above, the memory for a body: its content, a struct
// for each value, and the decoder's copies of the longest piece.
func footprint(bytes, values, longest int64) int64 { return bytes + 128*values + 4*longest }

// A budget is charged as a body arrives, so an upload that stalls holds only what it has sent.
type budget struct {
	mu      sync.Mutex
	total   int64
	byAgent map[string]int64
}

// account returns a function that sets what one request holds. Setting 0 cannot fail.
func (b *budget) account(agent string) func(bytes int64) error {
	var held int64
	return func(bytes int64) error {
		b.mu.Lock()
		defer b.mu.Unlock()
		more := bytes - held
		if b.total+more > budgetBytes || b.byAgent[agent]+more > shareBytes {
			return refuse(http.StatusTooManyRequests, "busy", "other submissions take the memory that this one needs; try again")
		}
		held, b.total = bytes, b.total+more
		b.byAgent[agent] += more
		return nil
	}
}
