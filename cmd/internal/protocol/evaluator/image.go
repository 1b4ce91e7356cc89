package evaluator

import (
	"archive/tar"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/traitvec/traitvec/cmd/internal/sandbox"
	"github.com/traitvec/traitvec/internal/reader"
)

// Where things are in an image.
const (
	programPath = "/traitvec"
	modelPath   = "/model"
)

var entrypoint = []string{programPath, "evaluator", "run", "--model", modelPath, sandbox.InputDir}

// modelFiles match what package local reads. Whatever else lies in a model's
// folder stays out, and so does not change the digest.
var modelFiles = []string{"config.json", "tokenizer.json", "modules.json", "sentence_bert_config.json", "*_Pooling/config.json", "model*.safetensors", "model.safetensors.index.json", reader.AdapterFile}

// Push builds the image of a static traitvec program and a model's folder, and
// pushes it to a repository. It returns the image's name by digest, which depends
// only on the files' contents.
func Push(ctx context.Context, repository, program, modelDir string) (string, error) {
	tag, err := name.NewTag(repository, name.WithDefaultRegistry(""))
	if err != nil || tag.RegistryStr() == "" {
		return "", fmt.Errorf("%q is not a repository; write REGISTRY/NAME or REGISTRY/NAME:TAG", repository)
	}
	image, err := build(program, modelDir)
	if err != nil {
		return "", err
	}
	if err := remote.Write(tag, image, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return "", fmt.Errorf("pushing %s: %w", tag, err)
	}
	digest, err := image.Digest()
	return tag.Context().Digest(digest.String()).Name(), err
}

// build puts the model first, so that a new program reuses its layer.
func build(program, modelDir string) (v1.Image, error) {
	architecture, err := staticArchitecture(program)
	if err != nil {
		return nil, err
	}
	model := &layer{files: []layerFile{{name: modelPath, mode: 0o755}}}
	for _, pattern := range modelFiles {
		names, _ := fs.Glob(os.DirFS(modelDir), pattern) // the patterns are valid
		for _, name := range names {
			if dir := path.Dir(name); dir != "." {
				model.files = append(model.files, layerFile{name: path.Join(modelPath, dir), mode: 0o755})
			}
			model.files = append(model.files, layerFile{path.Join(modelPath, name), filepath.Join(modelDir, name), 0o644})
		}
	}
	if !slices.ContainsFunc(model.files, func(f layerFile) bool { return path.Ext(f.name) == ".safetensors" }) {
		return nil, fmt.Errorf("%s holds no weights; give the model's folder with --model", modelDir)
	}
	code := &layer{files: []layerFile{{name: sandbox.InputDir, mode: 0o755}, {programPath, program, 0o755}}}
	for _, l := range []*layer{model, code} {
		contents, _ := l.Uncompressed()
		if l.digest, l.size, err = v1.SHA256(contents); err != nil {
			return nil, err
		}
	}
	image, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: entrypoint, User: sandbox.User},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, model, code)
}

// staticArchitecture refuses a program that could not run alone in an image.
func staticArchitecture(program string) (string, error) {
	const remedy = `build one with "CGO_ENABLED=0 GOOS=linux go build -trimpath ./cmd/traitvec", and give it with --binary`
	f, err := elf.Open(program)
	if err != nil {
		return "", fmt.Errorf("%s is not a Linux program (%w); %s", program, err, remedy)
	}
	defer func() { _ = f.Close() }()
	architecture := map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[f.Machine]
	if architecture == "" || slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "", fmt.Errorf("%s is not a static program for amd64 or arm64; %s", program, remedy)
	}
	return architecture, nil
}

// A layer is a tar file with no times or owners, written anew for each reader.
// It is not compressed: weights hardly shrink, and the digest then depends on
// no compressor's version.
type layer struct {
	files  []layerFile
	digest v1.Hash
	size   int64
}

// A layerFile without a source is a folder.
type layerFile struct {
	name, source string
	mode         int64
}

func (l *layer) Digest() (v1.Hash, error)            { return l.digest, nil }
func (l *layer) DiffID() (v1.Hash, error)            { return l.digest, nil }
func (l *layer) Size() (int64, error)                { return l.size, nil }
func (l *layer) MediaType() (types.MediaType, error) { return types.OCIUncompressedLayer, nil }
func (l *layer) Compressed() (io.ReadCloser, error)  { return l.Uncompressed() }

func (l *layer) Uncompressed() (io.ReadCloser, error) {
	r, w := io.Pipe()
	go func() {
		out := tar.NewWriter(w)
		for _, f := range l.files {
			if err := f.write(out); err != nil {
				w.CloseWithError(err)
				return
			}
		}
		w.CloseWithError(out.Close())
	}()
	return r, nil
}

func (f layerFile) write(out *tar.Writer) error {
	header := &tar.Header{Typeflag: tar.TypeDir, Name: f.name[1:], Mode: f.mode, ModTime: time.Unix(0, 0)}
	if f.source == "" {
		return out.WriteHeader(header)
	}
	source, err := os.Open(f.source)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	if err := out.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyBuffer(out, struct{ io.Reader }{source}, make([]byte, 1<<20))
	return err
}
