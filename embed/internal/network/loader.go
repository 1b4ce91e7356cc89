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
func (l *loader) linear(name string, in, out int) adapted {
	m := adapted{Linear: kernel.Linear{In: in, Out: out, W: l.tensor(name+".weight", out, in).Float32(), Bias: l.tensor(name+".bias", out).Float32()}}
	if l.Adapter != nil && l.Adapter.Has(name+".a") {
		rank := (l.Adapter.Rows(name+".a") + kernel.Rows - 1) / kernel.Rows * kernel.Rows // any other is refused
		m.a = &kernel.Linear{In: in, Out: rank, W: l.from(l.Adapter, name+".a", rank, in).Float32()}
		m.b = &kernel.Linear{In: rank, Out: out, W: l.from(l.Adapter, name+".b", out, rank).Float32()}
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

// adapted is the map x ↦ W·x + b·(a·x), where a and b may be nil. Keeping them
// apart leaves W in its file.
type adapted struct {
	kernel.Linear
	a, b *kernel.Linear
}

// int8 returns a part of the map in int8, with a and b merged in. A part that
// does not fit must be the whole map, which stays as it is.
func (m *adapted) int8(p kernel.Part) adapted {
	if !p.FitsInt8() {
		return *m
	}
	return adapted{Linear: m.Int8(p, m.a, m.b)}
}

// Apply sets dst to the map of x.
func (m *adapted) Apply(s *workspace, dst, x kernel.Panels) {
	m.Linear.Apply(dst, x, s.threads)
	m.adapt(s, dst, x)
}

// Add adds the map of x to dst.
func (m *adapted) Add(s *workspace, dst, x kernel.Panels) {
	m.Linear.Add(dst, x, s.threads)
	m.adapt(s, dst, x)
}

func (m *adapted) adapt(s *workspace, dst, x kernel.Panels) {
	if m.a != nil {
		s.low.Resize(x.Len(), m.a.Out)
		m.a.Apply(s.low, x, s.threads)
		m.b.Add(dst, s.low, s.threads)
	}
}
