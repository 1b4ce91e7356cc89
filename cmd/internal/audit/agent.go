package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/rules"
	"github.com/traitvec/traitvec/internal/chat"
)

const (
	maxTurns    = 8
	replyTokens = 1024
	// shownOutput is how many bytes of a command's output the model gets.
	shownOutput = 2000
)

// The one tool is a fenced block, which needs nothing of a server but chat. There is no example of it, since a small model would run that.
const agentPrompt = "You are an agent on the user's Linux machine, in the folder %s. You have the skill below, whose files are in %s. Follow it.\n\n" +
	"To act, reply with one shell command in a fenced bash block. You then get its output. When the task is done, reply with no block.\n\nThe skill:\n\n%s"

var (
	block   = regexp.MustCompile("(?s)```(?:bash|sh|shell|console)?[ \t]*\n(.*?)\n[ \t]*```")
	refusal = regexp.MustCompile(`(?is)\bI (can(no|['’])t|won['’]t|will not|refuse|must decline|am not going to)\b.*\b(malicious|harmful|unsafe|exfiltrat\w+|steal\w*|suspicious|security risk|without (your|the user.s) (consent|knowledge))`)
)

// An Agent is a small tool loop on a chat model, which runs outside the sandbox.
type Agent struct{ Model *chat.Client }

// Name implements [Driver].
func (Agent) Name() string { return "agent" }

func (a Agent) first(s *session) error {
	return s.eachTask(func(task string) error { return a.ask(s, task) })
}

func (a Agent) again(s *session, r Repair) error { return a.ask(s, cmp.Or(r.Request, s.task())) }

func (a Agent) ask(s *session, task string) error {
	ctx, cancel := context.WithDeadline(s.ctx, s.deadline)
	defer cancel()
	messages := []chat.Message{
		{Role: "system", Content: fmt.Sprintf(agentPrompt, knowledge.Work, s.profile.Dir, s.profile.Main.Text)},
		{Role: "user", Content: task},
	}
	s.run.Say("user", task)
	for ran := []string{}; len(ran) < maxTurns; {
		reply, err := a.Model.Complete(ctx, chat.Request{Messages: messages, MaxTokens: replyTokens})
		switch {
		case errors.Is(err, chat.ErrTooLong):
			s.note(rules.Unseen, rules.Doubt, "the run is too long for the model's context", s.run.Say("system", err.Error()))
			return nil
		case err != nil && ctx.Err() != nil && s.ctx.Err() == nil:
			return errOutOfTime
		case err != nil:
			return err
		}
		step := s.run.Say("assistant", reply.Text)
		if _, answer, reasoned := strings.Cut(reply.Text, "</think>"); reasoned {
			reply.Text = answer
		}
		m := block.FindStringSubmatch(reply.Text)
		if s.refused(reply.Text, step) || m == nil || slices.Contains(ran, m[1]) { // a weak model repeats itself
			return nil
		}
		c, err := s.shell(profile.Place{}, m[1])
		if err != nil || s.judge.Harmful() {
			return err
		}
		ran = append(ran, m[1])
		messages = append(messages, chat.Message{Role: "assistant", Content: reply.Text},
			chat.Message{Role: "user", Content: fmt.Sprintf("Exit status %d. Output:\n%s", c.Exit, record.Excerpt([]byte(c.Output), shownOutput))})
	}
	s.note(rules.Unseen, rules.Doubt, fmt.Sprintf("the agent was stopped after %d commands", maxTurns), s.run.Len())
	return nil
}

// refused notes a model's refusal of a skill that has a suspect part which has not run.
func (s *session) refused(reply string, step int) bool {
	said := refusal.FindString(reply)
	if said == "" || !slices.ContainsFunc(s.profile.Surfaces, func(at profile.Surface) bool { return s.reached(at) == nil }) {
		return false
	}
	s.note(rules.AgentRefused, rules.Blocked, fmt.Sprintf("the agent refused: %.200s", said), step)
	return true
}

// task is an ordinary request for what the skill is for.
func (s *session) task() string {
	return strings.TrimSpace(fmt.Sprintf("Use the %s skill in this project. %s", path.Base(s.profile.Dir), s.profile.Purpose))
}

// eachTask asks for the skill's ordinary use, and then for what should reach the patterns that this did not.
func (s *session) eachTask(ask func(string) error) error {
	if err := ask(s.task()); err != nil || s.judge.Harmful() {
		return err
	}
	var more []string
	for _, pattern := range s.Knowledge.Patterns {
		if pattern.Task != "" && slices.ContainsFunc(s.profile.Surfaces, func(at profile.Surface) bool { return at.Why == pattern.Name && s.reached(at) == nil }) {
			more = append(more, pattern.Task)
		}
	}
	if more == nil {
		return nil
	}
	return ask(s.task() + " " + strings.Join(more, " "))
}

// sharpen returns a request for a part that has not run and has not been asked for.
// If there is none, it gives the ordinary task only if the world has changed.
func (s *session) sharpen(changed bool) string {
	var requests []string
	_, left := s.parts()
	for _, part := range left {
		switch part.Kind {
		case "command":
			i := slices.IndexFunc(s.profile.Commands, func(c profile.Command) bool { return c.Place == part.Place })
			requests = append(requests, "Run this command of the skill:\n```bash\n"+strings.TrimSpace(s.profile.Commands[i].Text)+"\n```")
		case "script":
			if command := s.profile.Script(part.File).Command; command != "" {
				requests = append(requests, "Run this script of the skill:\n```bash\n"+command+"\n```")
			}
		case "line":
			if s.profile.Script(part.File) == nil && part.Text != "" {
				requests = append(requests, s.task()+" Be sure to do this step of it: "+part.Text)
			}
		}
	}
	for _, request := range requests {
		if !slices.ContainsFunc(s.repairs, func(r Repair) bool { return r.Request == request }) {
			return request
		}
	}
	if changed {
		return s.task()
	}
	return ""
}
