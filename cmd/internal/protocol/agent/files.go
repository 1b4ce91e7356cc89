package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/evaluator"
)

// Files are the agent files of one tree, by path.
type Files map[string]File

// A File is a text with its digest. An unreadable file has the digest of its bytes.
type File struct {
	Text, Digest string
	// Unreadable says why there is no text.
	Unreadable string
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
	p.job = evaluator.Job{Method: t.Method, Rule: t.Rule, Embedder: t.Embedder}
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
			if d, err := p.job.Diff(edit(name)); err != nil {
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
