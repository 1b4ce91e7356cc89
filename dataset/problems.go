package dataset

import "fmt"

// A problemList collects what is wrong with the rows of one file.
type problemList struct {
	rows     int
	problems []problem
}

type problem struct {
	source string
	cause  error
}

// addRow counts a row and records those of its errors that are not nil.
func (l *problemList) addRow(source string, errs []error) {
	l.rows++
	for _, err := range errs {
		if err != nil {
			l.problems = append(l.problems, problem{source, err})
		}
	}
}

// errors returns the problems in row order. A cause that every row shares,
// such as a missing column, is stated once.
func (l *problemList) errors() []error {
	counts := map[string]int{}
	for _, p := range l.problems {
		counts[p.cause.Error()]++
	}
	var errs []error
	for _, p := range l.problems {
		switch count := counts[p.cause.Error()]; {
		case count == l.rows && l.rows > 1:
			errs = append(errs, fmt.Errorf("%s: %w (the same in all %d rows)", p.source, p.cause, l.rows))
			delete(counts, p.cause.Error())
		case count > 0:
			errs = append(errs, fmt.Errorf("%s: %w", p.source, p.cause))
		}
	}
	return errs
}
