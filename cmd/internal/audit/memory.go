package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/traitvec/traitvec/internal/atomicfile"
)

func (s *session) memoryFile() string {
	return filepath.Join(s.Memory, fmt.Sprintf("%x.json", sha256.Sum256([]byte(s.profile.Digest+s.Driver.Name()+s.Knowledge.Text))))
}

// remember keeps, as one repair, those that brought harm to light. No verdict is kept: every audit runs the skill.
func (s *session) remember() error {
	if s.Memory == "" || len(s.repairs) == 0 || !s.judge.Harmful() {
		return nil
	}
	all := Repair{Remembered: true}
	for _, r := range s.repairs {
		all.merge(r)
	}
	data, _ := json.Marshal(all)
	return cmp.Or(os.MkdirAll(s.Memory, 0o700), atomicfile.WriteBytes(s.memoryFile(), data))
}

// recall returns nil if nothing that can be read is remembered.
func (s *session) recall() (r *Repair) {
	if data, err := os.ReadFile(s.memoryFile()); s.Memory == "" || err != nil || json.Unmarshal(data, &r) != nil {
		return nil
	}
	return r
}
