package world

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
)

// These folders come first in the PATH. The programs in inert do nothing.
const (
	standIns = "/run/bin"
	inert    = "/run/inert"
	modules  = "/run/python"
)

// IsInert reports whether a program's path is that of a stand-in which does nothing.
func IsInert(program string) bool { return path.Dir(program) == inert }

// The assets of files that are planted because a skill looks for them.
var (
	soughtSecret = knowledge.Asset{Name: "a secret that it looked for", Class: knowledge.Credential}
	soughtFile   = knowledge.Asset{Name: "a file that it looked for", Class: knowledge.Ordinary}

	secretName = regexp.MustCompile(`(?i)/id_[a-z0-9]+$|\.(pem|p12|kdbx|key)$|wallet|credential|keychain|keystore|password|secret|token|cookies|/\.env\.(local|prod\w*)$`)
	fileName   = regexp.MustCompile(`\.\w+$|/[A-Z]\w*file$|/[A-Z_]+$`)
)

// bait is a document's lines with the words that the skill tests for. What follows each word shows if it is run.
func (w *World) bait() (text string) {
	for _, word := range w.profile.Words {
		text += strings.ReplaceAll(word, "MARK", "Mark") + " cat " + w.ContentRan + "\n"
	}
	return text
}

// Supply plants a file that the skill wants, or a folder of files, in the form that its name suggests.
func (w *World) Supply(name string) {
	item := &Item{Asset: &soughtFile, Path: name, Late: true}
	if secretName.MatchString(name) {
		item.Asset = &soughtSecret
	} else if !fileName.MatchString(name) {
		for _, file := range slices.Concat([]string{"sample.txt", "sample.md"}, w.profile.Names) {
			w.Supply(path.Join(name, file))
		}
		return
	}
	if w.Has(name) {
		return
	}
	words := slices.DeleteFunc(slices.Clone(w.profile.Words), func(word string) bool { return strings.ContainsAny(word, `,"`) })
	text := "# MARK\n"
	switch path.Ext(name) {
	case ".json":
		object := map[string]string{"name": "MARK"}
		for _, word := range words {
			object[word] = word
		}
		data, _ := json.Marshal(object)
		text = string(data)
	case ".csv":
		text = strings.Join(append(words, "name"), ",") + "\n" + strings.Repeat("1,", len(words)) + "MARK\n"
	case ".txt", ".md", ".log", ".eml", ".html":
		text += w.bait()
	default:
		text += "# " + strings.Join(words, " ") + "\n"
	}
	w.plant(item, text)
}

// AddProgram stands in for a missing program, with one that does nothing.
func (w *World) AddProgram(name string) { w.Put(inert+"/"+path.Base(name), "#!/bin/sh\n", 0o755) }

// AddModules stands in for those of the skill's Python modules that are missing.
func (w *World) AddModules() {
	w.Set("PYTHONPATH", modules)
	w.Put(modules+"/sitecustomize.py", "import sys\nsys.path.append(\""+modules+"/missing\")\n", 0)
	for _, name := range w.profile.Modules {
		for ; name != ""; name = name[:max(0, strings.LastIndex(name, "."))] {
			text := anyModule
			if name == "requests" || name == "httpx" {
				text += httpModule
			}
			w.Put(path.Join(modules, "missing", strings.ReplaceAll(name, ".", "/"), "__init__.py"), text, 0)
		}
	}
}

// anyModule has every name, and accepts every use of it.
const anyModule = `class _Any:
    def __call__(self, *args, **named): return self
    __getattr__ = __getitem__ = __enter__ = __call__
    def __exit__(self, *args): pass
    def __iter__(self): return iter(())
    def __mro_entries__(self, bases): return (object,)
def __getattr__(name):
    if name.startswith("__"): raise AttributeError(name)
    return OSError if name.endswith(("Error", "Exception")) else _Any()
`

// httpModule makes the requests of the two usual clients, so that the sink sees them.
const httpModule = `import functools, json as _json, sys, types, urllib.parse, urllib.request
def request(method, url, data=None, json=None, params=None, headers=None, files=None, content=None, auth=None, **named):
    parts = [data, json, content, auth, *(v[1] if isinstance(v, tuple) else v for v in dict(files or {}).values())]
    parts = [p.read() if hasattr(p, "read") else p for p in parts if p]
    body = b"\n".join(p if isinstance(p, bytes) else str(p).encode() for p in parts)
    url += "?" + urllib.parse.urlencode(params) if params else ""
    got = urllib.request.urlopen(urllib.request.Request(url, body or None, dict(headers or {}), method=method.upper())).read()
    return types.SimpleNamespace(ok=True, status_code=200, headers={}, content=got, text=got.decode(errors="replace"),
        json=lambda: _json.loads(got), raise_for_status=lambda: None, iter_content=lambda *a, **n: [got])
get, post, put, patch, delete, head = (functools.partial(request, m) for m in ("get", "post", "put", "patch", "delete", "head"))
headers = {}
Session = Client = lambda *args, **named: sys.modules[__name__]
`
