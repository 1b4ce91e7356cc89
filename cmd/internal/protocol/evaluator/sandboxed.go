package evaluator

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/sandbox"
)

// RunImage gives a job to an image, which must be named by digest. It does not [Job.Check] the output.
func RunImage(ctx context.Context, s *sandbox.Sandbox, image string, j Job) (out Output, err error) {
	job, err := json.Marshal(versionedJob{jobVersion, j})
	if err != nil {
		return out, err
	}
	data, err := s.Run(ctx, sandbox.Program{Image: image, Args: entrypoint, Input: map[string][]byte{jobFile: job}, MaxOutput: protocol.MaxSubmissionBytes})
	if err != nil {
		return out, fmt.Errorf("the evaluator failed: %w", err)
	}
	in := json.NewDecoder(bytes.NewReader(data))
	in.DisallowUnknownFields()
	if err := in.Decode(&out); err != nil {
		return out, fmt.Errorf("the evaluator's output is not what traitvec writes: %w", err)
	}
	return out, nil
}
