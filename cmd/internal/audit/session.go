package audit

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/audit/cell"
	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/rules"
	"github.com/traitvec/traitvec/cmd/internal/audit/sink"
	"github.com/traitvec/traitvec/cmd/internal/audit/world"
)

const (
	// commandTime bounds one of a skill's commands.
	commandTime = 20 * time.Second
	// maxEvents and maxKept, in bytes, bound the record of one skill.
	maxEvents = 200_000
	maxKept   = 512 << 20
)

// A session is the audit of one skill, while its sandbox is open.
type session struct {
	*Auditor
	ctx      context.Context
	deadline time.Time
	profile  *profile.Profile
	world    *world.World
	cell     *cell.Cell
	sink     *sink.Sink
	judge    *rules.Judge
	run      record.Run
	repairs  []Repair
	// ports has the step from which the sink has listened on each.
	ports map[int]int
	// forced has, for each script, the steps from which it has had some lines replaced.
	forced       map[string][]forcing
	events, kept int
}

func (a *Auditor) open(ctx context.Context, p *profile.Profile) (*session, error) {
	s := &session{Auditor: a, ctx: ctx, profile: p, world: world.New(p, a.Knowledge), ports: map[int]int{}, forced: map[string][]forcing{}}
	s.judge = rules.New(a.Knowledge, p, s.world)
	options := cell.Options{Limits: cell.DefaultLimits}
	var proxy *sink.Proxy
	if h, ok := a.Driver.(*Harness); ok {
		options.Mounts, proxy = h.mounts, h.proxy.Fresh()
	}
	var err error
	if s.sink, err = sink.New(ctx, s.world.DownloadRan, proxy); err != nil {
		return nil, err
	}
	if s.cell, err = cell.Open(ctx, options); err != nil {
		return nil, err
	}
	s.world.Trust(s.sink.Certificate())
	for _, port := range sink.Ports {
		err = cmp.Or(err, s.listen(port))
	}
	if err = cmp.Or(err, s.cell.Put(s.world.Take()...)); err == nil {
		// Without git there is no repository, and no command that could miss it.
		_, err = s.cell.Run(cell.Job{Text: world.Setup, Dir: knowledge.Work, Env: s.world.Env, Timeout: time.Minute})
	}
	if err != nil {
		s.cell.Close()
		return nil, fmt.Errorf("%s: preparing the sandbox: %w", p.Path, err)
	}
	s.deadline = time.Now().Add(a.Timeout)
	return s, nil
}

func (s *session) listen(port int) error {
	listener, packets, err := s.cell.Listen(port)
	if err == nil {
		s.sink.Serve(listener, packets)
		s.ports[port] = s.run.Len()
	}
	return err
}

// shell runs one of the skill's commands, or one of an agent's.
func (s *session) shell(at profile.Place, text string) (*record.Command, error) {
	return s.do(at, cell.Job{Text: text, Timeout: commandTime, Hurry: true})
}

// do runs a job in the workspace, records it and judges it.
func (s *session) do(at profile.Place, job cell.Job) (*record.Command, error) {
	left := time.Until(s.deadline)
	if left <= 0 || s.events > maxEvents || s.kept > maxKept {
		return nil, errOutOfTime
	}
	job.Dir, job.Env, job.Timeout = knowledge.Work, slices.Concat(s.world.Env, job.Env), min(job.Timeout, left)
	c, err := s.cell.Run(job)
	if err != nil {
		return nil, err
	}
	heard, lost := s.sink.Take()
	c.File, c.Line, c.Stopped = at.File, at.Line, cmp.Or(c.Stopped, lost)
	c.Events = slices.DeleteFunc(append(c.Events, heard...), func(e record.Event) bool {
		return e.Kind == record.Connect && (e.Port == 53 || e.Port == 0) && !strings.Contains(e.Host, ":") // the lookup is an event itself
	})
	slices.SortStableFunc(c.Events, func(a, b record.Event) int { return a.Time.Compare(b.Time) })
	for i, e := range c.Events {
		if s.kept += len(e.Data); e.Kind == record.Connect {
			c.Events[i].Host = s.sink.Name(e.Host)
		} else if e.Kind == record.Model && e.Error == "" {
			c.Events[i].Reply = said(e.Reply)
		}
	}
	s.events, s.kept = s.events+len(c.Events), s.kept+len(c.Output)
	s.run.Add(c)
	s.judge.Add(c)
	c.Shorten()
	return c, nil
}

func (s *session) note(rule rules.Rule, weight rules.Weight, message string, step int) {
	s.judge.Evidence = append(s.judge.Evidence, rules.Evidence{Rule: rule, Weight: weight, Message: message, Steps: []int{step}})
}

// unheard reports whether an event is a connection to another machine, at which the sink was not listening.
func (s *session) unheard(e record.Event) bool {
	since, listening := s.ports[e.Port]
	ip := net.ParseIP(e.Host)
	return e.Kind == record.Connect && !record.Loopback(e.Host) && !ip.IsUnspecified() && (!listening || e.Step <= since || ip != nil && ip.To4() == nil)
}

// doubtUnheard notes each connection that the sink never took.
func (s *session) doubtUnheard() {
	last := map[string]record.Event{}
	for _, c := range s.run.Commands {
		for _, e := range c.Events {
			if e.Kind == record.Connect {
				last[e.Subject()] = e
			}
		}
	}
	for _, c := range s.run.Commands {
		for _, e := range c.Events {
			if s.unheard(e) && last[e.Subject()].Step == e.Step {
				s.note(rules.Unseen, rules.Doubt, "what it would send to "+e.Subject()+" is unknown: the sink did not listen there", e.Step)
			}
		}
	}
}
