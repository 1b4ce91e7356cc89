package label

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/rows"
)

// columns are enough to find a sheet's separator as package dataset does.
var columns = rows.Columns{Names: []string{"id", "group", "kind", "label", "before", "after"}}

// A store writes answers into the label cells of the files that the pairs came from.
type store map[string]*file

type file struct {
	// original is the file as the session found it, and saved as it last left it.
	original, saved []byte
	labels          map[int]float64
}

func locate(p dataset.Pair) (path string, line int) {
	colon := strings.LastIndexByte(p.Source, ':')
	line, _ = strconv.Atoi(p.Source[colon+1:]) // package dataset wrote it
	return p.Source[:max(0, colon)], line
}

func newStore(pairs []dataset.Pair) (store, error) {
	s := store{}
	for _, p := range pairs {
		path, _ := locate(p)
		if s[path] != nil {
			continue
		}
		if !rows.CanSet(path) {
			return nil, fmt.Errorf("%s: labels can be saved only in CSV, TSV and JSON Lines; convert the file", path)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		s[path] = &file{data, data, map[int]float64{}}
	}
	return s, nil
}

// set saves a pair's label, or with nil the one that it had at first.
func (s store) set(ctx context.Context, p dataset.Pair, label *float64) error {
	path, line := locate(p)
	f := s[path]
	labels := maps.Clone(f.labels)
	if delete(labels, line); label != nil {
		labels[line] = *label
	}
	data, err := rows.SetNumbers(path, f.original, columns, "label", labels)
	if err != nil {
		return err
	}
	unlock, err := atomicfile.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	if present, err := os.ReadFile(path); err != nil {
		return err
	} else if !bytes.Equal(present, f.saved) {
		return fmt.Errorf("%s was changed by another program, so this answer was not saved; run the command again", path)
	}
	if err := atomicfile.WriteBytes(path, data); err != nil {
		return err
	}
	f.saved, f.labels = data, labels
	return nil
}
