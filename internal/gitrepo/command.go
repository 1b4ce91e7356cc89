package gitrepo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A result must not depend on who asks. So only git's plumbing is run, which ignores the settings
// for diff and log, and what plumbing does read is overridden here. The user's configuration is
// not switched off as a whole: it holds safe.directory, and what a partial clone needs to fetch.
var (
	options = []string{
		"--literal-pathspecs", "--no-replace-objects", "--no-optional-locks", "-c", "advice.graftFileDeprecated=false",
		"-c", "core.fsmonitor=false", "-c", "core.trustCtime=true", "-c", "core.checkStat=default",
		"-c", "core.excludesFile=", "-c", "core.attributesFile=",
	}
	setVariables = []string{"GIT_ATTR_NOSYSTEM=1", "GIT_GRAFT_FILE=" + os.DevNull}
	// unsetVariables and locationVariables are patterns.
	unsetVariables = []string{"GIT_*_PATHSPECS", "GIT_ATTR_SOURCE", "GIT_SHALLOW_FILE", "GIT_TRACE*", "GIT_REDIRECT_*"}
	// locationVariables are how git tells a hook which repository and index it is for.
	locationVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_*OBJECT_DIRECTOR*"}
)

// environment returns git's environment for the repository that holds dir. The
// variables that locate a repository count only for the current folder.
func environment(dir string) (env []string) {
	unset := unsetVariables
	if filepath.Clean(dir) != "." {
		unset = slices.Concat(unset, locationVariables)
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc(unset, func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok }) {
			continue
		}
		if name == "GIT_DIR" || name == "GIT_WORK_TREE" { // git will run in another folder
			if abs, err := filepath.Abs(value); err == nil {
				variable = name + "=" + abs
			}
		}
		env = append(env, variable)
	}
	return append(env, setVariables...)
}

func (r *Repo) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, "git", slices.Concat([]string{"-C", r.Root}, options, args)...)
	cmd.Env = r.env
	return cmd
}

// run returns git's output without its last line break.
func (r *Repo) run(args ...string) (string, error) { return r.runWith("", args...) }

func (r *Repo) runWith(input string, args ...string) (string, error) {
	cmd := r.command(args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], cmp.Or(string(bytes.TrimSpace(exit.Stderr)), exit.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// fields splits output in which NUL ends each field.
func fields(out string, err error) ([]string, error) {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1], err
}
