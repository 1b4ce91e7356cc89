package trace

import (
	"bytes"
	"encoding/json"
)

// readNative reads a header, then steps, then the end record.
func readNative(whole region, r *run) error {
	records, ended, line := 0, false, 1
	err := whole.scan().each(func(v region) error {
		records, line = records+1, v.line
		if ended {
			return afterEnd(line)
		}
		if records == 1 {
			var header struct {
				Version int `json:"traitvec_trace"`
			}
			if err := v.decodeCaseless(&header, 1); err != nil || header.Version == 1 {
				return err
			}
			return damaged(line, "version %d of the format is unknown; this program reads version 1", header.Version)
		}
		s, err := nativeStep(v)
		if ended = s.Kind == "end"; err != nil || ended {
			return err
		}
		return r.add(s)
	})
	if err == nil && !ended {
		return cutOff(line, `it has no end record; a finished run ends with {"type":"end"}`)
	}
	return err
}

func nativeStep(v region) (Step, error) {
	s := Step{Line: v.line}
	data, err := v.bytes(1)
	if err != nil {
		return s, err
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	err = strict.Decode(&s)
	return s, jsonError(v.line, err)
}

func afterEnd(line int) error {
	return damaged(line, "a record follows the end record; keep one run in a file")
}
