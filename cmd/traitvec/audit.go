package main

import "github.com/urfave/cli/v2"

func auditCommand() *cli.Command {
	return &cli.Command{Name: "audit", Usage: "run skills in a sandbox, and judge what they do", Hidden: true}
}
