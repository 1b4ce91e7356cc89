package spec

import "errors"

func load(string) (Spec, error) { return Spec{}, errors.ErrUnsupported }

func discover(string) ([]Spec, []Diagnostic, error) { return nil, nil, errors.ErrUnsupported }
