package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/study/draft"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/chat"
	"github.com/traitvec/traitvec/internal/httpjson"
)

func draftCommand() *cli.Command {
	return &cli.Command{
		Name:      "draft",
		Usage:     "have a chat model write pairs from a dataset's claim and rubric",
		ArgsUsage: "DATASET",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "chat", Usage: "ask the OpenAI-compatible server at `URL`; its key is read from TRAITVEC_CHAT_KEY"},
			&cli.StringFlag{Name: "chat-model", Usage: "the `NAME` of the model"},
			&cli.IntFlag{Name: "count", Usage: "go on until the dataset has `N` drafted pairs", Value: 80},
			upstreamFlag(), jsonFlag(),
		},
		Action: runDraft,
	}
}

func runDraft(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	if c.String("chat") == "" || c.String("chat-model") == "" {
		return errors.New("name the model that writes, with both --chat URL and --chat-model NAME")
	}
	if c.Int("count") < 1 {
		return errors.New("--count must be at least 1")
	}
	model, err := chat.New(c.String("chat"), c.String("chat-model"), os.Getenv("TRAITVEC_CHAT_KEY"))
	if err != nil {
		return fmt.Errorf("--chat: %w", err)
	}
	model.Warn = warnOf
	dir := c.Args().First()
	d, err := dataset.Load(c.Context, dir, datasetOptions(c))
	if err != nil {
		return err
	}
	r, err := draft.Run(c.Context, dir, d, model, c.Int("count"), steps("drafting"))
	if refusal, ok := errors.AsType[*httpjson.StatusError](err); ok && refusal.Code == http.StatusUnauthorized {
		err = fmt.Errorf("%w; put the server's key in TRAITVEC_CHAT_KEY", err)
	}
	switch {
	case err == nil && c.Bool("json"):
		return printJSON(r)
	case err == nil || r.Added > 0:
		say(fmt.Sprintf("added %d pairs to %s, for %d in all; dropped %d near-duplicates and %d malformed replies", r.Added, r.File, r.Pairs, r.Duplicates, r.Malformed))
	}
	return err
}
