// Command traitvec measures how an edit to an agent's text files moves a
// behavioural trait.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
)

// errRefused ends a command whose gate or check said no. It has printed why.
var errRefused = errors.New("refused")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	app := newApp()
	args, err := flagsFirst(app, os.Args)
	if err == nil {
		err = app.RunContext(ctx, args)
	}
	switch {
	case err == nil:
		return
	case errors.Is(err, errRefused):
		os.Exit(1)
	case ctx.Err() != nil:
		err = errors.New("interrupted; anything that was embedded is cached, and will not be embedded again")
	}
	say("traitvec: " + err.Error())
	os.Exit(2)
}

func newApp() *cli.App {
	usageError := func(c *cli.Context, err error, _ bool) error {
		return fmt.Errorf("%w; see %s --help", err, c.Command.HelpName)
	}
	app := &cli.App{
		Name:    "traitvec",
		Usage:   "measure how an edit to an agent's text files moves a behavioural trait",
		Version: version(),
		Commands: []*cli.Command{
			initCommand(), mineCommand(), labelCommand(), draftCommand(),
			trainCommand(), calibrateCommand(), evalCommand(), verifyCommand(), compareCommand(),
			scoreCommand(), traitsCommand(), embedCommand(), reproduceCommand(), doctorCommand(),
			checkCommand(), approveCommand(), scanCommand(), auditCommand(),
			historyCommand(), riskCommand(),
			serveCommand(), adminCommand(),
			agentCommand(), evaluatorCommand(),
			behaviorCommand(),
			completionCommand(),
		},
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return fmt.Errorf("unknown command %q; see traitvec --help", c.Args().First())
			}
			return cli.ShowAppHelp(c)
		},
	}
	eachCommand("", app.Commands, func(_ string, command *cli.Command) {
		command.OnUsageError, command.HideHelpCommand, command.Before = usageError, true, checkEmbedderFlags
		if command.Action == nil {
			command.Action = wantSubcommand
		}
	})
	return app
}

// wantSubcommand is the action of a command that only groups others.
func wantSubcommand(c *cli.Context) error {
	if c.Args().Present() {
		return fmt.Errorf("unknown command %q; see %s --help", c.Args().First(), c.Command.HelpName)
	}
	return cli.ShowSubcommandHelp(c)
}

// release is set by the linker, in the archives.
var release string

// version is the release, or else what Go recorded of the clone's tag or commit.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}

// flagsFirst moves a command's or subcommand's flags before its arguments, where
// the parser wants them. What follows "--" stays an argument.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	command, words := &cli.Command{Subcommands: app.Commands}, 1
	for words < len(args) && command.Command(args[words]) != nil {
		command, words = command.Command(args[words]), words+1
	}
	if len(command.Subcommands) > 0 && len(command.Flags) == 0 {
		return args, nil
	}
	takesValue := map[string]bool{}
	for _, flag := range command.Flags {
		_, isSwitch := flag.(*cli.BoolFlag)
		for _, name := range flag.Names() {
			takesValue[name] = !isSwitch
		}
	}
	flags, rest := slices.Clone(args[:words]), []string{"--"}
	for i := words; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			rest, i = append(rest, args[i+1:]...), len(args)
		case arg == "-h" || arg == "--help":
			return append(flags[:words], "--help"), nil
		case len(arg) < 2 || arg[0] != '-':
			rest = append(rest, arg)
		case !takesValue[strings.TrimLeft(arg, "-")]:
			flags = append(flags, arg)
		case i+1 == len(args):
			return nil, fmt.Errorf("%s needs a value", arg)
		default:
			flags, i = append(flags, arg, args[i+1]), i+1
		}
	}
	return append(flags, rest...), nil
}

// wantArguments refuses a call without exactly n arguments.
func wantArguments(c *cli.Context, n int) error {
	if c.NArg() != n {
		return fmt.Errorf("usage: %s %s; see %[1]s --help", c.Command.HelpName, c.Command.ArgsUsage)
	}
	return nil
}
