// Package snapshot reads a project's agent files for an [agent.Executor].
package snapshot

import (
	"context"
	"fmt"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/agent"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

// Read returns the agent files of a folder or, given a repository, of a revision.
// The tree's own configuration says which they are, so a tree always has the same root.
func Read(ctx context.Context, repository, name string) (agent.Files, error) {
	if repository == "" {
		return readTree(project.Folder(name))
	}
	repo, err := gitrepo.Open(ctx, repository)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", repository, err)
	}
	defer repo.Close()
	commit, err := repo.Commit(name)
	if err != nil {
		return nil, err
	}
	return readTree(project.Revision(repo, commit))
}

func readTree(t *project.Tree, err error) (agent.Files, error) {
	if err != nil {
		return nil, err
	}
	p, err := project.Load(t, "")
	if err != nil {
		return nil, err
	}
	names, err := p.Instructions(t)
	if err != nil {
		return nil, err
	}
	if len(names) > protocol.MaxFiles {
		return nil, fmt.Errorf("%d agent files, and the limit is %d; exclude some in %s", len(names), protocol.MaxFiles, project.ConfigFile)
	}
	files := agent.Files{}
	for name := range names {
		c, err := t.Read(name)
		if err != nil {
			return nil, err
		}
		f := agent.File{Text: c.Text, Digest: c.Digest}
		if c.Unreadable != nil {
			f.Unreadable = c.Unreadable.Error()
		}
		files[name] = f
	}
	return files, nil
}
