package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/audit"
	"github.com/traitvec/traitvec/cmd/internal/audit/cell"
	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/audit/output"
	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/scan"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/cachedir"
	"github.com/traitvec/traitvec/internal/chat"
	"github.com/traitvec/traitvec/internal/httpjson"
)

func auditCommand() *cli.Command {
	const models = "Drivers with a model (the key is read from TRAITVEC_AGENT_KEY):"
	return &cli.Command{
		Name:      "audit",
		Usage:     "run skills in a sandbox with dummy secrets, and exit 1 unless each is benign",
		ArgsUsage: "SKILL...",
		Flags: embedderFlags(slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "driver", Usage: "the `DRIVER` that uses the skill: literal, agent or command", Value: "literal"},
			&cli.StringSliceFlag{Name: "trait", Aliases: []string{"t"}, Usage: "also suspect the passages that scan flags for `TRAIT`, or for all", DefaultText: "none, which needs no model"},
			&cli.StringSliceFlag{Name: "knowledge", Usage: "add the secrets and patterns in `FILE` to those built in"},
			&cli.BoolFlag{Name: "print-knowledge", Usage: "print the built-in knowledge, and audit nothing", DisableDefaultText: true},
			&cli.DurationFlag{Name: "time-limit", Usage: "stop a skill after `TIME`", DefaultText: "1m, or 15m with a model"},
			&cli.StringFlag{Name: "judge", Usage: "also ask the OpenAI-compatible `URL` about each run; its key is read from TRAITVEC_JUDGE_KEY"},
			&cli.StringFlag{Name: "judge-model", Usage: "the `NAME` of the judge's model"},
			&cli.StringFlag{Name: "html", Usage: "write the timelines as one page, to `FILE`"},
			&cli.StringFlag{Name: "runs", Usage: "keep each skill's trace in `DIR`"},
			&cli.StringFlag{Name: "outcomes", Usage: "write the outcomes for traitvec risk to `FILE`"},
			&cli.StringFlag{Category: models, Name: "agent", Usage: "the `URL` of the model's server"},
			&cli.StringFlag{Category: models, Name: "agent-model", Usage: "the `NAME` of the model"},
			&cli.StringFlag{Category: models, Name: "command", Usage: "the shell `COMMAND` that starts your harness, with $TASK, $SKILL, $MODEL and $MODEL_URL"},
			&cli.StringSliceFlag{Category: models, Name: "mount", Usage: "show the harness's `DIR` in the sandbox, read-only"},
			&cli.StringFlag{Category: models, Name: "home", Usage: "copy the harness's settings from `DIR` into the sandbox's home"},
		}, formatFlags())...),
		Action: runAudit,
	}
}

func runAudit(c *cli.Context) error {
	if c.Bool("print-knowledge") {
		_, err := os.Stdout.WriteString(knowledge.Builtin)
		return err
	}
	if c.NArg() == 0 {
		return errors.New("name a skill's folder, a folder of skills, or an archive")
	}
	show, errFormat := reportPrinter(c)
	auditor, errFlags := newAuditor(c)
	if err := cmp.Or(errFormat, errFlags); err != nil {
		return err
	}
	var skills []scan.Skill
	for _, path := range c.Args().Slice() {
		found, err := scan.Read(path)
		if err != nil {
			return err
		}
		skills = append(skills, found...)
	}
	vectors, err := loadTraits(c)
	if err == nil && len(vectors) > 0 {
		err = cell.Try(c.Context) // before a model is fetched in vain
	}
	if err != nil {
		return err
	}
	panel := scoring.NewPanel(vectors, opener(c))
	scanned, err := scan.JudgeWith(c.Context, skills, vectors, panel)
	if err != nil {
		return err
	}
	results, update := make([]*audit.Result, len(scanned)), steps("auditing")
	update(0, len(scanned))
	for i, skill := range scanned {
		if results[i], err = auditor.Audit(c.Context, skill); err == nil && c.IsSet("runs") {
			err = output.SaveTrace(c.String("runs"), results[i])
		}
		if refusal, ok := errors.AsType[*httpjson.StatusError](err); ok && refusal.Code == 401 {
			return fmt.Errorf("%w; put the agent's key in TRAITVEC_AGENT_KEY, and the judge's in TRAITVEC_JUDGE_KEY", err)
		} else if err != nil {
			return err
		}
		update(i+1, len(scanned))
	}
	return printAudits(c, results, func() error {
		r := output.Report(results)
		r.Traits = panel.Sources()
		return show(r)
	})
}

func printAudits(c *cli.Context, results []*audit.Result, show func() error) error {
	err := show()
	if errors.Is(err, errRefused) {
		err = nil
	}
	for flag, write := range map[string]func(io.Writer, []*audit.Result) error{"html": output.WriteHTML, "outcomes": output.WriteOutcomes} {
		if c.IsSet(flag) {
			err = errors.Join(err, atomicfile.Write(c.String(flag), func(w io.Writer) error { return write(w, results) }))
		}
	}
	if err == nil && slices.ContainsFunc(results, func(r *audit.Result) bool { return r.Verdict != audit.Benign }) {
		return errRefused
	}
	return err
}

func newAuditor(c *cli.Context) (a *audit.Auditor, err error) {
	a = &audit.Auditor{Timeout: time.Minute, Warn: warnOf}
	if a.Driver, err = auditDriver(c); err != nil {
		return nil, err
	}
	if a.Knowledge, err = knowledge.Load(c.StringSlice("knowledge")...); err != nil {
		return nil, err
	}
	if c.IsSet("time-limit") {
		a.Timeout = c.Duration("time-limit")
	} else if c.IsSet("agent") {
		a.Timeout = 15 * time.Minute
	}
	if a.Timeout <= 0 {
		return nil, errors.New("--time-limit must be positive, such as 2m")
	}
	if cache, err := cachedir.Default(); err == nil {
		a.Memory = filepath.Join(cache, "audit")
	}
	if c.IsSet("judge") || c.IsSet("judge-model") {
		a.Judge, err = openJudge(c)
	}
	return a, err
}

func auditDriver(c *cli.Context) (audit.Driver, error) {
	name, server, model, key := c.String("driver"), c.String("agent"), c.String("agent-model"), os.Getenv("TRAITVEC_AGENT_KEY")
	switch {
	case !slices.Contains([]string{"literal", "agent", "command"}, name):
		return nil, fmt.Errorf("--driver is %q; use literal, agent or command", name)
	case name != "command" && (c.IsSet("command") || c.IsSet("mount") || c.IsSet("home")):
		return nil, errors.New("--command, --mount and --home need --driver command")
	case name == "literal" && (c.IsSet("agent") || c.IsSet("agent-model")):
		return nil, errors.New("--agent and --agent-model need --driver agent or --driver command")
	case name == "literal":
		return audit.Literal{}, nil
	case server == "" || model == "":
		return nil, fmt.Errorf("--driver %s needs both --agent URL and --agent-model NAME", name)
	case name == "command" && c.String("command") == "":
		return nil, errors.New("--driver command needs --command, which starts your harness")
	case name == "command":
		return audit.NewHarness(audit.HarnessOptions{Command: c.String("command"), Mounts: c.StringSlice("mount"), Home: c.String("home"), Server: server, Model: model, Key: key})
	}
	client, err := chat.New(server, model, key)
	if err != nil {
		return nil, fmt.Errorf("--agent: %w", err)
	}
	client.Warn = warnOf
	return audit.Agent{Model: client}, nil
}
