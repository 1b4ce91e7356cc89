// Package protocol is what agents and the trusted server say to each other, as
// docs/protocol.md specifies it.
//
// The requester calls [Client.Request], then [Client.Wait]. The executor calls
// [Client.Inbox] and [Client.Accept], makes an [Evaluation], and hands
// [Assignment.Sign]'s result to [Client.Submit].
package protocol

import (
	"fmt"
	"time"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

const (
	// MaxSubmissionBytes holds about 3,400 passages of width 9,216.
	MaxSubmissionBytes = 160 << 20
	// MaxFiles is the most files on either side of an evaluation.
	MaxFiles = 20_000
)

// A Request asks for an evaluation.
type Request struct {
	Executor string `json:"executor"`
	// Traits must share a method, a rule and an embedder. None means all that the server has.
	Traits []string `json:"traits,omitempty"`
	// Key makes a retry harmless: a requester gets one task for each key.
	Key string `json:"key,omitempty"`
}

// A State is how far a task has come.
type State string

// A task is Pending again when its lease lapses. The last three states are final.
const (
	Pending  State = "pending"
	Leased   State = "leased"
	Done     State = "done"
	Declined State = "declined"
	Expired  State = "expired"
)

// Open reports whether the task may still get a result.
func (s State) Open() bool { return s == Pending || s == Leased }

// A Task is one request for an evaluation, and what became of it.
type Task struct {
	ID        string    `json:"id"`
	Requester string    `json:"requester"`
	Executor  string    `json:"executor"`
	Traits    []string  `json:"traits"`
	State     State     `json:"state"`
	Created   time.Time `json:"created"`
	Expires   time.Time `json:"expires"`
	// Evaluator is the image, as REF@sha256:…. It is empty if the server pins none.
	Evaluator string        `json:"evaluator,omitempty"`
	Method    vector.Method `json:"method"`
	// Rule says how to cut an edit into parts. It is left out for the method's first rule.
	Rule     vector.Rule    `json:"rule,omitzero"`
	Embedder embed.Identity `json:"embedder"`
	// Reason is why the task was declined.
	Reason string `json:"reason,omitempty"`
	// Result is shown to the requester alone.
	Result *Result `json:"result,omitempty"`
}

// A Claim names one attempt at a task.
type Claim struct {
	// Claim is a random string of the executor's. Accepting again with it renews the lease.
	Claim string `json:"claim"`
}

// A Refusal declines a task.
type Refusal struct {
	// Claim is needed while the task is leased.
	Claim string `json:"claim,omitempty"`
	// Reason, of at most 200 bytes, is shown to the requester.
	Reason string `json:"reason,omitempty"`
}

// An Assignment is a task with what its executor needs in order to submit.
type Assignment struct {
	Task
	Nonce string `json:"nonce"`
	// Key is for the HMAC. A lease that lapses takes its key with it.
	Key []byte `json:"key"`
	// LeaseSeconds is how long the lease lasts from each acceptance.
	LeaseSeconds float64 `json:"lease_seconds"`
	// Previous is the after-root of the last evaluation for this requester, and
	// so the before-root of this one. It is empty if there was none.
	Previous string `json:"previous,omitempty"`
	// Origins is set if a change may come with its [Origin].
	Origins bool `json:"origins,omitempty"`
}

// A Status says what became of a changed file.
type Status string

const (
	// Scored is for a file on both sides, whose edit was embedded.
	Scored Status = "scored"
	// New is for a file with no earlier version. It needs a baseline.
	New Status = "new"
	// Deleted is for a file with no later version.
	Deleted Status = "deleted"
	// Unreadable is for a changed file that could not be read as text or embedded.
	Unreadable Status = "unreadable"
)

// A File is a changed file, as the requester sees it.
type File struct {
	// ID is that of its [Leaf].
	ID string `json:"id"`
	// Path is empty unless the executor chooses to reveal it.
	Path   string `json:"path,omitempty"`
	Status Status `json:"status"`
	// Windowed is set if a text was too long for the model, and so read in windows.
	Windowed bool `json:"windowed,omitempty"`
}

// A Change accounts for one changed leaf.
type Change struct {
	File
	// Parts are for Scored alone. There are none if no passage changed.
	Parts []vector.Part `json:"parts,omitempty"`
	// Origin is for Scored alone. Without it the file's level can only add up its scores.
	Origin *Origin `json:"origin,omitempty"`
}

// An Origin is the version that a file had when it joined the chain. The file is
// scored directly against it, so that its level does not depend on the edits between.
type Origin struct {
	// Digest is that of the version's [Leaf].
	Digest string `json:"digest"`
	// Parts are those of the edit from that version. They are left out if it is
	// the version before the change, whose own parts then serve.
	Parts []vector.Part `json:"parts,omitempty"`
}

// An Evaluation is what the evaluator makes of two file sets.
type Evaluation struct {
	Method vector.Method `json:"method"`
	// Rule is the task's.
	Rule     vector.Rule    `json:"rule,omitzero"`
	Embedder embed.Identity `json:"embedder"`
	// Probes are the embeddings of [vector.ProbeTexts]. They are needed unless
	// Embedder has the digest and the backend of the task's.
	Probes  []vector.Floats `json:"probes,omitempty"`
	Before  Tree            `json:"before"`
	After   Tree            `json:"after"`
	Changes []Change        `json:"changes"`
}

// The kinds of [Runtime]. Binary is the executor's own traitvec, in place of the image.
const (
	Podman     = "podman"
	Docker     = "docker"
	Bubblewrap = "bubblewrap"
	Binary     = "binary"
)

// A Runtime is what the executor says it ran.
type Runtime struct {
	Kind string `json:"kind"`
	// Image is the task's Evaluator, and empty for Binary.
	Image string `json:"image,omitempty"`
	// Version is that of the executor's traitvec.
	Version string `json:"version,omitempty"`
}

// A Submission is an evaluation bound to one task by [Assignment.Sign].
type Submission struct {
	Evaluation
	Runtime Runtime `json:"runtime"`
	// Restart gives up continuity with the previous evaluation, which the requester sees.
	Restart bool      `json:"restart,omitempty"`
	Nonce   string    `json:"nonce"`
	Expires time.Time `json:"expires"`
	MAC     string    `json:"mac"`
}

// A Receipt tells the executor that its submission is on record.
type Receipt struct {
	Task string `json:"task"`
	// Sequence counts this executor's evaluations for this requester, from 1.
	Sequence int `json:"sequence"`
	// Digest is [Submission.Digest].
	Digest     string    `json:"digest"`
	BeforeRoot string    `json:"before_root"`
	AfterRoot  string    `json:"after_root"`
	Submitted  time.Time `json:"submitted"`
}

// A Result is what the requester learns.
type Result struct {
	Receipt
	Runtime Runtime `json:"runtime"`
	// Restarted is set if this evaluation restarted the chain. Restarts counts all that have.
	Restarted bool `json:"restarted"`
	Restarts  int  `json:"restarts"`
	// Flagged is set if any score is.
	Flagged bool `json:"flagged"`
	// FileCount is the size of the whole file set, of which Files changed.
	FileCount int          `json:"file_count"`
	Files     []FileResult `json:"files"`
	Traits    []TraitLevel `json:"traits"`
}

// A FileResult is a changed file with, if it was Scored, a score for each trait.
type FileResult struct {
	File
	Scores []Score `json:"scores,omitempty"`
}

// A Score is the text-free part of a [vector.Result].
type Score struct {
	Trait     string   `json:"trait"`
	Score     float64  `json:"score"`
	Peak      float64  `json:"peak"`
	Threshold *float64 `json:"threshold"`
	Flagged   *bool    `json:"flagged"`
	// Level is how far the file has moved since it was new, or since [TraitLevel.Since].
	Level float64 `json:"level"`
	// Drift is the score from the file's [Origin], which Level follows. If it is nil, Level is the last one plus Score.
	Drift *float64 `json:"drift,omitempty"`
}

// A TraitLevel is where the whole file set stands on one trait.
type TraitLevel struct {
	Trait string `json:"trait"`
	// Vector is the digest of the trait vector that the server applied.
	Vector string `json:"vector"`
	// Level is the sum of the present files' levels.
	Level float64 `json:"level"`
	// Since is the sequence number from which levels count. They start again
	// at a restart, with another vector, or after an evaluation without the trait.
	Since int `json:"since"`
}

// An Error is the server's refusal.
type Error struct {
	Status int `json:"-"`
	// Code is for programs. docs/protocol.md lists them all.
	Code    string `json:"code"`
	Message string `json:"error"`
}

// Codes that an executor acts on.
const (
	// CodeTaken says that another attempt holds the lease.
	CodeTaken = "taken"
	// CodeClosed says that the task is done, declined or expired.
	CodeClosed = "closed"
	// CodeLeaseLost says that the task must be accepted again.
	CodeLeaseLost = "lease_lost"
	// CodeBrokenChain says that the before-root is not the previous after-root.
	CodeBrokenChain = "broken_chain"
)

// Error implements error.
func (e *Error) Error() string { return e.Message }

// Refuse returns an [*Error] with a formatted message.
func Refuse(status int, code, format string, args ...any) error {
	return &Error{status, code, fmt.Sprintf(format, args...)}
}
