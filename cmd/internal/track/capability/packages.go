package capability

import (
	"path"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/lazy"
)

// An installer is a command that takes packages by name.
type installer struct {
	programs string
	// verbs are the subcommands, in which + stands for a space. "" is for a program that needs none.
	verbs    string
	registry string
	// single is set if only the first operand is a package.
	single bool
}

var installers = []installer{
	{"npm pnpm yarn bun", "install i add global+add", "npm", false},
	{"npm pnpm yarn bun", "exec dlx x", "npm", true},
	{"npx bunx pnpx", "", "npm", true},
	{"pip pipx poetry pdm pipenv", "install add", "pypi", false},
	{"python py", "-m+pip+install", "pypi", false},
	{"uv", "add pip+install tool+install", "pypi", false},
	{"uv pipx", "tool+run", "pypi", true},
	{"pipx", "run", "pypi", true},
	{"uvx", "", "pypi", true},
	{"conda mamba micromamba", "install", "conda", false},
	{"go", "install get", "go", false},
	{"cargo", "install add", "crates", false},
	{"gem", "install", "gems", false},
	{"composer", "require global+require", "composer", false},
	{"dotnet", "add+package tool+install", "nuget", true},
	{"install-module", "", "psgallery", true},
	{"brew", "install tap", "brew", false},
	{"apt apt-get dnf yum apk snap choco winget scoop", "install add", "system", false},
	{"docker podman", "pull run", "image", true},
	{"gh", "extension+install", "gh", true},
}

const (
	// valued are the flags whose value is the next word, and no package.
	valued = "-r --requirement -c --constraint -t --target --prefix --python --filter --version --source -v --volume -e --env --env-file --name --network -w --workdir -u --user --mount --entrypoint --platform -p --publish --features --group -Scope"
	// sources are the flags that name where packages come from.
	sources = "--index-url --extra-index-url --index --registry --find-links --git"
)

var (
	packageName = lazy.Regexp(`^(@?[\pL\pN][\pL\pN._/-]*)(.*)$`)
	// onlyVersion matches what may follow a name without making it another package.
	onlyVersion = lazy.Regexp(`^(\[[\w,-]*\])?([@:=<>~!^ ][^:/]*)?$`)
)

func isInstaller(program string) bool {
	program = strings.TrimRight(program, "3")
	return slices.ContainsFunc(installers, func(in installer) bool { return among(program, in.programs) })
}

func (s shell) readInstall(program string, args []string, line int) {
	for len(args) > 0 && among(args[0], "-y -q -qq -g --yes --quiet --global") {
		args = args[1:]
	}
	for _, in := range installers {
		if !among(program, in.programs) {
			continue
		}
		for verb := range strings.SplitSeq(in.verbs, " ") {
			if words := strings.Fields(strings.ReplaceAll(verb, "+", " ")); len(args) >= len(words) && slices.Equal(args[:len(words)], words) {
				s.readOperands(in, args[len(words):], line)
				return
			}
		}
	}
}

func (s shell) readOperands(in installer, args []string, line int) {
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case among(flag, sources) || flag == "-i" && in.registry == "pypi":
			if i++; joined {
				i--
			} else if i < len(args) {
				value = args[i]
			}
			s.add(Package, in.registry+" from "+value, line, s.place)
		case joined && among(flag, "--package --from --with"):
			s.addPackage(in.registry, value, line, s.place)
		case among(args[i], valued) && (in.registry == "image" || !among(flag, "-p -e --user")):
			i++
		case !strings.HasPrefix(flag, "-"):
			if s.addPackage(in.registry, args[i], line, s.place); in.single && (i == 0 || args[i-1] != "--with") {
				return
			}
		}
	}
}

// addPackage leaves out a version, but not an address or an alias in its place. A local path or a variable is no package.
func (r *reader) addPackage(registry, spec string, line int, p place) {
	m := packageName().FindStringSubmatch(spec)
	if m == nil {
		return
	}
	if onlyVersion().MatchString(m[2]) {
		spec = m[1]
	}
	if registry == "pypi" {
		spec = strings.ReplaceAll(strings.ToLower(spec), "_", "-")
	}
	r.add(Package, registry+":"+spec, line, p)
}

// readRequirements reads pip's list of packages, if the file is one.
func (r *reader) readRequirements() {
	if ok, _ := path.Match("requirements*.txt", strings.ToLower(path.Base(r.file.Name))); !ok { // the pattern is valid
		return
	}
	for i, line := range r.lines {
		line, _, _ = strings.Cut(line, "#")
		line, _, _ = strings.Cut(line, ";")
		args := strings.Fields(line)
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			args = []string{strings.Join(args, "")}
		}
		shell{reader: r, place: inEffect}.readOperands(installer{registry: "pypi"}, args, i+1)
	}
}

// readManifest reads a package.json.
func (r *reader) readManifest(manifest map[string]any) {
	for _, section := range []string{"dependencies", "devDependencies", "optionalDependencies"} {
		for name, version := range entries(manifest[section]) {
			r.addPackage("npm", name+"@"+words(version), r.lineOf(`"`+name+`"`), inEffect)
		}
	}
	for name, command := range entries(manifest["scripts"]) {
		if line := r.lineOf(`"` + name + `"`); among(name, "preinstall install postinstall prepare") {
			r.addHook(name, words(command), line)
		} else {
			r.readShell(words(command), line, inEffect)
		}
	}
}
