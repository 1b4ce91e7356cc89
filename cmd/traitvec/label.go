package main

import "github.com/urfave/cli/v2"

func labelCommand() *cli.Command {
	return &cli.Command{Name: "label", Usage: "label a dataset's pairs in the terminal", Hidden: true}
}
