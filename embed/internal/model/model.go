// Package model reads what a model's files say: its network, its pooling, and
// how a text becomes its tokens. Backends in and out of process share it.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/internal/hub"
)

// A Model is the files of a network, and what its small files say.
type Model struct {
	Repo   *hub.Repo
	Config network.Config
	// Context is the most tokens that the model reads at once.
	Context int
	token   network.Token
}

// Open reads the configuration of a model, given by its hub name or folder.
func Open(ctx context.Context, name string, o hub.Options) (*Model, error) {
	repo, err := hub.Open(ctx, name, o)
	if err != nil {
		return nil, err
	}
	m := &Model{Repo: repo}
	if err = m.readConfig(ctx); err == nil {
		err = m.readModules(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func (m *Model) read(ctx context.Context, file string) ([]byte, error) {
	path, err := m.Repo.Fetch(ctx, file)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// readOptional decodes a JSON file into v, if the model has that file.
func (m *Model) readOptional(ctx context.Context, file string, v any) error {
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

func (m *Model) readConfig(ctx context.Context) error {
	data, err := m.read(ctx, "config.json")
	if err != nil {
		return err
	}
	if m.Config, err = network.ParseConfig(data); err != nil {
		return fmt.Errorf("config.json: %w", err)
	}
	return nil
}

// readModules takes the context and the pooling from sentence-transformers'
// files. A model without them has its network's context, and the mean
// or, for a decoder, the last token.
func (m *Model) readModules(ctx context.Context) error {
	var modules []struct{ Type, Path string }
	var limits struct {
		Length int `json:"max_seq_length"`
	}
	var pooling map[string]any
	err := m.readOptional(ctx, "sentence_bert_config.json", &limits)
	if errors.Is(err, hub.ErrOffline) && m.Config.Decoder() {
		err = nil // Qwen3-Embedding has none, and older Python clients leave no record of that
	}
	if err := errors.Join(m.readOptional(ctx, "modules.json", &modules), err); err != nil {
		return err
	}
	if m.Context = m.Config.Context(); limits.Length > 0 {
		m.Context = min(m.Context, limits.Length)
	}
	if m.Config.Decoder() {
		m.token = network.Last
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
		if m.token, ok = poolingModes[mode]; !ok || m.Config.Decoder() != (m.token == network.Last) {
			return fmt.Errorf("the pooling mode %s is not supported", strings.TrimPrefix(mode, "_"))
		}
	}
	return nil
}

var poolingModes = map[string]network.Token{
	"mean": network.Mean, "_mean_tokens": network.Mean,
	"cls": network.First, "_cls_token": network.First,
	"lasttoken": network.Last, "_lasttoken": network.Last,
}

// Shards names the files that hold the weights.
func (m *Model) Shards(ctx context.Context) ([]string, error) {
	const whole = "model.safetensors"
	_, err := m.Repo.Stat(ctx, whole)
	if err == nil {
		return []string{whole}, nil
	}
	var index struct {
		Files map[string]string `json:"weight_map"`
	}
	if indexErr := m.readOptional(ctx, whole+".index.json", &index); len(index.Files) == 0 {
		return nil, cmp.Or(indexErr, err)
	}
	return slices.Compact(slices.Sorted(maps.Values(index.Files))), nil
}
