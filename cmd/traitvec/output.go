package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/experiments/paper"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/vector"
)

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print JSON, one object a line", DisableDefaultText: true}
}

// say writes to standard error, with hidden characters made visible.
func say(message string) {
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprintln(os.Stderr, plain.Line(line))
	}
}

func warn(message string) { say("warning: " + message) }

func warnOf(err error) { warn(err.Error()) }

func printJSON(v any) error { return plain.JSON(os.Stdout).Encode(v) }

// printEach prints a line of JSON for each value.
func printEach[T any](values []T) error {
	for _, v := range values {
		if err := printJSON(v); err != nil {
			return err
		}
	}
	return nil
}

// A summary is a report as JSON: its headlines, then all its metrics.
type summary struct {
	Trait        string          `json:"trait"`
	Vector       string          `json:"vector,omitempty"`
	Alpha        float64         `json:"alpha"`
	Pairs        int             `json:"pairs"`
	SignAccuracy *float64        `json:"sign_accuracy"`
	Spearman     *float64        `json:"spearman"`
	Threshold    *float64        `json:"threshold"`
	Validation   string          `json:"validation"`
	Metrics      eval.Metrics    `json:"metrics"`
	Baselines    []eval.Baseline `json:"baselines,omitempty"`
	Notes        []string        `json:"notes"`
	Paper        []paper.Row     `json:"paper,omitempty"`
	Method       vector.Method   `json:"method"`
	// ThresholdOrigin is a phrase on where the threshold came from.
	ThresholdOrigin string `json:"threshold_origin,omitempty"`
	Version         string `json:"version"`
	Model           string `json:"model"`
	Precision       string `json:"precision"`
	// FalseAlarmSetting is set in training, where it fixes the false alarms.
	FalseAlarmSetting float64 `json:"false_alarm_setting,omitempty"`
}

// printReport prints the report's warnings, then its summary.
func printReport(c *cli.Context, v *vector.Vector, r *eval.Report, s summary) error {
	for _, note := range slices.Concat(r.Notes, r.Metrics.Warnings) {
		warn(note)
	}
	if !c.Bool("json") {
		return r.WriteSummary(os.Stdout)
	}
	s.Trait, s.Alpha, s.Threshold = v.Trait.Name, v.Alpha, v.Flag.Threshold
	s.Pairs, s.Validation, s.Metrics, s.Notes = r.Metrics.Pairs, r.Validation, r.Metrics, append([]string{}, r.Notes...)
	s.Method, s.ThresholdOrigin = v.Method, r.ThresholdOrigin
	s.Baselines, s.FalseAlarmSetting = r.Baselines, r.FalseAlarmSetting
	s.Version, s.Model, s.Precision = r.Version, r.Model, r.Precision
	if e := r.Metrics.SignAccuracy; e != nil {
		s.SignAccuracy = &e.Value
	}
	if e := r.Metrics.Spearman; e != nil {
		s.Spearman = &e.Value
	}
	return printJSON(s)
}
