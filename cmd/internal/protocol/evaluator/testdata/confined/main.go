// Command confined stands in for the evaluator. It tries to reach what the test
// names in the job, and reports as its backend what it could do.
package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
)

func main() {
	var job struct {
		Edits []struct{ Before, After string }
	}
	data, _ := os.ReadFile("/input/job.json")
	if err := json.Unmarshal(data, &job); err != nil {
		panic(err)
	}
	_, errDial := net.Dial("tcp", job.Edits[0].Before)
	_, errRead := os.ReadFile(job.Edits[0].After)
	wrote := os.WriteFile("/input/new", nil, 0o600) == nil || os.WriteFile("/model/new", nil, 0o600) == nil
	fmt.Printf(`{"backend":"dial=%t read=%t write=%t token=%t"}`, errDial == nil, errRead == nil, wrote, os.Getenv("TRAITVEC_TOKEN") != "")
}
