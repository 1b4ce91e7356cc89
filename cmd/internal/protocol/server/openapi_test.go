package server

import (
	"io"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

func TestOpenAPIDescribesTheRoutesAndMessages(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		response, err := f.server.Client().Get(f.server.URL + "/openapi.yaml")
		if err != nil {
			f.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		served := must(io.ReadAll(response.Body))
		var spec struct {
			Paths      map[string]map[string]any
			Components map[string]map[string]map[string]any
		}
		must(0, yaml.Unmarshal(served, &spec))

		var routes []string
		for path, item := range spec.Paths {
			delete(item, "parameters")
			for method := range item {
				routes = append(routes, strings.ToUpper(method)+" "+path)
			}
		}
		if slices.Sort(routes); !slices.Equal(routes, slices.Sorted(maps.Keys(new(server).routes()))) {
			f.Errorf("the document has the routes %q", routes)
		}
		for _, ref := range regexp.MustCompile(`#/components/(\w+)/(\w+)`).FindAllStringSubmatch(string(served), -1) {
			if spec.Components[ref[1]][ref[2]] == nil {
				f.Errorf("%s is not defined", ref[0])
			}
		}

		var properties func(name string) []string
		properties = func(name string) []string {
			schema := spec.Components["schemas"][name]
			own, _ := schema["properties"].(map[string]any)
			if base, ok := schema["$ref"].(string); ok {
				return slices.AppendSeq(properties(path.Base(base)), maps.Keys(own))
			}
			return slices.Collect(maps.Keys(own))
		}
		for _, message := range []any{
			protocol.Error{}, protocol.Me{}, protocol.Request{}, protocol.Claim{}, protocol.Refusal{}, protocol.Task{},
			protocol.Assignment{}, protocol.Leaf{}, protocol.Tree{}, protocol.Change{}, protocol.Origin{}, protocol.Runtime{}, protocol.Submission{},
			protocol.Receipt{}, protocol.Score{}, protocol.FileResult{}, protocol.TraitLevel{}, protocol.Result{},
			embed.Identity{}, vector.Part{},
		} {
			var want []string
			for _, field := range reflect.VisibleFields(reflect.TypeOf(message)) {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
					want = append(want, name)
				}
			}
			got := properties(reflect.TypeOf(message).Name())
			slices.Sort(want)
			if slices.Sort(got); !slices.Equal(got, want) {
				f.Errorf("%T has %q, and the document %q", message, want, got)
			}
		}
	})
}
