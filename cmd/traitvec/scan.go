package main

import "github.com/urfave/cli/v2"

func scanCommand() *cli.Command {
	return &cli.Command{Name: "scan", Usage: "judge skills that have no history", Hidden: true}
}
