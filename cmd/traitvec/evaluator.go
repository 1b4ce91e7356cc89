package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/evaluator"
	"github.com/traitvec/traitvec/cmd/internal/sandbox"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/internal/hub"
	"github.com/traitvec/traitvec/vector"
)

func evaluatorCommand() *cli.Command {
	return &cli.Command{
		Name:  "evaluator",
		Usage: "build the image that an evaluated agent runs",
		Subcommands: []*cli.Command{{
			Name:      "push",
			Usage:     "build the image of traitvec and a trait's model, push it, and print its name by digest",
			ArgsUsage: "REGISTRY/NAME[:TAG]",
			Flags: []cli.Flag{traitFlag(), modelFolderFlag(), jsonFlag(),
				&cli.StringFlag{Name: "binary", Usage: "the static Linux traitvec `FILE` to put in the image", DefaultText: "this program"}},
			Action: runPush,
		}, {
			Name:      "run",
			Usage:     "embed the edits in FOLDER/job.json, as the image does, and print JSON",
			ArgsUsage: "FOLDER",
			Flags:     []cli.Flag{modelFolderFlag()},
			Action:    runJob,
		}},
	}
}

func modelFolderFlag() cli.Flag {
	return &cli.StringFlag{Name: "model", Usage: "the model's `FOLDER`", DefaultText: "the trait's model, from the hub", EnvVars: []string{"TRAITVEC_MODEL"}}
}

// openExact opens a trait's model in this process, with no cache.
func openExact(c *cli.Context, want embed.Identity) (*local.Embedder, error) {
	var download progress
	return local.Open(c.Context, local.Options{
		Model: cmp.Or(c.String("model"), want.Model), Revision: want.Revision,
		Pooling: want.Pooling, Instruction: want.Instruction, Dimensions: want.Dimensions, Warn: warnOf,
		Progress: func(file string, done, total int64) { download.update("downloading "+file, done, total) },
	})
}

func runPush(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	v, err := loadTrait(c, c.String("trait"))
	if err != nil {
		return err
	}
	e, err := openExact(c, v.Embedder)
	if err != nil {
		return err
	}
	if err := v.Accepts(c.Context, e); err != nil {
		return err
	}
	if _, err := vector.NewProbes(c.Context, e); err != nil { // downloads the weights
		return err
	}
	model, program := cmp.Or(c.String("model"), v.Embedder.Model), c.String("binary")
	if id := e.Identity(); id.Revision != "" {
		model, err = hub.Snapshot(id.Model, id.Revision)
	}
	if err == nil && program == "" {
		program, err = os.Executable()
	}
	if err != nil {
		return err
	}
	image, err := evaluator.Push(c.Context, c.Args().First(), program, model)
	if err != nil {
		return err
	}
	return show(c, map[string]string{"image": image}, image+"\n")
}

func runJob(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	job, err := evaluator.ReadJob(c.Args().First())
	if err != nil {
		return err
	}
	e, err := openExact(c, job.Embedder)
	if err != nil {
		return err
	}
	out, err := job.Run(c.Context, e)
	if err != nil {
		return err
	}
	return printJSON(out)
}

type evaluatorFunc = func(context.Context, string, evaluator.Job) (evaluator.Output, error)

// chooseEvaluator returns the evaluator that --runtime names, and its kind.
func chooseEvaluator(c *cli.Context) (evaluatorFunc, string, error) {
	switch kind := c.String("runtime"); kind {
	case protocol.Binary:
		return func(ctx context.Context, _ string, job evaluator.Job) (evaluator.Output, error) {
			e, err := openExact(c, job.Embedder)
			if err != nil {
				return evaluator.Output{}, err
			}
			return job.Run(ctx, embed.Cached(e, embed.CacheOptions{Warn: warnOf}))
		}, kind, nil
	case sandbox.Auto, sandbox.Podman, sandbox.Docker, sandbox.Bubblewrap:
		cache, err := embed.DefaultCacheDir()
		if err != nil {
			return nil, "", err
		}
		box, err := sandbox.New(c.Context, kind, filepath.Join(cache, "evaluators"))
		if err != nil {
			return nil, "", fmt.Errorf("%w\nto run the evaluator, install podman, docker or bubblewrap, or choose --runtime %s", err, protocol.Binary)
		}
		return func(ctx context.Context, image string, job evaluator.Job) (evaluator.Output, error) {
			return evaluator.RunImage(ctx, box, image, job)
		}, box.Kind, nil
	default:
		return nil, "", fmt.Errorf("--runtime is %q; use auto, podman, docker, bubblewrap or binary", kind)
	}
}
