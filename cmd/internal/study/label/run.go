package label

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/traitvec/traitvec/cmd/internal/study/view"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/plain"
)

const (
	// enter takes the other screen, hides the cursor, and has pastes marked. leave undoes that.
	enter = "\x1b[?1049h\x1b[?25l\x1b[?2004h"
	leave = "\x1b[?2004l\x1b[?25h\x1b[?1049l"

	resizePoll = 200 * time.Millisecond
)

// Terminal runs the session on a whole screen. A key is answered at once, from the
// latest ranking, while the vector is refitted behind it.
func (s *Session) Terminal(ctx context.Context, in, out *os.File) (err error) {
	state, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	defer func() {
		_, left := io.WriteString(out, leave)
		err = errors.Join(err, left, term.Restore(int(in.Fd()), state))
	}()
	if _, err := io.WriteString(out, enter); err != nil {
		return err
	}
	return s.interact(ctx, in, out, &screen{colour: os.Getenv("NO_COLOR") == "", size: func() (int, int) {
		if width, height, err := term.GetSize(int(out.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
		return 80, 24
	}})
}

type fit struct {
	scores []float64
	labels int
	err    error
}

func (s *Session) interact(ctx context.Context, in io.Reader, out io.Writer, sc *screen) error {
	ctx, cancel := context.WithCancel(ctx)
	keys, resize := keysOf(ctx, in), time.NewTicker(resizePoll) // not every system signals a new size
	var fitting chan fit
	defer func() {
		resize.Stop()
		if cancel(); fitting != nil {
			<-fitting
		}
	}()
	for stale, shown := false, ""; ; {
		if frame := sc.draw(s); frame != shown {
			if _, err := io.WriteString(out, frame); err != nil {
				return err
			}
			shown = frame
		}
		if stale && fitting == nil && !s.reviewing() {
			stale, fitting = false, make(chan fit, 1)
			go func(done chan<- fit, pairs []dataset.Pair) {
				scores, err := s.guide.refit(ctx, pairs)
				done <- fit{scores, len(pairs), err}
			}(fitting, s.pairs())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-resize.C:
		case f := <-fitting:
			if fitting = nil; f.err != nil {
				return f.err
			}
			s.rank(f.scores, f.labels)
		case k, open := <-keys:
			if !open || k == quitKey {
				return nil
			}
			sc.press(k)
			changed, err := s.press(ctx, k)
			if stale = stale || changed; err != nil {
				return err
			}
		}
	}
}

// Script runs the session on keys from a pipe, and passes each question to show. It
// refits before each choice, so the same keys always meet the same questions.
func (s *Session) Script(ctx context.Context, in io.Reader, show func(dataset.Pair) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for keys := keysOf(ctx, in); s.current >= 0; {
		if err := show(s.questions[s.current]); err != nil {
			return err
		}
		k, err := nextAnswer(ctx, keys)
		if err != nil || k == quitKey {
			return err
		}
		changed, err := s.press(ctx, k)
		if changed {
			err = s.refit(ctx)
		}
		if err != nil {
			return err
		}
		if k != undoKey {
			s.advance()
		}
	}
	return nil
}

// nextAnswer passes over white space. Any other stray key would shift the answers after it, and is an error.
func nextAnswer(ctx context.Context, keys <-chan key) (key, error) {
	for {
		select {
		case <-ctx.Done():
			return noKey, ctx.Err()
		case k, open := <-keys:
			switch _, labels := labelKeys[k]; {
			case !open:
				return quitKey, nil
			case labels || k == skipKey || k == undoKey || k == quitKey:
				return k, nil
			case k > ' ':
				return noKey, fmt.Errorf("%q is no key; the keys are %s", rune(k), strings.Join(keyHelp, ", "))
			}
		}
	}
}

// Text is a question as plain lines.
func Text(p dataset.Pair) string {
	text := plain.Line(p.ID) + "\n"
	for _, l := range view.Lines(p.Before, p.After) {
		text += printable(l.String()) + "\n"
	}
	return text
}
