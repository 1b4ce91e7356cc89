package gate

import (
	"cmp"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
)

// approvalOf returns the approval of the very content that a change leaves, if one counts.
func (s *Comparison) approvalOf(c Change, approvals project.Approvals) *project.Approval {
	wanted := c.Wanted()
	if a, ok := approvals.Find(wanted.Path, wanted.Kind, wanted.Digest); ok && !a.Expired(s.Today) {
		return &a
	}
	return nil
}

// approvable reports whether an approval can accept a finding. Some must be mended, and approvals cannot approve themselves.
func (f File) approvable(x finding.Finding) bool {
	return x.Rule != finding.PolicyInvalid && f.Path != project.ApprovalsFile
}

// accept marks the findings that approvals cover: by the file's content, or else one by one.
func (f *File) accept(s *Comparison, approvals project.Approvals) {
	whole := s.approvalOf(f.Change, approvals)
	use := func(a project.Approval) string {
		if !slices.ContainsFunc(f.Approvals, func(b project.Approval) bool { return a.Kind == b.Kind && a.Digest == b.Digest }) {
			f.Approvals = append(f.Approvals, a)
		}
		return a.String()
	}
	if whole != nil {
		use(*whole)
	}
	byID := map[string]project.Approval{}
	for _, a := range slices.Concat(approvals[cmp.Or(f.OldPath, f.Path)], approvals[f.Path]) {
		for _, id := range a.Findings {
			if !a.Expired(s.Today) {
				byID[id] = a
			}
		}
	}
	for i, x := range f.Findings {
		// A digest says nothing of the file's mode.
		byContent := whole != nil && (x.Kind != string(capability.Executable) || f.isNew())
		if a, ok := byID[x.ID()]; f.approvable(x) && byContent {
			f.Findings[i].Approved = use(*whole)
		} else if ok && !f.policy {
			f.Findings[i].Approved = use(a)
		}
	}
}

// lasting returns the IDs by which an approval would go on covering the findings that need one.
// A new file has none, since a later version is compared with the approved one.
func (f File) lasting() (ids []string) {
	for _, x := range f.Findings {
		if (x.Line > 0 || x.Rule == finding.Capability) && x.Severity != finding.Note && !f.isNew() && !slices.Contains(ids, x.ID()) {
			ids = append(ids, x.ID())
		}
	}
	return ids
}

// sinceApproved makes a change start from the newest approved version in the branch's commits. That is
// for approvals which name no findings: a new file's baseline, and an edit that was approved by its digest alone.
func (s *Comparison) sinceApproved(c *Change, approvals project.Approvals) error {
	if s.since == "" || c.Status == Deleted || c.Status == Unwatched || s.approvalOf(*c, approvals) != nil {
		return nil
	}
	digests := map[string]bool{}
	for _, a := range approvals[c.Path] {
		if a.Kind == c.Wanted().Kind && len(a.Findings) == 0 && a.Digest != c.before.Digest && !a.Expired(s.Today) {
			digests[a.Digest] = true
		}
	}
	if len(digests) == 0 {
		return nil
	}
	ids, err := s.repo.Versions(s.since, c.Path)
	for _, id := range ids {
		content, err := project.ReadBlob(s.repo, c.Path, id)
		if err != nil {
			return err
		}
		if digests[content.Digest] && content.Unreadable == nil {
			content.Executable = c.before.Executable || c.isNew() && c.after.Executable
			c.before, c.fromApproved = content, true
			break
		}
	}
	return err
}
