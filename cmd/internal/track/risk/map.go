package risk

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"
)

// A Map takes a level to the probability of a violation. It never falls.
type Map struct {
	// Source is "default", "top-down" or "fitted".
	Source string `json:"source"`
	// Points, joined by straight lines and flat past the ends, are a map that was not fitted.
	Points []Point `json:"points,omitempty"`
	Fit    *Fit    `json:"fit,omitempty"`
}

// A Point is one stated value of a map.
type Point struct {
	Level       float64 `json:"level"`
	Probability float64 `json:"probability"`
	source      string
}

// defaultMap is a convention that ranks skills. It rests on no observation.
var defaultMap = Map{Source: "default", Points: []Point{
	{Level: -1, Probability: 0}, {Level: 0, Probability: 0.01}, {Level: 1, Probability: 0.25}, {Level: 3, Probability: 0.9},
}}

// At returns the probability at a level.
func (m Map) At(level float64) float64 {
	if m.Fit != nil {
		return m.Fit.at(level)
	}
	var levels, probabilities []float64
	for _, p := range m.Points {
		levels, probabilities = append(levels, p.Level), append(probabilities, p.Probability)
	}
	var line interp.PiecewiseLinear
	if line.Fit(levels, probabilities) != nil {
		return math.NaN()
	}
	return line.Predict(level)
}

// ReadMaps reads top-down maps from rows of level, probability and trait.
// Rows without a trait make the map under "", which is for any other trait.
func ReadMaps(path string) (map[string]Map, error) {
	points := map[string][]Point{}
	err := readTable(path, []string{"level", "probability"}, []string{"trait"}, func(r row) error {
		level, errLevel := r.number("level")
		p, err := r.number("probability")
		if p < 0 || p > 1 {
			err = errors.New("probability must be from 0 to 1; write 5% as 0.05")
		}
		trait := r.Trimmed("trait")
		points[trait] = append(points[trait], Point{level, p, r.source()})
		return cmp.Or(errLevel, err)
	})
	if err != nil {
		return nil, err
	}
	maps := map[string]Map{}
	for trait, ps := range points {
		if len(ps) < 2 {
			return nil, fmt.Errorf("%s: the map for the trait %q needs two levels or more; add a row", ps[0].source, trait)
		}
		slices.SortStableFunc(ps, func(a, b Point) int { return cmp.Compare(a.Level, b.Level) })
		for i, p := range ps[1:] {
			if p.Level == ps[i].Level {
				return nil, fmt.Errorf("%s: the level %g appears twice; keep one", p.source, p.Level)
			}
			if p.Probability < ps[i].Probability {
				return nil, fmt.Errorf("%s: the probability falls from %g to %g as the level rises; a map must never fall", p.source, ps[i].Probability, p.Probability)
			}
		}
		maps[trait] = Map{Source: "top-down", Points: ps}
	}
	return maps, nil
}
