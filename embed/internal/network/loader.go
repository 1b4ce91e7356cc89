package network

import (
	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/kernel"
)

// A loader fetches tensors, and keeps the first error.
type loader struct {
	Options
	weights *safetensors.Weights
	prefix  string
	err     error
}

func (l *loader) from(w *safetensors.Weights, name string, shape ...int) safetensors.Tensor {
	t, err := w.Tensor(name, shape...)
	if l.err == nil {
		l.err = err
	}
	return t
}

func (l *loader) tensor(name string, shape ...int) safetensors.Tensor {
	return l.from(l.weights, l.prefix+name, shape...)
}

// matrix is a linear map with no bias. Weights in bfloat16 stay in their file.
func (l *loader) matrix(name string, in, out int) kernel.Linear {
	t := l.tensor(name+".weight", out, in)
	if t.BF16() != nil && in%16 == 0 {
		linear := kernel.Linear{In: in, Out: out, BF16: t.BF16()}
		if l.Fast {
			linear.UseBF16()
		}
		return linear
	}
	return kernel.Linear{In: in, Out: out, W: t.Float32()}
}

// linear is a linear map with a bias, and with what the adapter adds to it.
func (l *loader) linear(name string, in, out int) kernel.Linear {
	m := kernel.Linear{In: in, Out: out, W: l.tensor(name+".weight", out, in).Float32(), Bias: l.tensor(name+".bias", out).Float32()}
	if l.Adapter != nil && l.Adapter.Has(name+".a") {
		rank := (l.Adapter.Rows(name+".a") + kernel.Rows - 1) / kernel.Rows * kernel.Rows // any other is refused
		m.A = &kernel.Linear{In: in, Out: rank, W: l.from(l.Adapter, name+".a", rank, in).Float32()}
		m.B = &kernel.Linear{In: rank, Out: out, W: l.from(l.Adapter, name+".b", out, rank).Float32()}
	}
	return m
}

func (l *loader) layerNorm(c Config, name string) layerNorm {
	gain, shift := name+".weight", name+".bias"
	if l.weights.Has(l.prefix + name + ".gamma") {
		gain, shift = name+".gamma", name+".beta"
	}
	return layerNorm{l.tensor(gain, c.Width).Float32(), l.tensor(shift, c.Width).Float32(), c.Epsilon}
}
