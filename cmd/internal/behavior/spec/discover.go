package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/traitvec/traitvec/dataset"
)

const fileName = "BEHAVIOR.md"

// Load reads one spec, given its folder or its BEHAVIOR.md. The error of an
// invalid spec lists its diagnostics.
func Load(path string) (Spec, error) {
	specs, diagnostics, err := Discover(path)
	if err != nil {
		return Spec{}, err
	}
	var errs []error
	for _, d := range diagnostics {
		if d.Severity == Error {
			errs = append(errs, errors.New(d.String()))
		}
	}
	if errs != nil {
		return Spec{}, errors.Join(errs...)
	}
	if len(specs) != 1 {
		return Spec{}, fmt.Errorf("%s: %d specs are here; name the folder of one", path, len(specs))
	}
	return specs[0], nil
}

// Discover returns the valid specs at path, sorted by name, and the diagnostics
// of all. The path is a project, its .agents/behaviors, a spec's folder or a
// BEHAVIOR.md. The error is for a file or folder that cannot be read.
func Discover(path string) ([]Spec, []Diagnostic, error) {
	wd, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	s := search{wd: wd, specs: []Spec{}, diagnostics: []Diagnostic{}}
	err = s.path(filepath.Clean(path))
	return s.specs, s.diagnostics, err
}

// A search gathers specs and diagnostics. Paths stay as the caller wrote them.
type search struct {
	wd          string
	specs       []Spec
	diagnostics []Diagnostic
}

func (s *search) report(severity, code, file string, line int, message string) {
	s.diagnostics = append(s.diagnostics, Diagnostic{severity, code, message, file, line})
}

func (s *search) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.wd, path)
}

// isLibrary reports whether dir is an .agents/behaviors.
func (s *search) isLibrary(dir string) bool {
	return strings.HasSuffix(filepath.ToSlash(s.absolute(dir)), "/.agents/behaviors")
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (s *search) path(path string) error {
	switch info, err := os.Stat(path); {
	case missing(err):
		s.report(Error, "path-missing", path, 0, "this does not exist; check the path")
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return s.file(path)
	case s.isLibrary(path):
		return s.library(path)
	}
	name, err := specFile(path)
	if err != nil {
		return err
	}
	if name != "" || s.isLibrary(filepath.Join(path, "..")) {
		return s.folder(path)
	}
	return s.library(filepath.Join(path, ".agents", "behaviors"))
}

func (s *search) library(dir string) error {
	switch info, err := os.Stat(dir); {
	case missing(err):
		s.report(Warning, "behaviors-directory-missing", dir, 0, "there is no such folder, so there are no specs")
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		s.report(Error, "behaviors-path-not-directory", dir, 0, "this must be a folder, with a folder in it for each spec")
		return nil
	}
	entries, err := os.ReadDir(dir)
	errs := []error{err}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			errs = append(errs, s.folder(path))
		} else {
			s.report(Warning, "behavior-entry-not-directory", path, 0, "this is not read; a spec is a folder with a "+fileName)
		}
	}
	return errors.Join(errs...)
}

// specFile returns the name of dir's BEHAVIOR.md as it is spelled, which a file
// system that ignores case would hide, or "" if there is none.
func specFile(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == fileName })
	if i < 0 {
		i = slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), fileName) })
	}
	if i < 0 {
		return "", err
	}
	return entries[i].Name(), err
}

func (s *search) folder(dir string) error {
	name, err := specFile(dir)
	if err != nil {
		return err
	}
	if name == fileName {
		return s.file(filepath.Join(dir, name))
	}
	remedy := "add one"
	if name != "" {
		remedy = "rename " + name
	}
	s.checkLocation(dir)
	s.report(Error, "behavior-file-missing", filepath.Join(dir, fileName), 0, "the folder has no "+fileName+"; "+remedy)
	return nil
}

func (s *search) checkLocation(dir string) {
	if !s.isLibrary(filepath.Join(dir, "..")) {
		s.report(Error, "behavior-directory-location-invalid", dir, 0, "a spec's folder must be directly in .agents/behaviors; move it")
	}
}

func (s *search) file(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		s.report(Error, "path-not-supported", path, 0, "this is not a regular file; name a project, a spec's folder or a "+fileName)
		return nil
	}
	text, err := dataset.ReadText(path)
	if err != nil {
		return err
	}
	before := len(s.diagnostics)
	if filepath.Base(path) != fileName {
		s.report(Error, "behavior-file-name-invalid", path, 0, "a spec's file must be named exactly "+fileName)
	}
	s.checkLocation(filepath.Dir(path))
	if spec := s.parse(path, text); Valid(s.diagnostics[before:]) {
		s.specs = append(s.specs, spec)
	}
	return nil
}
