package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/scoring/doctor"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/kernel"
	"github.com/traitvec/traitvec/internal/plain"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "show the kernels, model and cache in use, and check the backend",
		Flags: embedderFlags(
			&cli.StringFlag{Name: "trait", Aliases: []string{"t"}, Usage: "also check that `TRAIT`'s vector accepts this backend"},
			jsonFlag()),
		Action: runDoctor,
	}
}

type diagnosis struct {
	Version    string         `json:"version"`
	Kernels    string         `json:"kernels"`
	Cores      int            `json:"cores"`
	Cache      string         `json:"cache"`
	CacheBytes int64          `json:"cache_bytes"`
	Embedder   embed.Identity `json:"embedder"`
	Checks     []doctor.Check `json:"checks"`
}

func runDoctor(c *cli.Context) (err error) {
	if err := wantArguments(c, 0); err != nil {
		return err
	}
	d := diagnosis{Version: version(), Kernels: kernel.Name(), Cores: runtime.GOMAXPROCS(0)}
	if d.Cache, err = embed.DefaultCacheDir(); err != nil {
		return err
	}
	if d.CacheBytes, err = embed.CacheUsage(d.Cache); err != nil {
		return err
	}
	// What is known so far is worth having even if the model fails to open.
	if !c.Bool("json") {
		fmt.Printf("traitvec  %s\nkernels   %s, %d cores\ncache     %s, %d MiB\n", d.Version, d.Kernels, d.Cores, plain.Line(d.Cache), d.CacheBytes>>20)
	}
	if err := d.examine(c); err != nil {
		return err
	}
	if c.Bool("json") {
		err = printJSON(d)
	} else {
		_, err = os.Stdout.WriteString(d.findings())
	}
	if err == nil && slices.ContainsFunc(d.Checks, func(c doctor.Check) bool { return c.Passed != nil && !*c.Passed }) {
		return errRefused
	}
	return err
}

// examine asks the backend itself, and not the cache.
func (d *diagnosis) examine(c *cli.Context) error {
	want := embed.Identity{Model: scoring.DefaultModel}
	var accepts []doctor.Check
	if c.IsSet("trait") {
		v, err := loadTrait(c, c.String("trait"))
		if err != nil {
			return err
		}
		want.Model, want.Revision = v.Embedder.Model, v.Embedder.Revision
		e, err := backend(c).Uncached(c.Context, v.Embedder)
		if err == nil {
			err = v.Accepts(c.Context, e)
		}
		accepts = []doctor.Check{{Name: "usable with " + v.Trait.Name, Passed: new(err == nil), Detail: "the embedder matches"}}
		if err != nil {
			accepts[0].Detail = err.Error()
		}
	}
	e, err := backend(c).Uncached(c.Context, want)
	if err != nil {
		return err
	}
	batch, err := doctor.Batch(c.Context, e)
	if err != nil {
		return err
	}
	published, err := doctor.Published(c.Context, e)
	d.Embedder, d.Checks = e.Identity(), append([]doctor.Check{batch, published}, accepts...)
	return err
}

func (d *diagnosis) findings() string {
	id := d.Embedder
	text := fmt.Sprintf("model     %s\nbackend   %s, %s pooling, %d dimensions\n",
		plain.Line(strings.TrimSpace(id.Model+" "+id.Revision)), plain.Line(id.Backend), plain.Line(id.Pooling), id.Dimensions)
	for _, check := range d.Checks {
		verdict := "n/a"
		if check.Passed != nil {
			verdict = map[bool]string{true: "ok", false: "FAILED"}[*check.Passed]
		}
		text += fmt.Sprintf("%-9s %s\n", verdict, plain.Line(check.Name+": "+check.Detail))
	}
	return text
}
