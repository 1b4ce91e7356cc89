package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/traits"
)

// bashScript takes the commands as a pattern, a case for each, and the traits.
// It never runs traitvec, so a half-typed command cannot start.
const bashScript = `_traitvec() {
	local i command=traitvec commands flags words typed=${COMP_WORDS[COMP_CWORD]}
	for ((i = 1; i < COMP_CWORD; i++)); do
		case "$command ${COMP_WORDS[i]}" in
		%s) command="$command ${COMP_WORDS[i]}" ;;
		esac
	done
	case $command in
%s	esac
	case "${COMP_WORDS[COMP_CWORD-1]} $typed" in
	"--trait "*) words=%q ;;
	*" -"*) words=$flags ;;
	*) words=$commands ;;
	esac
	COMPREPLY=($(compgen -W "$words" -- "$typed"))
}
complete -o default -F _traitvec traitvec
`

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print a script that completes commands, flags and traits in a shell",
		Description: `In ~/.bashrc or ~/.zshrc: eval "$(traitvec completion SHELL)". In config.fish: traitvec completion fish | source`,
		ArgsUsage:   "bash|zsh|fish",
		Action:      runCompletion,
	}
}

func runCompletion(c *cli.Context) (err error) {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	app, names := newApp(), strings.Join(append(traits.Names(), scoring.All), " ")
	var script string
	switch shell := c.Args().First(); shell {
	case "bash":
		script = bashCompletion(app, names)
	case "zsh":
		script = "autoload -U bashcompinit && bashcompinit\n" + bashCompletion(app, names)
	case "fish":
		if script, err = fishCompletion(app, names); err != nil {
			return err
		}
	default:
		return fmt.Errorf("there is no completion for %q; choose bash, zsh or fish", shell)
	}
	_, err = os.Stdout.WriteString(script)
	return err
}

// eachCommand visits commands and those under them, with the words that call each.
func eachCommand(prefix string, commands []*cli.Command, visit func(path string, command *cli.Command)) {
	for _, command := range commands {
		visit(prefix+command.Name, command)
		eachCommand(prefix+command.Name+" ", command.VisibleCommands(), visit)
	}
}

func bashCompletion(app *cli.App, traitNames string) string {
	root := &cli.Command{Name: app.Name, Subcommands: app.Commands, Flags: []cli.Flag{cli.VersionFlag}}
	var paths []string
	var cases strings.Builder
	eachCommand("", []*cli.Command{root}, func(path string, command *cli.Command) {
		var commands, flags []string
		for _, sub := range command.VisibleCommands() {
			commands = append(commands, sub.Name)
		}
		for _, flag := range append(command.VisibleFlags(), cli.HelpFlag) {
			flags = append(flags, "--"+flag.Names()[0])
		}
		paths = append(paths, fmt.Sprintf("%q", path))
		fmt.Fprintf(&cases, "\t%q) commands=%q flags=%q ;;\n", path, strings.Join(commands, " "), strings.Join(flags, " "))
	})
	return fmt.Sprintf(bashScript, strings.Join(paths, " | "), cases.String(), traitNames)
}

func fishCompletion(app *cli.App, traitNames string) (string, error) {
	// Most values are paths, which fish offers only for flags that are marked so.
	eachCommand("", app.Commands, func(_ string, command *cli.Command) {
		for _, flag := range command.Flags {
			switch flag := flag.(type) {
			case *cli.StringFlag:
				flag.TakesFile = true
			case *cli.StringSliceFlag:
				flag.TakesFile = true
			}
		}
	})
	script, err := app.ToFishCompletion()
	return script + fmt.Sprintf("complete -c traitvec -n 'not __fish_traitvec_no_subcommand' -l trait -r -a '%s'\n", traitNames), err
}
