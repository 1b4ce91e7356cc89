package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/cachedir"
	"github.com/traitvec/traitvec/internal/rows"
	"github.com/traitvec/traitvec/internal/textfile"
)

const downloadTimeout = 30 * time.Second // for each file

var (
	repositoryPattern = regexp.MustCompile(`^https://github\.com/[\w-]+/[\w.-]+$`)
	commitPattern     = regexp.MustCompile(`^[0-9a-f]{40}$`)
	sha256Pattern     = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// Upstream is the commit that holds a dataset's base files.
type Upstream struct {
	Repository string `yaml:"repository"` // https://github.com/OWNER/NAME
	Commit     string `yaml:"commit"`     // 40 hex digits
}

func (u Upstream) check() error {
	if !repositoryPattern.MatchString(u.Repository) {
		return fmt.Errorf("upstream's repository is %s; write it as https://github.com/OWNER/NAME", rows.Excerpt(u.Repository))
	}
	if !commitPattern.MatchString(u.Commit) {
		return fmt.Errorf("upstream's commit is %s; give all 40 lower-case hex digits, in quotes", rows.Excerpt(u.Commit))
	}
	return nil
}

// rawURL returns the prefix under which GitHub serves the commit's files.
func (u Upstream) rawURL() string {
	repository := strings.TrimSuffix(u.Repository, ".git")
	return strings.Replace(repository, "github.com", "raw.githubusercontent.com", 1) + "/" + u.Commit
}

// A haltError is a failure that every later row would meet, so it ends the reading.
type haltError struct{ error }

func (e haltError) Unwrap() error { return e.error }

// An origin supplies the base files of an upstream, from a folder or a server.
type origin struct {
	Upstream
	place    string   // the folder, or the server's URL without its password
	server   *url.URL // nil for a folder
	cacheDir string
}

func newOrigin(u Upstream, o Options) (*origin, error) {
	from := &origin{Upstream: u, place: cmp.Or(o.Upstream, u.rawURL())}
	if !strings.HasPrefix(from.place, "http://") && !strings.HasPrefix(from.place, "https://") {
		if info, err := os.Stat(from.place); err != nil || !info.IsDir() {
			return nil, from.unreachable(fmt.Errorf("%s is neither a folder nor an http or https URL", from.place))
		}
		return from, nil
	}
	var err error
	if from.server, err = url.Parse(from.place); err != nil {
		return nil, from.unreachable(errors.Unwrap(err)) // the wrapper repeats the URL, with any password
	}
	if o.CacheDir == "" {
		if o.CacheDir, err = cachedir.Default(); err != nil {
			return nil, err
		}
	}
	from.place, from.cacheDir = from.server.Redacted(), filepath.Join(o.CacheDir, "upstream")
	return from, nil
}

func (o *origin) unreachable(cause error) error {
	return haltError{fmt.Errorf("cannot get the dataset's base files: %w; clone %s, check out %s and pass --upstream DIR", cause, o.Repository, o.Commit)}
}

// checkUpstreamBase checks what a row says of its base, before anything is fetched.
func checkUpstreamBase(name, sum string) error {
	if name == "." || !fs.ValidPath(name) {
		return fmt.Errorf("base %s is not a path inside the upstream repository; give it from the repository's root", rows.Excerpt(name))
	}
	if !sha256Pattern.MatchString(sum) {
		return errors.New("a base that lives upstream needs base_sha256; give the 64 hex digits of its SHA-256")
	}
	return nil
}

// text returns the file at a slash-separated path. The caller compares it with
// sum, under which a download that matches is cached.
func (o *origin) text(ctx context.Context, name, sum string) (text string, err error) {
	if o.server == nil {
		text, err = readText(confined(o.place), name)
	} else {
		text, err = o.cachedDownload(ctx, name, sum)
	}
	if errors.Is(err, fs.ErrNotExist) && !errors.As(err, new(haltError)) {
		// Without the file's name, a place that lacks them all is reported once.
		return "", fmt.Errorf("the file is not in %s; check its path, or clone %s, check out %s and pass --upstream DIR", o.place, o.Repository, o.Commit)
	}
	return text, err
}

func (o *origin) cachedDownload(ctx context.Context, name, sum string) (string, error) {
	cached := filepath.Join(o.cacheDir, sum)
	if data, err := textfile.Read(disk{}, cached, maxTextBytes); err == nil && hexSHA256(string(data)) == sum {
		return string(data), nil
	}
	text, err := o.download(ctx, name)
	if err != nil || hexSHA256(text) != sum {
		return text, err
	}
	if err = os.MkdirAll(o.cacheDir, 0o777); err == nil {
		err = atomicfile.WriteBytes(cached, []byte(text))
	}
	if err != nil {
		return "", haltError{fmt.Errorf("cannot keep the dataset's base files: %w; set TRAITVEC_CACHE to a folder that can be written", err)}
	}
	return text, nil
}

func (o *origin) download(ctx context.Context, name string) (string, error) {
	elements := strings.Split(name, "/")
	for i, e := range elements {
		elements[i] = url.PathEscape(e)
	}
	address := o.server.JoinPath(elements...)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", o.unreachable(err)
	}
	reply, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return "", o.unreachable(err)
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode == http.StatusNotFound {
		return "", fs.ErrNotExist
	}
	if reply.StatusCode != http.StatusOK {
		return "", o.unreachable(fmt.Errorf("%s: status %d %s", address.Redacted(), reply.StatusCode, http.StatusText(reply.StatusCode)))
	}
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxTextBytes+1))
	if err != nil {
		return "", o.unreachable(fmt.Errorf("%s: %w", address.Redacted(), err))
	}
	return Decode(name, data)
}

func hexSHA256(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
