package main

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/protocol/server/store"
	"github.com/traitvec/traitvec/internal/plain"
)

func adminCommand() *cli.Command {
	flags := func(more ...cli.Flag) []cli.Flag { return append(more, databaseFlag(), jsonFlag()) }
	return &cli.Command{
		Name:        "admin",
		Usage:       "issue and revoke agents' tokens, and verify the server's log",
		Description: "It works on the database itself, whether or not the server is running.",
		Subcommands: []*cli.Command{
			{Name: "issue", Usage: "print a new token for an agent; only its hash is kept", ArgsUsage: "AGENT", Flags: flags(), Action: runIssue},
			{Name: "revoke", Usage: "end an agent's token at once", ArgsUsage: "AGENT", Flags: flags(), Action: runRevoke},
			{Name: "agents", Usage: "list the agents", Flags: flags(), Action: runAgents},
			{
				Name: "verify", Usage: "check the log's chain of hashes, and the results against it", Action: runVerifyLog,
				Flags: flags(&cli.StringFlag{Name: "head", Usage: "also check that the log still holds `HASH`, an earlier head"}),
			},
		},
	}
}

// withStore checks the number of arguments, and calls use with the database that --db names.
func withStore(c *cli.Context, arguments int, create bool, use func(*store.Store) error) error {
	if err := wantArguments(c, arguments); err != nil {
		return err
	}
	db, err := store.Open(c.Context, c.String("db"), create)
	if err != nil {
		return err
	}
	return cmp.Or(use(db), db.Close())
}

func showTokenHolder(c *cli.Context, a store.Agent) error {
	if a.Revoked {
		return show(c, a, a.Name+"  revoked\n")
	}
	return show(c, a, a.Name+"\n")
}

func runIssue(c *cli.Context) error {
	return withStore(c, 1, true, func(db *store.Store) error {
		token, err := db.Issue(c.Context, c.Args().First())
		if err != nil {
			return err
		}
		return show(c, map[string]string{"agent": c.Args().First(), "token": token}, token+"\n")
	})
}

func runRevoke(c *cli.Context) error {
	return withStore(c, 1, false, func(db *store.Store) error {
		if err := db.Revoke(c.Context, c.Args().First()); err != nil {
			return err
		}
		return showTokenHolder(c, store.Agent{Name: c.Args().First(), Revoked: true})
	})
}

func runAgents(c *cli.Context) error {
	return withStore(c, 0, false, func(db *store.Store) error {
		agents, err := db.Agents(c.Context)
		for i := 0; err == nil && i < len(agents); i++ {
			err = showTokenHolder(c, agents[i])
		}
		return err
	})
}

func runVerifyLog(c *cli.Context) error {
	return withStore(c, 0, false, func(db *store.Store) error {
		a, err := db.Verify(c.Context, c.String("head"))
		if err != nil {
			return err
		}
		if !a.Verified {
			return cmp.Or(show(c, a, "NOT VERIFIED: "+plain.Line(a.Problem)+"\n"), errRefused)
		}
		return show(c, a, fmt.Sprintf("verified: entries %d, results %d, head %s\n", a.Entries, a.Results, cmp.Or(a.Head, "none")))
	})
}
