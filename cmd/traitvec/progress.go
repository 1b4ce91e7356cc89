package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/traitvec/traitvec/internal/plain"
)

// A progress shows long work on standard error, with an estimate of the time
// left: as a bar on a terminal, and as an occasional line in a log. Work that
// ends within a second shows nothing.
type progress struct {
	mu             sync.Mutex
	task           string
	first          int64
	started, shown time.Time
	bar            *progressbar.ProgressBar
}

func (p *progress) update(task string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if task != p.task {
		p.end()
		p.task, p.first, p.started, p.shown = task, done, time.Now(), time.Time{}
	}
	elapsed := time.Since(p.started)
	if done >= total {
		p.end()
		return
	}
	if elapsed < time.Second || done <= p.first {
		return
	}
	left := time.Duration(float64(elapsed) * float64(total-done) / float64(done-p.first)).Round(time.Second)
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		if time.Since(p.shown) > 30*time.Second {
			p.shown = time.Now()
			say(fmt.Sprintf("%s: %d%%, about %s left", task, 100*done/total, left))
		}
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	p.bar.Describe(fmt.Sprintf("%s, %s left", plain.Line(task), left))
	_ = p.bar.Set64(done) // a bar that cannot be drawn must not stop the work
}

func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
	p.task, p.bar = "", nil
}
