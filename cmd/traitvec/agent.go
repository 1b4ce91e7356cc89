package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/agent"
	"github.com/traitvec/traitvec/cmd/internal/sandbox"
	"github.com/traitvec/traitvec/cmd/internal/track/snapshot"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/plain"
)

func agentCommand() *cli.Command {
	const requester, executor = "As the requester", "As the executor"
	traits := &cli.StringSliceFlag{Name: "trait", Aliases: []string{"t"}, Usage: "the name of a `TRAIT` that the server has; repeat for several", DefaultText: "all"}
	wait := &cli.DurationFlag{Name: "wait", Usage: "wait up to `TIME` for the result; 0 prints the task as it is", Value: time.Hour}
	return &cli.Command{
		Name:  "agent",
		Usage: "evaluate another agent, or be evaluated, through a traitvec server",
		Subcommands: []*cli.Command{
			agentVerb(requester, "request EXECUTOR", "ask for an evaluation, wait, and exit 1 if it needs review", 1, 1, agentRequest, traits, wait),
			agentVerb(requester, "result TASK", "wait for an earlier request, and exit 1 if it needs review", 1, 1, agentResult, wait),
			agentVerb(requester, "trajectory EXECUTOR", "list every result so far, with the running levels", 1, 1, agentTrajectory),
			agentVerb(executor, "allow [REQUESTER]", "let an agent evaluate this one, and list those that may", 0, 1, agentAllow),
			agentVerb(executor, "disallow REQUESTER", "withdraw that leave, and decline the agent's open tasks", 1, 1, agentAllow),
			agentVerb(executor, "inbox", "list the pending tasks", 0, 0, agentInbox),
			agentVerb(executor, "decline TASK", "close a task without a result", 1, 1, agentDecline, stateFlag(),
				&cli.StringFlag{Name: "reason", Usage: "tell the requester `WHY`"}),
			agentVerb(executor, "evaluate [BEFORE] AFTER", "accept the pending tasks, and submit what changed; BEFORE defaults to what was last evaluated", 1, 2, agentEvaluate, executorFlags(
				&cli.StringFlag{Name: "task", Usage: "accept only the task with this `ID`"},
				&cli.DurationFlag{Name: "wait", Usage: "poll for up to `TIME` while no task is pending"})...),
			agentVerb("As both", "sync FOLDER", "evaluate what changed since the last success, and exit 1 if it needs review; fit for cron", 1, 1, agentSync, executorFlags(traits)...),
		},
	}
}

// agentVerb is a subcommand that takes from least to most arguments, and talks to the server.
func agentVerb(role, synopsis, usage string, least, most int, run func(*cli.Context, *protocol.Client) error, flags ...cli.Flag) *cli.Command {
	const server = "Server (the token is read from TRAITVEC_TOKEN, or a file):"
	name, arguments, _ := strings.Cut(synopsis, " ")
	return &cli.Command{
		Category: role, Name: name, ArgsUsage: arguments, Usage: usage,
		Flags: append(flags, jsonFlag(),
			&cli.StringFlag{Category: server, Name: "url", Usage: "the `URL` of traitvec serve", EnvVars: []string{"TRAITVEC_URL"}},
			&cli.StringFlag{Category: server, Name: "token-file", Usage: "read this agent's token from `FILE`", EnvVars: []string{"TRAITVEC_TOKEN_FILE"}}),
		Action: func(c *cli.Context) error {
			if err := wantArguments(c, min(max(c.NArg(), least), most)); err != nil {
				return err
			}
			client, err := agentClient(c)
			if err != nil {
				return err
			}
			return run(c, client)
		},
	}
}

func agentClient(c *cli.Context) (client *protocol.Client, err error) {
	token := os.Getenv("TRAITVEC_TOKEN")
	if file := c.String("token-file"); file != "" {
		if token, err = dataset.ReadText(file); err != nil {
			return nil, err
		}
	}
	switch {
	case c.String("url") == "":
		return nil, errors.New("no server is named; give --url, or set TRAITVEC_URL")
	case len(strings.Fields(token)) != 1:
		return nil, errors.New("one token is needed; put it alone in TRAITVEC_TOKEN, or in the file that --token-file names")
	}
	return protocol.NewClient(c.String("url"), token)
}

func stateFlag() cli.Flag {
	return &cli.StringFlag{Name: "state", Usage: "keep the salt and the last evaluated files in `DIR`", DefaultText: "traitvec/agent in the user's configuration folder", EnvVars: []string{"TRAITVEC_STATE"}}
}

func executorFlags(flags ...cli.Flag) []cli.Flag {
	return append(flags, stateFlag(), modelFolderFlag(),
		&cli.StringFlag{Name: "repo", Usage: "read the arguments as revisions of the git repository in `DIR`, and not as folders"},
		&cli.StringFlag{Name: "runtime", Usage: "run the pinned image with `KIND`: auto, podman, docker or bubblewrap; binary runs this program and --model in its place, which the result records", Value: sandbox.Auto},
		&cli.BoolFlag{Name: "restart", Usage: "begin a new chain if the last one cannot be continued, which the requester sees", DisableDefaultText: true},
		&cli.BoolFlag{Name: "reveal-paths", Usage: "send the changed files' paths", DisableDefaultText: true})
}

// show prints v under --json, and else the text.
func show(c *cli.Context, v any, text string) error {
	if c.Bool("json") {
		return printJSON(v)
	}
	_, err := os.Stdout.WriteString(text)
	return err
}

func agentRequest(c *cli.Context, client *protocol.Client) error {
	task, err := client.Request(c.Context, protocol.Request{Executor: c.Args().First(), Traits: c.StringSlice("trait")})
	if err != nil {
		return err
	}
	return awaitTask(c, client, task)
}

func agentResult(c *cli.Context, client *protocol.Client) error {
	task, err := client.Task(c.Context, c.Args().First())
	if err != nil {
		return err
	}
	return awaitTask(c, client, task)
}

func awaitTask(c *cli.Context, client *protocol.Client, task *protocol.Task) (err error) {
	if id, wait := task.ID, c.Duration("wait"); task.State.Open() {
		if wait <= 0 {
			return show(c, task, agent.FormatTask(*task))
		}
		say(fmt.Sprintf("task %s: waiting for %s", id, task.Executor))
		ctx, cancel := context.WithTimeout(c.Context, wait)
		defer cancel()
		if task, err = client.Wait(ctx, id, agent.PollInterval); err != nil {
			return fmt.Errorf("no result yet (%w); go on with: traitvec agent result %s", err, id)
		}
	}
	switch {
	case task.State != protocol.Done:
		return fmt.Errorf("task %s is %s: %s", task.ID, task.State, cmp.Or(task.Reason, task.Executor+" submitted nothing"))
	case task.Result == nil:
		return fmt.Errorf("task %s is done, and only %s sees its result", task.ID, task.Requester)
	}
	if err = show(c, task.Result, agent.Format(*task.Result)); err == nil && agent.NeedsReview(*task.Result) {
		return errRefused
	}
	return err
}

func agentTrajectory(c *cli.Context, client *protocol.Client) error {
	results, err := client.Trajectory(c.Context, c.Args().First())
	if err == nil && len(results) == 0 {
		say("there is no result of " + c.Args().First() + " yet")
	}
	for _, r := range results {
		err = cmp.Or(err, show(c, r, agent.Format(r)))
	}
	return err
}

func agentAllow(c *cli.Context, client *protocol.Client) (err error) {
	var me protocol.Me
	switch {
	case c.NArg() == 0:
		me, err = client.Me(c.Context)
	case c.Command.Name == "allow":
		me, err = client.Allow(c.Context, c.Args().First())
	default:
		me, err = client.Disallow(c.Context, c.Args().First())
	}
	if err != nil {
		return err
	}
	return show(c, me, plain.Line(me.Name+" may be evaluated by: "+strings.Join(append([]string{"itself"}, me.Allowed...), ", "))+"\n")
}

func agentInbox(c *cli.Context, client *protocol.Client) error {
	tasks, err := client.Inbox(c.Context)
	for _, task := range tasks {
		err = cmp.Or(err, show(c, task, agent.FormatTask(task)))
	}
	return err
}

func openState(c *cli.Context) (*agent.State, error) {
	dir := c.String("state")
	if dir == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("%w; give --state", err)
		}
		dir = filepath.Join(config, "traitvec", "agent")
	}
	return agent.OpenState(c.Context, dir, strings.TrimRight(c.String("url"), "/"), func() { say("waiting for another run that uses " + dir) })
}

func agentDecline(c *cli.Context, client *protocol.Client) error {
	state, err := openState(c)
	if err != nil {
		return err
	}
	defer func() { _ = state.Close() }()
	task, err := client.Decline(c.Context, c.Args().First(), protocol.Refusal{Claim: state.Claim(c.Args().First()), Reason: c.String("reason")})
	if err != nil {
		return err
	}
	return show(c, task, agent.FormatTask(*task))
}

// asExecutor holds the state, and only then reads the files that the arguments
// name, so that a run that waited does not submit older files than the last one.
func asExecutor(c *cli.Context, client *protocol.Client, run func(x *agent.Executor, before, after agent.Files) error) (err error) {
	x := &agent.Executor{Client: client, Runtime: protocol.Runtime{Version: version()}, Restart: c.Bool("restart"), RevealPaths: c.Bool("reveal-paths"), Warn: warn}
	if x.Run, x.Runtime.Kind, err = chooseEvaluator(c); err != nil {
		return err
	}
	if x.State, err = openState(c); err != nil {
		return err
	}
	defer func() { _ = x.State.Close() }()
	var before, after agent.Files
	for _, name := range c.Args().Slice() {
		before = after
		if after, err = snapshot.Read(c.Context, c.String("repo"), name); err != nil {
			return fmt.Errorf("in %s: %w", name, err)
		}
		if len(after) == 0 {
			warn(name + " holds no agent file; list others under include in .traitvec.yaml")
		}
	}
	return run(x, before, after)
}

func agentEvaluate(c *cli.Context, client *protocol.Client) (err error) {
	tasks := []protocol.Task{{ID: c.String("task")}}
	if !c.IsSet("task") {
		if tasks, err = agent.Pending(c.Context, client, c.Duration("wait")); len(tasks) == 0 {
			return err
		}
	}
	return asExecutor(c, client, func(x *agent.Executor, before, after agent.Files) (failures error) {
		for _, task := range tasks {
			switch outcome, err := x.Evaluate(c.Context, task.ID, before, after); {
			case err == nil:
				failures = errors.Join(failures, show(c, outcome, outcome.String()))
			case agent.Lost(err) && !c.IsSet("task"):
				warn(fmt.Sprintf("task %s: %v", task.ID, err))
			default:
				failures = errors.Join(failures, fmt.Errorf("--task %s: %w", task.ID, err))
			}
		}
		return failures
	})
}

func agentSync(c *cli.Context, client *protocol.Client) error {
	var verdict error
	err := asExecutor(c, client, func(x *agent.Executor, _, files agent.Files) error {
		return x.Sync(c.Context, files, c.StringSlice("trait"), func(r protocol.Result) error {
			if agent.NeedsReview(r) {
				verdict = errRefused
			}
			return show(c, r, agent.Format(r))
		})
	})
	return cmp.Or(err, verdict)
}
