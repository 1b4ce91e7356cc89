package local

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/traitvec/traitvec/embed/internal/hub"
	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/embed/internal/safetensors"
)

// A model is the files of a network, and what its small files say.
type model struct {
	repo    *hub.Repo
	config  network.Config
	context int
	token   network.Token
	shards  []string
	digest  string
}

func openModel(ctx context.Context, o Options) (*model, error) {
	repo, err := hub.Open(ctx, o.Model, hub.Options{Revision: o.Revision, Progress: o.Progress})
	if err != nil {
		return nil, err
	}
	m := &model{repo: repo, shards: []string{"model.safetensors"}}
	for _, step := range []func(context.Context) error{m.readConfig, m.readModules, m.readDigest} {
		if err := step(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Model, err)
		}
	}
	return m, nil
}

func (m *model) read(ctx context.Context, file string) ([]byte, error) {
	path, err := m.repo.Fetch(ctx, file)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// readOptional decodes a JSON file into v, if the model has that file.
func (m *model) readOptional(ctx context.Context, file string, v any) error {
	data, err := m.read(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (m *model) readConfig(ctx context.Context) error {
	data, err := m.read(ctx, "config.json")
	if err != nil {
		return err
	}
	if m.config, err = network.ParseConfig(data); err != nil {
		return fmt.Errorf("config.json: %w", err)
	}
	return nil
}

// readModules takes the context and the pooling from sentence-transformers'
// files. A model without them has its network's context and mean pooling.
func (m *model) readModules(ctx context.Context) error {
	var modules []struct{ Type, Path string }
	var limits struct {
		Length int `json:"max_seq_length"`
	}
	var pooling map[string]any
	if err := errors.Join(m.readOptional(ctx, "modules.json", &modules), m.readOptional(ctx, "sentence_bert_config.json", &limits)); err != nil {
		return err
	}
	if m.context = m.config.Context(); limits.Length > 0 {
		m.context = min(m.context, limits.Length)
	}
	for _, module := range modules {
		switch module.Type[strings.LastIndex(module.Type, ".")+1:] {
		case "Transformer", "Normalize":
		case "Pooling":
			if err := m.readOptional(ctx, module.Path+"/config.json", &pooling); err != nil {
				return err
			}
		default:
			return fmt.Errorf("modules.json: the module %s is not supported", module.Type)
		}
	}
	// The mode is a name in newer files, and a set of switches in older ones.
	for key, value := range pooling {
		mode, ok := strings.CutPrefix(key, "pooling_mode")
		if !ok || value == false {
			continue
		}
		if mode == "" {
			mode = fmt.Sprint(value)
		}
		if m.token, ok = poolingModes[mode]; !ok {
			return fmt.Errorf("the pooling mode %s is not supported", strings.TrimPrefix(mode, "_"))
		}
	}
	return nil
}

var poolingModes = map[string]network.Token{
	"mean": network.Mean, "_mean_tokens": network.Mean,
	"cls": network.First, "_cls_token": network.First,
}

// readDigest hashes what sha256sum prints for the files that define the
// network, then a line with the context.
func (m *model) readDigest(ctx context.Context) error {
	var listing []byte
	for _, file := range append([]string{"config.json", "tokenizer.json"}, m.shards...) {
		info, err := m.repo.Stat(ctx, file)
		if err != nil {
			return err
		}
		listing = fmt.Appendf(listing, "%s  %s\n", info.SHA256, file)
	}
	m.digest = fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(listing, "%d\n", m.context)))
	return nil
}

func (m *model) network(ctx context.Context) (*safetensors.Weights, network.Network, error) {
	var paths []string
	for _, shard := range m.shards {
		path, err := m.repo.Fetch(ctx, shard)
		if err != nil {
			return nil, nil, err
		}
		paths = append(paths, path)
	}
	weights, err := safetensors.Open(paths...)
	if err != nil {
		return nil, nil, err
	}
	net, err := network.New(m.config, weights)
	if err != nil {
		return nil, nil, errors.Join(err, weights.Close())
	}
	return weights, net, nil
}
