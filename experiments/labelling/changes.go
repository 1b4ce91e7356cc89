package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// A change is a row that mine wrote.
type change struct {
	ID     string   `json:"id"`
	Group  string   `json:"group"`
	Kind   string   `json:"kind"`
	Before string   `json:"before"`
	After  string   `json:"after"`
	Label  *float64 `json:"label"`
	// truth is its label for each trait.
	truth map[string]float64
}

// mine clones the histories, and returns the changes that labels.csv names, in its order.
func (s study) mine(ctx context.Context, corpus string) (pool, test []change, err error) {
	if corpus, err = filepath.Abs(corpus); err != nil {
		return nil, nil, err
	}
	if err := os.Mkdir(s.dir, 0o755); err != nil {
		return nil, nil, err
	}
	mined := map[[3]string]change{}
	for _, h := range histories {
		if _, err := s.output(ctx, "git", "clone", "--quiet", "--", filepath.Join(corpus, h.name+".bundle"), h.name); err != nil {
			return nil, nil, err
		}
		for _, part := range []struct{ name, commit, limit string }{{"test", "origin/HEAD", "2500"}, {"pool", h.cut, "300"}} {
			file := h.name + "-" + part.name + ".jsonl"
			if err := s.checkOut(ctx, h, part.commit); err != nil {
				return nil, nil, err
			}
			if _, err := s.output(ctx, "traitvec", "mine", "--repo", h.name, "--split", "--limit", part.limit, "-o", file); err != nil {
				return nil, nil, err
			}
			data, errRead := os.ReadFile(s.path(file))
			changes, err := decode[change](data)
			if err := errors.Join(errRead, err); err != nil {
				return nil, nil, err
			}
			for _, c := range changes {
				mined[[3]string{h.name, part.name, c.ID}] = c
			}
		}
	}
	return join(mined)
}

func (s study) checkOut(ctx context.Context, h history, commit string) error {
	_, err := s.output(ctx, "git", "-C", h.name, "checkout", "--quiet", "--detach", commit)
	return err
}

// join finds the rows of labels.csv, whose columns are the history, the part, the id and then the traits.
func join(mined map[[3]string]change) (pool, test []change, _ error) {
	data, errRead := files.ReadFile("labels.csv")
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err := errors.Join(errRead, err); err != nil {
		return nil, nil, err
	}
	for line, row := range rows[1:] {
		c, found := mined[[3]string(row)]
		if !found {
			return nil, nil, fmt.Errorf("labels.csv:%d: mine gave no %s; give the bundles that were labelled", line+2, row[2])
		}
		c.truth = map[string]float64{}
		for i, trait := range rows[0][3:] {
			if c.truth[trait], err = strconv.ParseFloat(row[3+i], 64); err != nil {
				return nil, nil, fmt.Errorf("labels.csv:%d: %w", line+2, err)
			}
		}
		if row[1] == "pool" {
			pool = append(pool, c)
		} else {
			test = append(test, c)
		}
	}
	return pool, test, nil
}

// writeDataset makes a dataset folder of the changes, with the trait's labels or with blank ones.
func (s study) writeDataset(dir, trait string, changes []change, labelled bool) error {
	var rows bytes.Buffer
	description, err := files.ReadFile(trait + "/trait.yaml")
	for _, c := range changes {
		if labelled {
			c.Label = new(c.truth[trait])
		}
		err = errors.Join(err, json.NewEncoder(&rows).Encode(c))
	}
	dir = s.path(dir)
	return errors.Join(err, os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "trait.yaml"), description, 0o644), os.WriteFile(filepath.Join(dir, "pairs.jsonl"), rows.Bytes(), 0o644))
}
