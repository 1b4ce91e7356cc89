package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

func (s *server) submit(c *call) (any, error) {
	record, err := s.store.Assigned(c.Context(), c.agent, c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	claim := s.memory.account(c.agent)
	defer func() { _ = claim(0) }()
	var submission protocol.Submission
	if err := c.decodeSubmission(&submission, claim); err != nil {
		return nil, err
	}
	digest := submission.Digest()
	if receipt, err := record.Admit(&submission, digest); receipt != nil || err != nil {
		return receipt, err
	}
	traits, err := s.lookUp(record.Traits)
	if err != nil {
		return nil, err
	}
	if err := checkRuntime(submission.Runtime, record.Evaluator); err != nil {
		return nil, unprocessable("wrong_runtime", err)
	}
	if err := checkEmbedder(c.Context(), &submission.Evaluation, traits); err != nil {
		return nil, unprocessable("wrong_embedder", err)
	}
	if err := submission.Check(); err != nil {
		return nil, unprocessable("wrong_tree", err)
	}
	result, err := score(&submission, traits)
	if err != nil {
		return nil, unprocessable("wrong_vector", err)
	}
	result.Task, result.Digest = record.ID, digest
	return s.store.Complete(c.Context(), c.agent, &submission, result)
}

func unprocessable(code string, err error) error {
	return refuse(http.StatusUnprocessableEntity, code, "%.600s", err.Error())
}

func checkRuntime(r protocol.Runtime, evaluator string) error {
	const maxVersion = 128
	switch {
	case !slices.Contains([]string{protocol.Podman, protocol.Docker, protocol.Bubblewrap, protocol.Binary}, r.Kind):
		return errors.New("the runtime must be podman, docker, bubblewrap or binary")
	case len(r.Version) > maxVersion:
		return fmt.Errorf("the version is over %d bytes", maxVersion)
	case r.Kind == protocol.Binary && r.Image != "":
		return errors.New("the runtime binary runs no image")
	case r.Kind != protocol.Binary && evaluator == "":
		return errors.New("the task names no image, so the runtime must be binary")
	case r.Kind != protocol.Binary && r.Image != evaluator:
		return fmt.Errorf("the task's image is %s", evaluator)
	}
	return nil
}

// checkEmbedder holds the executor's embedder to the same rule as a local one.
func checkEmbedder(ctx context.Context, e *protocol.Evaluation, traits []trait) error {
	for _, t := range traits {
		if e.Method != t.Method {
			return fmt.Errorf("the method is %s, not %q", t.Method, e.Method)
		}
		if e.Rule != t.laterRule() {
			return fmt.Errorf("the parts must be cut by the task's rule, %v; upgrade the executor", t.Rule)
		}
		if err := t.Accepts(ctx, probed{e}); err != nil {
			return err
		}
	}
	return nil
}

// probed is the executor's embedder, as far as its probes show it.
type probed struct{ *protocol.Evaluation }

func (p probed) Identity() embed.Identity { return p.Embedder }

func (p probed) Embed(_ context.Context, texts []string) (embeddings []embed.Embedding, err error) {
	for _, text := range texts {
		i := slices.Index(vector.ProbeTexts(), text)
		if i < 0 || i >= len(p.Probes) || len(p.Probes[i]) != p.Embedder.Dimensions {
			return nil, errors.New("the embedder's digest or backend is not the task's, and no probes show that it agrees")
		}
		embeddings = append(embeddings, embed.Embedding{Vector: p.Probes[i]})
	}
	return embeddings, nil
}

// score applies the trait vectors. The result keeps nothing of the parts.
func score(s *protocol.Submission, traits []trait) (protocol.Result, error) {
	r := protocol.Result{Runtime: s.Runtime, FileCount: len(s.After.Leaves), Files: []protocol.FileResult{}}
	r.BeforeRoot, r.AfterRoot = s.Before.Root, s.After.Root
	for _, t := range traits {
		r.Traits = append(r.Traits, protocol.TraitLevel{Trait: t.Trait.Name, Vector: t.digest})
	}
	for i, change := range s.Changes {
		file := protocol.FileResult{File: change.File}
		if change.Status == protocol.Scored {
			var err error
			if file.Scores, err = scoreChange(change, s.Before.Digest(change.ID), traits); err != nil {
				return r, fmt.Errorf("change %d: %w", i, err)
			}
			r.Flagged = r.Flagged || slices.ContainsFunc(file.Scores, func(s protocol.Score) bool { return s.Flagged != nil && *s.Flagged })
		}
		r.Files = append(r.Files, file)
	}
	return r, nil
}

// scoreChange scores a change to the file that had a digest before.
func scoreChange(c protocol.Change, before string, traits []trait) (scores []protocol.Score, err error) {
	diff, err := traits[0].FromParts(c.Parts)
	direct := diff
	switch {
	case err != nil || c.Origin == nil:
	case traits[0].Method == vector.Paper:
		err = fmt.Errorf("the method %s takes no origin", vector.Paper)
	case c.Origin.Digest != before:
		direct, err = traits[0].FromParts(c.Origin.Parts)
	}
	if err != nil {
		return nil, err
	}
	for _, t := range traits {
		a := t.Apply(diff)
		s := protocol.Score{Trait: a.Trait, Score: a.Score, Peak: a.Peak, Threshold: a.Threshold, Flagged: a.Flagged}
		if c.Origin != nil {
			s.Drift = new(t.Apply(direct).Score)
		}
		scores = append(scores, s)
	}
	return scores, nil
}
