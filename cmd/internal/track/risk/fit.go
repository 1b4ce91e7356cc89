package risk

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
)

// The least that a fit needs, and the most folds that validate it.
const (
	minOutcomes = 30
	minOfEach   = 5
	minGroups   = 5
	maxFolds    = 10
)

// An Outcome says whether one run violated a trait. If it has a Path, the
// skill's history gives its Level.
type Outcome struct {
	Trait    string
	Violated bool
	Level    float64
	// Path and SHA256 name the version of the skill that ran.
	Path, SHA256 string
	// Group names the outcomes that are held out together.
	Group string
	// Source is the outcome's "file:line".
	Source string
}

var (
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
	truths    = map[string]bool{"true": true, "yes": true, "1": true, "false": false, "no": false, "0": false}
)

// ReadOutcomes reads rows of trait, violated, optionally group, and either
// level, or path and sha256.
func ReadOutcomes(path string) (outcomes []Outcome, err error) {
	err = readTable(path, []string{"trait", "violated"}, []string{"group", "level", "path", "sha256"}, func(r row) (err error) {
		violated, known := truths[strings.TrimSuffix(strings.ToLower(r.Trimmed("violated")), ".0")]
		o := Outcome{Trait: r.Trimmed("trait"), Violated: violated, Group: r.Trimmed("group"), Source: r.source()}
		digest := strings.TrimPrefix(strings.ToLower(r.Trimmed("sha256")), "sha256:")
		switch {
		case !known:
			err = fmt.Errorf("violated is %.40q; write true or false, and leave out a run with no verdict", r.Trimmed("violated"))
		case r.Filled("level") && digest != "":
			err = errors.New("both level and sha256; keep one")
		case r.Filled("level"):
			o.Level, err = r.number("level")
		case !r.Filled("path") || !sha256Hex.MatchString(digest):
			err = errors.New("give a level, or a skill's path and the sha256 (64 hexadecimal digits) of the version that ran")
		default:
			o.Path, o.SHA256 = r.path(), digest
		}
		outcomes = append(outcomes, o)
		return err
	})
	return outcomes, err
}

// group returns the stated group, or else the version, for which a level may stand.
func (o Outcome) group() string { return cmp.Or(o.Group, o.SHA256, fmt.Sprint(o.Level)) }

// A Fit is the curve 1 / (1 + exp(−Intercept − Slope·level)), with Slope ≥ 0.
type Fit struct {
	Intercept float64 `json:"intercept"`
	Slope     float64 `json:"slope"`
	// Lowest and Highest bound the observed levels.
	Lowest     float64 `json:"lowest"`
	Highest    float64 `json:"highest"`
	Outcomes   int     `json:"outcomes"`
	Violations int     `json:"violations"`
	Groups     int     `json:"groups"`
	// Brier is the mean squared error of the held-out probabilities. ConstantBrier
	// is that of the other folds' rate of violations.
	Brier         float64 `json:"brier"`
	ConstantBrier float64 `json:"constant_brier"`
}

func (f Fit) at(level float64) float64 { return 1 / (1 + math.Exp(-f.Intercept-f.Slope*level)) }

// fitMap fits a map to one trait's outcomes, and validates it on whole groups.
func fitMap(outcomes []Outcome) (Map, error) {
	var groups []string
	var levels []float64
	for _, o := range outcomes {
		groups, levels = append(groups, o.group()), append(levels, o.Level)
	}
	slices.Sort(groups)
	groups = slices.Compact(groups)
	n, bad := len(outcomes), violations(outcomes)
	if n < minOutcomes || min(bad, n-bad) < minOfEach || len(groups) < minGroups {
		return Map{}, fmt.Errorf("too few outcomes to fit a map: it needs %d (has %d), with %d violations (has %d) and %d others (has %d), from %d versions or groups (has %d); record more runs, or give a top-down --map",
			minOutcomes, n, minOfEach, bad, minOfEach, n-bad, minGroups, len(groups))
	}
	f, err := logistic(outcomes)
	if err != nil {
		return Map{}, err
	}
	f.Lowest, f.Highest = slices.Min(levels), slices.Max(levels)
	f.Outcomes, f.Violations, f.Groups = n, bad, len(groups)
	folds := make([][]Outcome, min(maxFolds, len(groups)))
	for _, o := range outcomes {
		i, _ := slices.BinarySearch(groups, o.group())
		folds[i%len(folds)] = append(folds[i%len(folds)], o)
	}
	for i, held := range folds {
		rest := slices.Concat(slices.Concat(folds[:i], folds[i+1:])...)
		curve, err := logistic(rest)
		if err != nil {
			return Map{}, err
		}
		rate := float64(violations(rest)) / float64(len(rest))
		for _, o := range held {
			f.Brier += o.squaredError(curve.at(o.Level)) / float64(n)
			f.ConstantBrier += o.squaredError(rate) / float64(n)
		}
	}
	return Map{Source: "fitted", Fit: &f}, nil
}

func (o Outcome) squaredError(p float64) float64 {
	if o.Violated {
		p = 1 - p
	}
	return p * p
}

func violations(outcomes []Outcome) (n int) {
	for _, o := range outcomes {
		if o.Violated {
			n++
		}
	}
	return n
}

// logistic is Platt scaling: logistic regression on the targets (k + 1)/(k + 2)
// for each of k violations and 1/(m + 2) for each of m others, which keep the
// slope finite. If violations do not rise with the level, the curve is flat.
func logistic(outcomes []Outcome) (Fit, error) {
	n, k := float64(len(outcomes)), float64(violations(outcomes))
	x, y := make([]float64, len(outcomes)), make([]float64, len(outcomes))
	for i, o := range outcomes {
		if x[i], y[i] = o.Level, 1/(n-k+2); o.Violated {
			y[i] = (k + 1) / (k + 2)
		}
	}
	rate := stat.Mean(y, nil)
	flat := Fit{Intercept: math.Log(rate / (1 - rate))}
	mean, sd := stat.MeanStdDev(x, nil)
	if !(sd > 1e-9 && stat.Covariance(x, y, nil) > 1e-12*sd) {
		return flat, nil
	}
	for i := range x {
		x[i] = (x[i] - mean) / sd
	}
	// average is the mean of term over the outcomes, where z is the log odds under w.
	average := func(w []float64, term func(x, y, z, p float64) float64) (sum float64) {
		for i := range x {
			z := w[0] + w[1]*x[i]
			sum += term(x[i], y[i], z, 1/(1+math.Exp(-z)))
		}
		return sum / n
	}
	best, err := optimize.Minimize(optimize.Problem{
		Func: func(w []float64) float64 {
			return average(w, func(_, y, z, _ float64) float64 { return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) - y*z })
		},
		Grad: func(g, w []float64) {
			g[0] = average(w, func(_, y, _, p float64) float64 { return p - y })
			g[1] = average(w, func(x, y, _, p float64) float64 { return (p - y) * x })
		},
	}, []float64{flat.Intercept, 0}, &optimize.Settings{GradientThreshold: 1e-6}, nil)
	if err != nil {
		return Fit{}, fmt.Errorf("fitting the map: %w", err)
	}
	slope := max(0, best.X[1]/sd)
	return Fit{Intercept: best.X[0] - slope*mean, Slope: slope}, nil
}
