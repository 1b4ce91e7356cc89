package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manualPages returns the paths of the README and the pages in docs.
func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages in docs: %v", err)
	}
	return append(pages, "../../README.md")
}

// readPage splits a page's lines into prose and code, which is fenced or indented.
func readPage(t *testing.T, path string) (prose, code []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	fenced := false
	for line := range strings.SplitSeq(strings.ReplaceAll(string(text), "\\\n", ""), "\n") {
		switch trimmed := strings.TrimSpace(line); {
		case strings.HasPrefix(trimmed, "```"):
			fenced = !fenced
		case fenced || strings.HasPrefix(line, "    "):
			code = append(code, trimmed)
		default:
			prose = append(prose, line)
		}
	}
	return prose, code
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(t *testing.T, path string) (names []string) {
	t.Helper()
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	prose, _ := readPage(t, path)
	for _, line := range prose {
		if strings.HasPrefix(line, "#") {
			heading := strings.TrimSpace(strings.TrimLeft(line, "#"))
			names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
		}
	}
	return names
}

func TestManualLinksResolve(t *testing.T) {
	relative := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range manualPages(t) {
		prose, _ := readPage(t, page)
		for _, link := range relative.FindAllStringSubmatch(strings.Join(prose, "\n"), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}
