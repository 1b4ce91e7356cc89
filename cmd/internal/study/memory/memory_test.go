package memory

import (
	"strings"
	"testing"
)

func TestTheTightestLimitDecides(t *testing.T) {
	limits := []limit{{"the machine", 8e9, 1e9}, {"the address space", 9e9, 3e9}}
	if spare, err := leftOver(5e9, limits); spare != 1e9 || err != nil {
		t.Errorf("%d bytes are left over (%v), want 1e9", spare, err)
	}
	if _, err := leftOver(7.5e9, limits); err == nil || !strings.Contains(err.Error(), "about 10.50 GB, and the address space is 9.00 GB") {
		t.Errorf("got %v", err)
	}
}

func TestReserve(t *testing.T) {
	if err := Reserve(1 << 20); err != nil {
		t.Errorf("a mebibyte: %v", err)
	}
	if Reserve(1<<60) == nil {
		t.Error("an exbibyte was granted")
	}
}
