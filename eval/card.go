package eval

import (
	"io"
	"regexp"
	"strings"
	"text/template"

	"github.com/traitvec/traitvec/internal/plain"
)

var (
	// inlineMarkup matches what can format text, end a table cell or begin a link.
	inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|#~$@]")
	// blockMarkup matches a list marker or a bare address, with the mark to escape last.
	blockMarkup = regexp.MustCompile(`(?i)^()([-+])|^(\d+)([.)](?: |$))|(www)(\.)|()(://)`)
)

func (f *findings) writeCard(w io.Writer) error {
	t, err := template.New("model-card.md").Funcs(formats).Funcs(template.FuncMap{
		"text": markdown,
		"fact": f.fact,
		"code": codeBlock,
	}).ParseFS(templates, "templates/model-card.md")
	if err != nil {
		return err
	}
	return t.Execute(w, f)
}

// fact returns the value of the fact with this name, or "".
func (r *Report) fact(name string) string {
	for _, f := range r.Facts {
		if f.Name == name {
			return f.Value
		}
	}
	return ""
}

// codeBlock returns s as an indented block, which nothing in it can end.
func codeBlock(s string) string {
	lines := strings.Split(strings.Trim(lf(s), "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight("    "+plain.Line(strings.ReplaceAll(line, "\t", "    ")), " ")
	}
	return strings.Join(lines, "\n")
}

// markdown returns s as one line that Markdown shows as it is written.
func markdown(s string) string {
	s = plain.Line(strings.Join(strings.Fields(s), " "))
	return blockMarkup.ReplaceAllString(inlineMarkup.ReplaceAllString(s, `\$0`), `$1$3$5$7\$2$4$6$8`)
}
