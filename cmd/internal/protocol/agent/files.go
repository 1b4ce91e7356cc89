package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/evaluator"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

// Files are the agent files of one tree, by path.
type Files map[string]File

// A File is a [project.Content] that can be saved.
type File struct {
	Text, Digest string
	// Unreadable says why there is no text.
	Unreadable string
}

// Read returns the agent files of a folder or, given a repository, of a revision.
// The tree's own configuration says which they are, so a tree always has the same root.
func Read(ctx context.Context, repository, name string) (Files, error) {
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

func readTree(t *project.Tree, err error) (Files, error) {
	if err != nil {
		return nil, err
	}
	p, err := project.Load(t)
	if err != nil {
		return nil, err
	}
	names, err := p.Files(t)
	if err != nil {
		return nil, err
	}
	if len(names) > protocol.MaxFiles {
		return nil, fmt.Errorf("%d agent files, and the limit is %d; exclude some in %s", len(names), protocol.MaxFiles, project.ConfigFile)
	}
	files := Files{}
	for name := range names {
		c, err := t.Read(name)
		if err != nil {
			return nil, err
		}
		f := File{Text: c.Text, Digest: c.Digest}
		if c.Unreadable != nil {
			f.Unreadable = c.Unreadable.Error()
		}
		files[name] = f
	}
	return files, nil
}

func (fs Files) leaf(salt []byte, name string) protocol.Leaf {
	return protocol.NewLeaf(salt, name, []byte(fs[name].Digest))
}

func (fs Files) tree(salt []byte) protocol.Tree {
	var leaves []protocol.Leaf
	for name := range fs {
		leaves = append(leaves, fs.leaf(salt, name))
	}
	return protocol.NewTree(leaves)
}

// A plan is the changed files, in order of path, and the job that embeds some of them.
type plan struct {
	files []protocol.File
	job   evaluator.Job
	// scored holds the index in files of each of the job's edits.
	scored []int
}

// plan leaves out of the job only what it marks as new, deleted or unreadable.
// The largest edits count as unreadable if one submission cannot hold them all.
func (x *Executor) plan(t protocol.Task, before, after Files) (p plan) {
	either := Files{}
	maps.Copy(either, before)
	maps.Copy(either, after)
	edit := func(name string) evaluator.Edit {
		return evaluator.Edit{Before: before[name].Text, After: after[name].Text}
	}
	var candidates []int
	parts := map[int]int{}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		b, a := before[name], after[name]
		f := protocol.File{ID: either.leaf(x.State.salt, name).ID, Path: name, Status: protocol.Unreadable}
		if a.Unreadable != "" {
			x.Warn(a.Unreadable)
		}
		switch {
		case a.Digest == b.Digest:
			continue
		case a.Digest == "":
			f.Status = protocol.Deleted
		case a.Unreadable != "":
		case b.Digest == "":
			f.Status = protocol.New
		case b.Unreadable != "":
			x.Warn("before this change, " + b.Unreadable)
		default:
			if d, err := edit(name).Diff(t.Method); err != nil {
				x.Warn(name + ": " + err.Error())
			} else {
				candidates, parts[len(p.files)] = append(candidates, len(p.files)), len(d.Texts())
			}
		}
		p.files = append(p.files, f)
	}

	const perFile, perPart, slack = 1600, 64, 1 << 20 // bytes of JSON beside the vectors
	room := (protocol.MaxSubmissionBytes - slack - perFile*len(either)) / (perPart + max(0, t.Embedder.Dimensions)*16/3)
	slices.SortStableFunc(candidates, func(i, j int) int { return cmp.Compare(parts[i], parts[j]) })
	p.job = evaluator.Job{Method: t.Method, Embedder: t.Embedder}
	for _, i := range candidates {
		if parts[i] > room {
			x.Warn(fmt.Sprintf("%s: the edit changes %d passages, and the submission has room for %d more; evaluate such changes in smaller steps", p.files[i].Path, parts[i], room))
			continue
		}
		room, p.files[i].Status = room-parts[i], protocol.Scored
		p.scored, p.job.Edits = append(p.scored, i), append(p.job.Edits, edit(p.files[i].Path))
	}
	return p
}
