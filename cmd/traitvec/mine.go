package main

import "github.com/urfave/cli/v2"

func mineCommand() *cli.Command {
	return &cli.Command{Name: "mine", Usage: "turn a repository's history into pairs to label", Hidden: true}
}
