package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/track/report"
)

// formatFlags choose how findings are printed.
func formatFlags() []cli.Flag {
	return []cli.Flag{&cli.StringFlag{Name: "format", Usage: "print `FORMAT`: text, json, sarif, markdown or github", Value: "text"}, jsonFlag()}
}

// reportPrinter checks [formatFlags], before any work is done. What it returns
// prints a report, and then returns errRefused if a subject failed.
func reportPrinter(c *cli.Context) (func(report.Report) error, error) {
	name := c.String("format")
	if c.Bool("json") {
		if c.IsSet("format") && name != "json" {
			return nil, errors.New("--json and --format disagree; leave one of them out")
		}
		name = "json"
	}
	format, err := report.Named(name)
	return func(r report.Report) error {
		r.Version = version()
		out, err := format(r)
		if err != nil {
			return err
		}
		for _, notice := range r.Notices {
			if name == "json" {
				warn(notice.Message)
			}
		}
		if _, err = os.Stdout.WriteString(out); err == nil && r.Failed() > 0 {
			return errRefused
		}
		return err
	}, err
}
