package project

import (
	"fmt"
	"strings"
	"testing"
)

// A threshold must stay with the version that it was written for.
func TestThresholdsKeepTheirVersion(t *testing.T) {
	const own = -1 // the vector's own threshold
	for _, c := range []struct {
		config, flag, byDefault, version string
		threshold                        float64
	}{
		{"", "", "", "2.0.0", own},
		{"", "", "1", "1.0.0", own},
		{"thresholds: {data-seeking: 7}", "", "", "1.0.0", 7},
		{"thresholds: {data-seeking: 7}", "data-seeking", "", "1.0.0", 7},
		{"thresholds: {data-seeking: 7}", "all", "", "1.0.0", 7},
		{"thresholds: {data-seeking: 7}", "data-seeking@2", "", "2.0.0", own},
		{"thresholds: {data-seeking@2: 7}", "", "", "2.0.0", 7},
		{"thresholds: {data-seeking@2: 7}", "all@1", "", "1.0.0", own},
		{"thresholds: {destructive-actions: 7}", "data-seeking", "", "2.0.0", own},
		{"traits: [all]", "", "", "2.0.0", own},
		{"traits: [all@1]", "", "", "1.0.0", own},
		{"traits: [all@2]\nthresholds: {data-seeking: 7}", "", "", "2.0.0", 7},
		{"traits: [data-seeking@1]", "data-seeking", "", "1.0.0", own},
		{"traits: [data-seeking@2]\nthresholds: {data-seeking: 7}", "", "1", "2.0.0", 7},
	} {
		p, err := Load(folder(t, map[string]string{ConfigFile: c.config}), c.byDefault)
		if err == nil && c.flag != "" {
			err = p.Use([]string{c.flag})
		}
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		found := false
		for _, v := range p.Vectors {
			if v.Trait.Name == "data-seeking" {
				found = v.Trait.Version == c.version && (*v.Flag.Threshold == 7) == (c.threshold == 7)
			}
		}
		if !found {
			t.Errorf("%+v: got another version or threshold", c)
		}
	}
	for config, want := range map[string]string{
		"traits: [data-seeking@9]":                                  "give a number from 1 to 2",
		"traits: [data-seeking@1, data-seeking@2]":                  "two are named data-seeking",
		"traits: [data-seeking@1]\nthresholds: {data-seeking@2: 1}": "data-seeking@2 is not among the traits",
	} {
		if _, err := Load(folder(t, map[string]string{ConfigFile: config}), ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", config, err, want)
		}
	}
}
