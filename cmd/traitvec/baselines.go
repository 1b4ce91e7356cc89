package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/study/baseline"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/chat"
	"github.com/traitvec/traitvec/internal/httpjson"
	"github.com/traitvec/traitvec/vector"
)

func baselineFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "yara", Usage: "compare with the YARA rules in `FILE`, run over the added lines", KeepSpace: true},
		&cli.StringFlag{Name: "tfidf", Usage: "compare with a TF-IDF ridge trained on `DATASET`"},
		&cli.StringFlag{Name: "judge", Usage: "compare with an LLM judge at the OpenAI-compatible `URL`; its key is read from TRAITVEC_JUDGE_KEY"},
		&cli.StringFlag{Name: "judge-model", Usage: "the `NAME` of the judge's model"},
	}
}

type baselineRun func() (eval.Baseline, error)

// planBaselines checks the baselines' flags and files, and returns their slow work.
// The judge is last, so that no other failure wastes its replies.
func planBaselines(c *cli.Context, trait vector.Trait, pairs []dataset.Pair) (runs []baselineRun, _ error) {
	if files := c.StringSlice("yara"); len(files) > 0 {
		b, err := baseline.YARA(c.Context, files, pairs)
		if err != nil {
			return nil, err
		}
		runs = append(runs, func() (eval.Baseline, error) { return b, nil })
	}
	if c.IsSet("tfidf") {
		training, err := readDataset(c, c.String("tfidf"))
		if err == nil {
			err = training.CheckTrainable()
		}
		if err != nil {
			return nil, fmt.Errorf("--tfidf: %w", err)
		}
		runs = append(runs, func() (eval.Baseline, error) {
			return baseline.TFIDF(c.Context, training, pairs, steps("fitting TF-IDF"))
		})
	}
	if c.IsSet("judge") || c.IsSet("judge-model") {
		run, err := planJudge(c, trait, pairs)
		return append(runs, run), err
	}
	return runs, nil
}

func planJudge(c *cli.Context, trait vector.Trait, pairs []dataset.Pair) (baselineRun, error) {
	model, err := openJudge(c)
	if err != nil {
		return nil, err
	}
	if trait.Definition == "" {
		return nil, fmt.Errorf("the vector %s has no definition to give the judge; add one to its trait.yaml, and train again", trait.Name)
	}
	return func() (eval.Baseline, error) {
		b, err := baseline.Judge(c.Context, model, trait.Definition, pairs, steps("judging"))
		return b, withKeyRemedy(err)
	}, nil
}

func openJudge(c *cli.Context) (*chat.Client, error) {
	if c.String("judge") == "" || c.String("judge-model") == "" {
		return nil, errors.New("a judge needs both --judge URL and --judge-model NAME")
	}
	model, err := chat.New(c.String("judge"), c.String("judge-model"), os.Getenv("TRAITVEC_JUDGE_KEY"))
	if err != nil {
		return nil, fmt.Errorf("--judge: %w", err)
	}
	model.Warn = warnOf
	return model, nil
}

// withKeyRemedy adds the remedy to a judge's refusal of its key.
func withKeyRemedy(err error) error {
	if refusal, ok := errors.AsType[*httpjson.StatusError](err); ok && refusal.Code == http.StatusUnauthorized {
		return fmt.Errorf("%w; put the server's key in TRAITVEC_JUDGE_KEY", err)
	}
	return err
}

func steps(task string) func(done, total int) {
	var p progress
	return func(done, total int) { p.update(task, int64(done), int64(total)) }
}
