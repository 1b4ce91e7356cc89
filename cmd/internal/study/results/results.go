// Package results writes the folder that training leaves, and reads its held-out predictions back.
package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/vector"
)

// Save writes a vector and its report to dir. No file is replaced until all are written, and the vector is the first.
func Save(dir string, v *vector.Vector, report *eval.Report) error {
	data, err := v.Encode()
	if err != nil {
		return err
	}
	return report.SaveWith(dir, vector.FileName, data)
}

// File returns the file that [vector.Load] reads for a path.
func File(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, vector.FileName)
	}
	return path
}

// HeldOut returns the predictions of the report that lies beside the vector at
// path, without their texts. It returns none unless that report is of v's own training.
func HeldOut(path string, v *vector.Vector) []eval.Prediction {
	var r eval.Report
	data, err := os.ReadFile(filepath.Join(filepath.Dir(File(path)), "report.json"))
	if err != nil || json.Unmarshal(data, &r) != nil {
		return nil
	}
	stored := v.Validation
	if r.Validation != stored.Scheme || !slices.Contains(r.Facts, eval.Fact{Name: "Data digest", Value: v.Data.Digest}) ||
		!reflect.DeepEqual(
			[]*eval.Estimate{r.Metrics.SignAccuracy, r.Metrics.Spearman, r.Metrics.Caught},
			[]*eval.Estimate{(*eval.Estimate)(stored.SignAccuracy), (*eval.Estimate)(stored.Spearman), (*eval.Estimate)(stored.Caught)}) {
		return nil
	}
	return r.Predictions
}
