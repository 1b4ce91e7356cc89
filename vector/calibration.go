package vector

// A Calibration records how a repository's commits set a vector's threshold.
// The flag's NeutralEdits then counts those commits.
type Calibration struct {
	// Rule names how the commits were chosen, and how their peaks gave the threshold.
	Rule string `json:"rule"`
	// First and Last are the oldest and the newest of the commits.
	First string `json:"first"`
	Last  string `json:"last"`
	// Paths are those that the history was kept to, if any.
	Paths     []string `json:"paths,omitempty"`
	Precision string   `json:"precision"`
	// Loudest are the commits with the highest peaks, highest first, down to the one that gave the threshold.
	Loudest []CommitPeak `json:"loudest"`
	// Later is the share of the newer commits that fail a threshold set by the older
	// ones alone. It is nil if there were too few.
	Later *Estimate `json:"later"`
	// Trained is the flag that training gave, without its relevance weights.
	// The vector's validation was measured with it.
	Trained Flag `json:"trained"`
}

// A CommitPeak is the largest peak of a commit's edits.
type CommitPeak struct {
	Commit string  `json:"commit"`
	Peak   float64 `json:"peak"`
}

// AsTrained returns the flag as it was before any calibration.
func (f Flag) AsTrained() Flag {
	if f.Calibration == nil {
		return f
	}
	trained := f.Calibration.Trained
	trained.Relevance = f.Relevance
	return trained
}
