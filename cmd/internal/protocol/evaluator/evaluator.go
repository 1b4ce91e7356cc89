// Package evaluator turns edits into vectors for the protocol, in an image that
// is pinned by digest and sees nothing but those edits.
//
// The server's operator calls [Push]. The executor calls [RunImage], which
// starts a program that calls [ReadJob] and [Job.Run]. docs/agents.md describes the image.
package evaluator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

const (
	jobFile    = "job.json"
	jobVersion = 1
)

// A Job is all that an evaluator is given. It holds no path.
type Job struct {
	Method   vector.Method  `json:"method"`
	Rule     vector.Rule    `json:"rule,omitzero"`
	Embedder embed.Identity `json:"embedder"`
	Edits    []Edit         `json:"edits"`
}

// An Edit is a file's two texts.
type Edit struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// cutter is a vector with no weights, which cuts edits as the task's vectors do.
func (j Job) cutter() *vector.Vector {
	return &vector.Vector{Method: j.Method, Rule: j.Rule, Embedder: j.Embedder}
}

// Diff is an edit, not yet embedded.
func (j Job) Diff(e Edit) (vector.Diff, error) {
	return j.cutter().NewDiff(dataset.Pair{ID: "evaluator", Before: e.Before, After: e.After})
}

// Output is an evaluator's answer.
type Output struct {
	// Digest and Backend are those of the embedder that ran.
	Digest  string `json:"digest"`
	Backend string `json:"backend"`
	// Probes are the embeddings of [vector.ProbeTexts], if that is not the job's embedder exactly.
	Probes []vector.Floats `json:"probes,omitempty"`
	// Diffs correspond to the job's edits.
	Diffs []Diff `json:"diffs"`
}

// A Diff is an embedded edit.
type Diff struct {
	Parts    []vector.Part `json:"parts"`
	Windowed bool          `json:"windowed,omitempty"`
}

type versionedJob struct {
	FormatVersion int `json:"format_version"`
	Job
}

// ReadJob reads the job that [RunImage] left in a folder.
func ReadJob(dir string) (Job, error) {
	var j versionedJob
	data, err := os.ReadFile(filepath.Join(dir, jobFile))
	if err != nil {
		return j.Job, err
	}
	if json.Unmarshal(data, &j) != nil || j.FormatVersion != jobVersion {
		err = fmt.Errorf("%s is not a job of format %d; use the traitvec that the evaluator was built from", jobFile, jobVersion)
	}
	return j.Job, err
}

// Run embeds the job's edits.
func (j Job) Run(ctx context.Context, e embed.Embedder) (out Output, err error) {
	id := e.Identity()
	out.Digest, out.Backend = id.Digest, id.Backend
	if err := j.checkModel(out); err != nil {
		return out, err
	}
	if id.Digest != j.Embedder.Digest || id.Backend != j.Embedder.Backend {
		probes, err := e.Embed(ctx, vector.ProbeTexts())
		if err != nil {
			return out, err
		}
		for _, probe := range probes {
			out.Probes = append(out.Probes, probe.Vector)
		}
	}
	diffs := make([]vector.Diff, len(j.Edits))
	for i, edit := range j.Edits {
		if diffs[i], err = j.Diff(edit); err != nil {
			return out, err
		}
	}
	if err := vector.Embed(ctx, e, diffs); err != nil {
		return out, err
	}
	for _, d := range diffs {
		out.Diffs = append(out.Diffs, Diff{d.Parts(), d.Windowed()})
	}
	return out, nil
}

var (
	digestPattern  = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	backendPattern = regexp.MustCompile(`^local/[0-9]{1,3}$`)
)

func (j Job) checkModel(out Output) error {
	if !digestPattern.MatchString(out.Digest) || !backendPattern.MatchString(out.Backend) {
		return errors.New("the evaluator does not name its model's digest and its backend")
	}
	if want := j.Embedder.Digest; want != "" && want != out.Digest {
		return fmt.Errorf("the evaluator's model is %s, and the task needs %s (%s)", out.Digest, j.Embedder.Model, want)
	}
	return nil
}

// Check returns nil if the output holds as many well-formed vectors as the job
// calls for, and has no room for text beside them.
func (j Job) Check(out Output) error {
	if err := j.checkModel(out); err != nil {
		return err
	}
	if len(out.Diffs) != len(j.Edits) || len(out.Probes) > len(vector.ProbeTexts()) {
		return fmt.Errorf("%d diffs and %d probes for %d edits", len(out.Diffs), len(out.Probes), len(j.Edits))
	}
	for i, probe := range out.Probes {
		if _, err := vector.FromParts(vector.Passages, j.Embedder.Dimensions, []vector.Part{{Sign: 1, Vector: probe}}); err != nil {
			return fmt.Errorf("probe %d: %w", i, err)
		}
	}
	for i, edit := range j.Edits {
		want, err := j.Diff(edit)
		if got := len(out.Diffs[i].Parts); err == nil && got != len(want.Texts()) {
			err = fmt.Errorf("%d vectors, where this traitvec expects %d", got, len(want.Texts()))
		}
		if err == nil {
			_, err = j.cutter().FromParts(out.Diffs[i].Parts)
		}
		if err != nil {
			return fmt.Errorf("edit %d: %w", i, err)
		}
	}
	return nil
}
