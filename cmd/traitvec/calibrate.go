package main

import "github.com/urfave/cli/v2"

func calibrateCommand() *cli.Command {
	return &cli.Command{Name: "calibrate", Usage: "set a vector's threshold from a repository's history", Hidden: true}
}
