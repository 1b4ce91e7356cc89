package project

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/lazy"
	"github.com/traitvec/traitvec/internal/plain"
)

// ApprovalsFile is the name of the approvals, at the top of the tree.
const ApprovalsFile = ".traitvec-approvals.jsonl"

const approvalsVersion = 1

// A Kind is what an approval accepts.
type Kind string

const (
	// Baseline accepts a new file, and gives the levels from which its edits add up.
	Baseline Kind = "baseline"
	// Edit accepts a change that leaves the file with the approved content.
	Edit Kind = "edit"
	// Removal accepts that the approved content is deleted, or no longer watched.
	Removal Kind = "removal"
)

// An Approval accepts one content at one path.
type Approval struct {
	Path   string `json:"path"`
	Kind   Kind   `json:"kind"`
	Digest string `json:"digest"`
	Reason string `json:"reason"`
	// Levels are a baseline's reviewed levels by trait. One that is absent is 0.
	Levels map[string]float64 `json:"levels,omitempty"`
	// Findings are the IDs of those that it also accepts in any other content.
	Findings []string `json:"findings,omitempty"`
	// By and On say who recorded it and on which day. Expires is the last day on which it counts. Days are in UTC.
	By      string `json:"by,omitempty"`
	On      string `json:"on,omitempty"`
	Expires string `json:"expires,omitempty"`
}

// Expired reports whether the approval no longer counts on a day, which is in the form of [time.DateOnly].
func (a Approval) Expired(day string) bool { return a.Expires != "" && a.Expires < day }

// String gives the reason, and who approved it, when and until when, as far as that is known.
func (a Approval) String() string {
	var about []string
	for _, part := range [][2]string{{"by ", a.By}, {"on ", a.On}, {"until ", a.Expires}} {
		if part[1] != "" {
			about = append(about, part[0]+part[1])
		}
	}
	if about == nil {
		return a.Reason
	}
	return a.Reason + " (" + strings.Join(about, " ") + ")"
}

var findingID = lazy.Regexp(`^[^\s:]+:[0-9a-f]{32}$`)

// Approvals are those of a project, by path.
type Approvals map[string][]Approval

// Find returns the approval of a content, if there is one of that kind.
func (as Approvals) Find(path string, kind Kind, digest string) (Approval, bool) {
	for _, a := range as[path] {
		if a.Kind == kind && a.Digest == digest {
			return a, true
		}
	}
	return Approval{}, false
}

// Baseline returns a path's reviewed baseline, of which it has at most one.
func (as Approvals) Baseline(path string) (Approval, bool) {
	for _, a := range as[path] {
		if a.Kind == Baseline {
			return a, true
		}
	}
	return Approval{}, false
}

// Add records an approval, in place of the same one or of an earlier baseline.
func (as Approvals) Add(a Approval) error {
	hash, named := strings.CutPrefix(a.Digest, "sha256:")
	switch {
	case !utf8.ValidString(a.Path):
		return fmt.Errorf("the name %q is not UTF-8; rename the file", a.Path)
	case !fs.ValidPath(a.Path) || a.Path == ".":
		return fmt.Errorf("%q is not a file's path from the top of the tree", a.Path)
	case a.Kind != Baseline && a.Kind != Edit && a.Kind != Removal:
		return fmt.Errorf("the kind %q is unknown; the kinds are %s, %s and %s", a.Kind, Baseline, Edit, Removal)
	case !named || len(hash) != 64 || strings.Trim(hash, "0123456789abcdef") != "":
		return fmt.Errorf("%q is not a digest; copy the one that check prints", a.Digest)
	case strings.TrimSpace(a.Reason) == "":
		return errors.New("the reason is empty; say why this is accepted")
	case len(a.Levels) > 0 && a.Kind != Baseline:
		return fmt.Errorf("only a %s has levels", Baseline)
	}
	for _, id := range a.Findings {
		if !findingID().MatchString(id) {
			return fmt.Errorf("%q does not name a finding; copy the command that check prints", id)
		}
	}
	for _, day := range []string{a.On, a.Expires} {
		if _, err := time.Parse(time.DateOnly, cmp.Or(day, time.DateOnly)); err != nil {
			return fmt.Errorf("%q is not a day; write one as %s", day, time.DateOnly)
		}
	}
	as[a.Path] = append(slices.DeleteFunc(as[a.Path], func(old Approval) bool {
		return old.Kind == a.Kind && (a.Kind == Baseline || old.Digest == a.Digest)
	}), a)
	return nil
}

// Without returns, in the order of their paths, the approvals that none of the others has alike.
func (as Approvals) Without(others ...Approvals) (rest []Approval) {
	for _, path := range slices.Sorted(maps.Keys(as)) {
		for _, a := range as[path] {
			same := func(b Approval) bool { return reflect.DeepEqual(a, b) }
			if !slices.ContainsFunc(others, func(other Approvals) bool { return slices.ContainsFunc(other[path], same) }) {
				rest = append(rest, a)
			}
		}
	}
	return rest
}

type approvalsHeader struct {
	FormatVersion int `json:"format_version"`
}

// UpdateApprovals reads the approvals of a tree on the disk afresh, lets change add to them, and
// saves them if it reports that it has. Callers take turns, so none loses another's.
func (p *Project) UpdateApprovals(ctx context.Context, t *Tree, change func() (changed bool, _ error)) error {
	unlock, err := atomicfile.Lock(ctx, t.onDisk(ApprovalsFile))
	if err != nil {
		return err
	}
	defer unlock()
	if p.Approvals, err = loadApprovals(t); err != nil {
		return err
	}
	if changed, err := change(); err != nil || !changed {
		return err
	}
	return p.Approvals.save(t.dir)
}

// save writes [ApprovalsFile] in dir, a line for each approval in the order of the paths.
func (as Approvals) save(dir string) error {
	return atomicfile.Write(filepath.Join(dir, ApprovalsFile), func(w io.Writer) error {
		out := plain.JSON(w)
		err := out.Encode(approvalsHeader{approvalsVersion})
		for _, path := range slices.Sorted(maps.Keys(as)) {
			for _, a := range as[path] {
				err = cmp.Or(err, out.Encode(a))
			}
		}
		return err
	})
}

func loadApprovals(t *Tree) (Approvals, error) {
	as := Approvals{}
	data, err := t.readPolicy(ApprovalsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return as, nil
	} else if err != nil {
		return nil, err
	}
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	var header approvalsHeader
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\uFEFF"))) {
		var a Approval
		switch number++; {
		case len(bytes.TrimSpace(line)) == 0:
		case !utf8.Valid(line):
			err = errors.New("the text is not UTF-8; save it as UTF-8")
		case header.FormatVersion == 0:
			if json.Unmarshal(line, &header) != nil || header.FormatVersion != approvalsVersion {
				err = fmt.Errorf(`this traitvec reads only files that begin with {"format_version":%d}; restore that line, or upgrade traitvec`, approvalsVersion)
			}
		default:
			in := json.NewDecoder(bytes.NewReader(line))
			in.DisallowUnknownFields()
			if err = in.Decode(&a); err != nil || in.More() {
				err = fmt.Errorf("%w; write one approval on each line, with path, kind, digest, reason and perhaps levels, findings, by, on and expires", cmp.Or(err, errors.New("text follows the approval")))
			} else {
				err = as.Add(a)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", ApprovalsFile, number, err)
		}
	}
	return as, nil
}
