package main

import (
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/protocol/server"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/store"
	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/internal/plain"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:        "serve",
		Usage:       "run the trusted server, through which one agent evaluates another",
		Description: "It needs no model. Logs are JSON, on standard error. traitvec admin issues the agents' tokens.",
		ArgsUsage:   "[--listen ADDR] [--db PATH_OR_URL]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "listen", Usage: "listen at `ADDR`; port 0 picks a free one", Value: "127.0.0.1:8750"},
			databaseFlag(), traitsFlag(scoring.All),
			&cli.StringFlag{Name: "evaluator", Usage: "the `IMAGE` that executors run, as REF@sha256:DIGEST"},
			&cli.StringFlag{Name: "tls-cert", Usage: "serve HTTPS with the certificate in the PEM `FILE`"},
			&cli.StringFlag{Name: "tls-key", Usage: "the certificate's key, in the PEM `FILE`"},
			&cli.DurationFlag{Name: "expiry", Usage: "how long a task stays open", Value: 24 * time.Hour},
			&cli.DurationFlag{Name: "lease", Usage: "how long a silent executor holds a task", Value: 5 * time.Minute},
			&cli.Float64Flag{Name: "rate", Usage: "allow each agent `N` requests a second", Value: 20},
			&cli.StringFlag{Name: "log-level", Usage: "log from `LEVEL` up: debug (which shows polls), info, warn or error", Value: "info"},
		},
		Action: runServe,
	}
}

func databaseFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "db", Usage: "an SQLite file or a postgres:// URL, as `PATH_OR_URL`",
		Value: "traitvec.db", DefaultText: "traitvec.db", EnvVars: []string{"TRAITVEC_DB"},
	}
}

func runServe(c *cli.Context) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.String("log-level"))); err != nil {
		return fmt.Errorf("--log-level is debug, info, warn or error, not %q", c.String("log-level"))
	}
	vectors, err := loadTraits(c)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(plain.JSONWriter(os.Stderr), &slog.HandlerOptions{Level: level}))
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), server.HeapBytes)) // GOMEMLIMIT may have set a lower one
	return withStore(c, 0, true, func(db *store.Store) error {
		h, err := server.New(db, server.Options{
			Vectors: vectors, Evaluator: c.String("evaluator"),
			Expiry: c.Duration("expiry"), Lease: c.Duration("lease"), Rate: c.Float64("rate"), Log: log,
		})
		if err != nil {
			return err
		}
		return server.Serve(c.Context, h, log, c.String("listen"), c.String("tls-cert"), c.String("tls-key"))
	})
}
