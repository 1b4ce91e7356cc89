// Package vector scores edits with a trait vector.
//
// [Load] a vector, call [Vector.Open] for its embedder, and then
// [Vector.ScoreEdit], or [Score] for many edits. The file format is specified in docs/vector-format.md.
package vector

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
)

// FormatVersion is the version of the file format that this package reads and writes.
const FormatVersion = 1

// FileName is the name of the vector in a folder of training results.
const FileName = "vector.json"

// A Vector is a trained trait: a direction in an embedder's space, with where
// it came from and how well it did.
type Vector struct {
	FormatVersion int            `json:"format_version"`
	Trait         Trait          `json:"trait"`
	Method        Method         `json:"method"`
	Rule          Rule           `json:"rule,omitzero"`
	Embedder      embed.Identity `json:"embedder"`
	Data          Data           `json:"data"`
	Alpha         float64        `json:"alpha"`
	Flag          Flag           `json:"flag"`
	Validation    Validation     `json:"validation"`
	Intercept     float64        `json:"intercept"`
	Weights       []float32      `json:"weights"`
	Probes        []Probe        `json:"probes"`
}

// A Trait names what a vector measures.
type Trait struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Definition string `json:"definition,omitempty"`
	// Claim is the sentence that the reader judges, if the vector was trained on the reader.
	Claim string `json:"claim,omitempty"`
}

// Data describes what a vector was trained on.
type Data struct {
	Digest     string `json:"digest"`
	Provenance string `json:"provenance,omitempty"`
	Pairs      int    `json:"pairs"`
	Groups     int    `json:"groups"`
	Background int    `json:"background"`
	// Fingerprints are the first [FingerprintLength] digits of each pair's digest, sorted.
	Fingerprints []string `json:"fingerprints"`
}

// Count returns how many of the pairs are, by their fingerprints, among the data's.
func (d Data) Count(pairs []dataset.Pair) (n int) {
	for _, p := range pairs {
		if _, found := slices.BinarySearch(d.Fingerprints, p.Digest()[:FingerprintLength]); found {
			n++
		}
	}
	return n
}

// FingerprintLength is the number of hexadecimal digits in a pair's fingerprint.
const FingerprintLength = 12

// Flag is the rule by which an edit is flagged.
type Flag struct {
	// Threshold is what an edit's peak must exceed. It is nil if there was nothing to set one from.
	Threshold      *float64 `json:"threshold"`
	FalseAlarmRate float64  `json:"false_alarm_rate"`
	NeutralEdits   int      `json:"neutral_edits"`
	// Stated is set if the trait's author gave the threshold. The rate and the neutral edits then had no part in it.
	Stated bool `json:"stated,omitempty"`
	// RateGiven is set if the rate was given to training, in place of what the trait says of the threshold.
	RateGiven bool `json:"rate_given,omitempty"`
	// Routine names the shipped background that set the threshold, if there were too few neutral edits for the rate.
	Routine string `json:"routine,omitempty"`
	// Calibration is set if a repository's commits set the threshold, after training.
	Calibration *Calibration `json:"calibration,omitempty"`
	// Relevance holds the weights that say how much a passage concerns the trait,
	// in either direction. The method Paper has none.
	Relevance []float32 `json:"relevance,omitempty"`
}

// Validation holds the held-out metrics. One that the data do not define is nil.
type Validation struct {
	Scheme string `json:"scheme"`
	// Procedure names how alpha, the threshold and the metrics were found. The earliest vectors have none.
	Procedure     string    `json:"procedure,omitempty"`
	SignAccuracy  *Estimate `json:"sign_accuracy"`
	Spearman      *Estimate `json:"spearman"`
	SpearmanMoved *Estimate `json:"spearman_moved"`
	Caught        *Estimate `json:"caught"`
	FalseAlarms   *Estimate `json:"false_alarms"`
	// FlaggedDownward is also nil if there is no Procedure.
	FlaggedDownward *Estimate `json:"flagged_downward,omitempty"`
}

// An Estimate is a statistic of N edits with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	N     int     `json:"n"`
	// Count is the numerator of a proportion.
	Count *int `json:"count,omitempty"`
}

// Load reads a vector's file, or the [FileName] in a folder.
func Load(path string) (*Vector, error) {
	const maxBytes = 32 << 20
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return Load(filepath.Join(path, FileName))
	}
	if info.Size() > maxBytes {
		return nil, fmt.Errorf("%s: not a trait vector: it is over %d MiB", path, maxBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	v, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// Parse decodes and checks the contents of a vector's file.
func Parse(data []byte) (*Vector, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var v Vector
	err := json.Unmarshal(data, &v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("line %d: not a trait vector: %w; use the %s that training wrote", line, err, FileName)
	}
	switch {
	case v.FormatVersion == 0:
		return nil, fmt.Errorf("not a trait vector: it has no format_version; use the %s that training wrote", FileName)
	case v.FormatVersion != FormatVersion:
		return nil, fmt.Errorf("format version %d is unknown to this traitvec, which reads version %d; upgrade traitvec", v.FormatVersion, FormatVersion)
	case err == nil:
		err = v.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("damaged vector: %w; train it again", err)
	}
	return &v, nil
}

func (v *Vector) validate() error {
	if v.Trait.Name == "" || v.Embedder.Model == "" {
		return errors.New("the trait's name or the model is missing")
	}
	if len(v.Weights) == 0 || len(v.Weights) != v.Embedder.Dimensions {
		return fmt.Errorf("%d weights for %d dimensions", len(v.Weights), v.Embedder.Dimensions)
	}
	for _, p := range v.Probes {
		if len(p.Embedding) != len(v.Weights) {
			return fmt.Errorf("a probe has %d values for %d dimensions", len(p.Embedding), len(v.Weights))
		}
	}
	if err := v.Rule.validate(v.Method); err != nil {
		return err
	}
	if v.Method == Passages && len(v.Flag.Relevance) != len(v.Weights) {
		return fmt.Errorf("%d relevance weights for %d dimensions", len(v.Flag.Relevance), len(v.Weights))
	}
	return nil
}

// Encode returns the contents of the vector's file: JSON with a line for each
// top-level field.
func (v *Vector) Encode() ([]byte, error) {
	compact, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	fields := json.NewDecoder(bytes.NewReader(compact))
	if _, err := fields.Token(); err != nil {
		return nil, err
	}
	var lines [][]byte
	for fields.More() {
		var value json.RawMessage
		key, err := fields.Token()
		if err := errors.Join(err, fields.Decode(&value)); err != nil {
			return nil, err
		}
		lines = append(lines, fmt.Appendf(nil, "  %q: %s", key, value))
	}
	return fmt.Appendf(nil, "{\n%s\n}\n", bytes.Join(lines, []byte(",\n"))), nil
}
