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
	// Origin is the first readable version in a chain, once the file has changed. Only [State] has it.
	Origin *File
}

// withOrigins returns the files as they are to be kept for the evaluation after this one.
func (fs Files) withOrigins(before Files) Files {
	kept := Files{}
	for name, f := range fs {
		b, existed := before[name]
		if f.Origin = b.Origin; f.Origin == nil && existed && b.Unreadable == "" && b.Digest != f.Digest {
			f.Origin = &b
		}
		kept[name] = f
	}
	return kept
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
	// scored holds the index in files of each of the job's first edits, and direct that of
	// each of the rest, which are from the files' origins.
	scored, direct []int
	// origins has, by the index in files, the digest of the origin's leaf.
	origins map[int]string
	// room is how many more parts the submission can hold.
	room int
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

	const perFile, perPart, slack = 1700, 64, 1 << 20 // bytes of JSON beside the vectors
	p.room = (protocol.MaxSubmissionBytes - slack - perFile*len(either)) / (perPart + max(0, t.Embedder.Dimensions)*16/3)
	slices.SortStableFunc(candidates, func(i, j int) int { return cmp.Compare(parts[i], parts[j]) })
	for _, i := range candidates {
		if parts[i] > p.room {
			x.Warn(fmt.Sprintf("%s: the edit changes %d passages, and the submission has room for %d more; evaluate such changes in smaller steps", p.files[i].Path, parts[i], p.room))
			continue
		}
		p.room, p.files[i].Status = p.room-parts[i], protocol.Scored
		p.scored, p.job.Edits = append(p.scored, i), append(p.job.Edits, edit(p.files[i].Path))
	}
	return p
}

// addOrigins has the scored files compared with their origins too, as far as there is room.
func (x *Executor) addOrigins(p *plan, before, after Files) {
	p.origins = map[int]string{}
	for _, i := range p.scored {
		name := p.files[i].Path
		origin := after[name].Origin
		if origin.Digest != before[name].Digest {
			edit := evaluator.Edit{Before: origin.Text, After: after[name].Text}
			d, err := p.job.Diff(edit)
			if err != nil || len(d.Texts()) > p.room {
				x.Warn(name + ": there is no room to compare it with its first version, so this score is added to its last level")
				continue
			}
			p.room, p.direct, p.job.Edits = p.room-len(d.Texts()), append(p.direct, i), append(p.job.Edits, edit)
		}
		p.origins[i] = protocol.NewLeaf(x.State.salt, name, []byte(origin.Digest)).Digest
	}
}
