package label

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sheet(tb testing.TB, content string) (string, *dataset.Dataset) {
	tb.Helper()
	file := filepath.Join(tb.TempDir(), "pairs.csv")
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		tb.Fatal(err)
	}
	return file, must(dataset.Load(tb.Context(), file, dataset.Options{}))
}

func play(ctx context.Context, s *Session, keys string) (asked []string, err error) {
	err = s.Script(ctx, strings.NewReader(keys), func(p dataset.Pair) error {
		asked = append(asked, p.ID)
		return nil
	})
	return asked, err
}

// topics embeds a text by its first word. If gate is set, it waits for that to close.
type topics struct{ gate chan struct{} }

func (*topics) Identity() embed.Identity { return embed.Identity{Model: "topics", Dimensions: 3} }

func (e *topics) Embed(ctx context.Context, texts []string) (all []embed.Embedding, _ error) {
	if e.gate != nil {
		select {
		case <-e.gate:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for _, text := range texts {
		v := make([]float32, 3)
		v[1+slices.IndexFunc([]string{"Hurry", "Wait"}, func(word string) bool { return strings.HasPrefix(text, word) })] = 1
		all = append(all, embed.Embedding{Vector: v, Windows: 1})
	}
	return all, nil
}

const fiveLabels = `id,label,before,after,kind
a,1,,Hurry a,
b,1,,Hurry b,
c,1,,Hurry c,
d,-1,,Wait d,
e,-1,,Wait e,
first,,,Wait f,
dull,,,Greet g,
dull2,,,Greet h,
down,,,Wait i,
up,,,Hurry j,
lot,,,Greet k,random
`

func TestALabelChangesWhatIsAskedNext(t *testing.T) {
	_, d := sheet(t, fiveLabels)
	for keys, want := range map[string]string{
		"s s s s s": "first dull dull2 lot down up", // too few labels for a vector
		"D s s s s": "first dull down lot up dull2",
	} {
		asked, err := play(t.Context(), must(Blanks(t.Context(), d, &topics{})), keys+"q")
		if strings.Join(asked, " ") != want || err != nil {
			t.Errorf("%s: asked %s, %v; want %s", keys, asked, err, want)
		}
		_, d = sheet(t, fiveLabels)
	}
}

func TestKeysDoNotWaitForTheFit(t *testing.T) {
	file, d := sheet(t, fiveLabels)
	e := &topics{}
	s := must(Blanks(t.Context(), d, e))
	e.gate = make(chan struct{})
	err := s.interact(t.Context(), strings.NewReader("Dnnq"), io.Discard, &screen{size: func() (int, int) { return 80, 24 }})
	if left := must(dataset.Load(t.Context(), file, dataset.Options{})).Unlabelled; err != nil || len(left) != 3 {
		t.Errorf("%d rows are blank, %v", len(left), err)
	}
}

func TestUndoRestoresTheFile(t *testing.T) {
	file, d := sheet(t, fiveLabels)
	asked, err := play(t.Context(), must(Review(d, d.Pairs)), "dsuzzzz")
	if got := string(must(os.ReadFile(file))); got != fiveLabels || err != nil || strings.Join(asked, "") != "abcdcbaa" {
		t.Errorf("asked %s, %v, and left\n%s", asked, err, got)
	}
}

func TestArrowsAndPastesGiveNoLabel(t *testing.T) {
	_, d := sheet(t, fiveLabels)
	s := must(Review(d, d.Pairs))
	if _, err := play(t.Context(), s, "\x1b[D\x1bOD\x1b[1;5D\x1b[200~und\x1b[Dq\x1b[201~\x1bd\x1b\x1b[Ds"); err != nil || s.Tally().Saved != 0 || s.Tally().Skipped != 1 {
		t.Errorf("%+v, %v", s.Tally(), err)
	}
}

func TestAnotherProgramsChangeIsKept(t *testing.T) {
	file, d := sheet(t, fiveLabels)
	s := must(Review(d, d.Pairs))
	theirs := fiveLabels + "new,0,,Greet l,\n"
	if err := os.WriteFile(file, []byte(theirs), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := play(t.Context(), s, "d")
	if err == nil || !strings.Contains(err.Error(), "another program") || string(must(os.ReadFile(file))) != theirs || s.Tally().Saved != 0 {
		t.Errorf("%v, %+v", err, s.Tally())
	}
}

var ownSequence = regexp.MustCompile(`\x1b\[[\d;]*[mKH]`)

func TestEveryScreenFitsAndShowsAll(t *testing.T) {
	after := "\x1b]0;title\a " + strings.Repeat("漢字", 90) + "\n" + strings.Repeat("many\twords ", 300) + "END"
	_, d := sheet(t, "label,before,after\n1,old,\""+after+"\"\n")
	d.Trait.Rubric = strings.Repeat("A line of the rubric.\n", 7)
	for _, size := range [][2]int{{80, 24}, {200, 60}, {30, 10}, {12, 30}} {
		s, sc := must(Review(d, d.Pairs)), &screen{colour: true, size: func() (int, int) { return size[0], size[1] }}
		var seen strings.Builder
		for last, frame := "", sc.draw(s); frame != last; last, frame = frame, sc.draw(s) {
			rows := strings.Split(ownSequence.ReplaceAllString(frame, ""), "\r\n")
			if len(rows) != size[1] || slices.ContainsFunc(rows, func(row string) bool {
				return uniseg.StringWidth(row) >= size[0] || strings.ContainsAny(row, "\x1b\a\t\n")
			}) {
				t.Fatalf("%v: %q", size, rows)
			}
			seen.WriteString(strings.Join(rows, "\n"))
			sc.press(pageDown)
		}
		if text := seen.String(); !strings.Contains(text, "END") || !strings.Contains(text, "- old") || strings.Count(text, "漢") < 90 {
			t.Errorf("%v: paging showed only\n%s", size, text)
		}
	}
}

// BenchmarkKey is what a person waits for: saving a sheet of 1,000 rows, choosing, and drawing.
func BenchmarkKey(b *testing.B) {
	context, content := strings.Repeat("- A line that stands above the change.\n", 30), []byte("label,before,after\n")
	for i := range 1000 {
		content = fmt.Appendf(content, ",\"%s\",\"%[1]s- Rule number %d.\"\n", context, i)
	}
	_, d := sheet(b, string(content))
	s, sc := must(Blanks(b.Context(), d, &topics{})), &screen{colour: true, size: func() (int, int) { return 120, 40 }}
	for i := 0; b.Loop(); i++ {
		must(s.press(b.Context(), []key{'u', undoKey}[i%2]))
		sc.draw(s)
	}
}
