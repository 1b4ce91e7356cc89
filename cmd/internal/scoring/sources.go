package scoring

import (
	"fmt"
	"slices"
	"strings"
)

// A Source says what gave a trait's scores.
type Source struct {
	Trait   string `json:"-"`
	Version string `json:"version,omitempty"`
	Model   string `json:"model,omitempty"`
	// Precision is empty if there was nothing to embed.
	Precision string `json:"precision,omitempty"`
}

// Sources returns one for each vector.
func (p *Panel) Sources() (sources []Source) {
	for i, v := range p.vectors {
		s := Source{Trait: v.Trait.Name, Version: v.Trait.Version, Model: v.Embedder.Model}
		if e := p.used[i]; e != nil {
			s.Precision = e.Identity().Precision()
		}
		sources = append(sources, s)
	}
	return sources
}

// Describe names the traits with their versions, and each model once.
func Describe(sources []Source) string {
	var models []string
	traits := map[string][]string{}
	for _, s := range sources {
		model := s.Model + ", which was not run"
		if s.Precision != "" {
			model = fmt.Sprintf("%s, precision %s", s.Model, s.Precision)
		}
		if !slices.Contains(models, model) {
			models = append(models, model)
		}
		traits[model] = append(traits[model], strings.TrimSpace(s.Trait+" "+s.Version))
	}
	for i, model := range models {
		models[i] = strings.Join(traits[model], ", ") + " on " + model
	}
	return strings.Join(models, "; ")
}
