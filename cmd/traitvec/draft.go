package main

import "github.com/urfave/cli/v2"

func draftCommand() *cli.Command {
	return &cli.Command{Name: "draft", Usage: "ask a chat model for pairs", Hidden: true}
}
