// Package safetensors maps a model's weights into memory.
package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/edsrzf/mmap-go"
)

// Weights are the tensors of one or more files. Their data is valid until Close.
type Weights struct {
	tensors map[string]Tensor
	maps    []mmap.MMap
}

// A Tensor is an array of floating-point numbers as it lies in its file.
type Tensor struct {
	dtype string
	shape []int
	data  []byte
}

// A header describes one tensor.
type header struct {
	Dtype   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Open maps the files, which are the shards of one model.
func Open(paths ...string) (*Weights, error) {
	w := &Weights{tensors: map[string]Tensor{}}
	for _, path := range paths {
		if err := w.add(path); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w; delete the file, and download it again", path, err), w.Close())
		}
	}
	return w, nil
}

func (w *Weights) add(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	data, err := mmap.Map(f, mmap.RDONLY, 0)
	if err == nil {
		w.maps = append(w.maps, data)
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return w.index(data)
}

// Parse reads the contents of one file, which it keeps.
func Parse(data []byte) (*Weights, error) {
	w := &Weights{tensors: map[string]Tensor{}}
	return w, w.index(data)
}

func (w *Weights) index(data []byte) error {
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > uint64(len(data)-8) {
		return errors.New("not a safetensors file")
	}
	end := 8 + int(binary.LittleEndian.Uint64(data))
	var headers map[string]header
	if err := json.Unmarshal(data[8:end], &headers); err != nil {
		return fmt.Errorf("not a safetensors file: %w", err)
	}
	for name, h := range headers {
		from, to := h.Offsets[0], h.Offsets[1]
		if from < 0 || to < from || to > len(data)-end {
			return fmt.Errorf("the file is cut off before the end of tensor %s", name)
		}
		if !fits(h.Shape, to-from) {
			return fmt.Errorf("tensor %s has shape %v, which %d bytes cannot hold", name, h.Shape, to-from)
		}
		w.tensors[name] = Tensor{h.Dtype, h.Shape, data[end+from : end+to]}
	}
	return nil
}

// fits reports whether a shape has at most two values for each byte, as the
// narrowest type does. Its size then cannot overflow.
func fits(shape []int, bytes int) bool {
	values := 1.0
	for _, n := range shape {
		if values *= float64(n); n < 0 {
			return false
		}
	}
	return len(shape) == 0 || values <= 2*float64(bytes)
}

// Close unmaps the files.
func (w *Weights) Close() error {
	var err error
	for _, m := range w.maps {
		err = errors.Join(err, m.Unmap())
	}
	w.maps, w.tensors = nil, nil
	return err
}

// Has reports whether there is a tensor of that name.
func (w *Weights) Has(name string) bool {
	_, ok := w.tensors[name]
	return ok
}

// Rows returns the first size of the named tensor, or 0.
func (w *Weights) Rows(name string) int {
	if shape := w.tensors[name].shape; len(shape) > 0 {
		return shape[0]
	}
	return 0
}

// Tensor returns the named tensor, which must have the given shape.
func (w *Weights) Tensor(name string, shape ...int) (Tensor, error) {
	t, ok := w.tensors[name]
	size := t.size()
	for _, n := range shape {
		size *= n
	}
	switch {
	case !ok:
		return t, fmt.Errorf("the weights have no tensor %s", name)
	case t.size() == 0:
		return t, fmt.Errorf("tensor %s is of type %s; use a model in F32, BF16 or F16", name, t.dtype)
	case !slices.Equal(t.shape, shape) || len(t.data) != size:
		return t, fmt.Errorf("tensor %s has shape %v in %d bytes, but config.json implies %v", name, t.shape, len(t.data), shape)
	}
	return t, nil
}

func (t Tensor) size() int {
	switch t.dtype {
	case "F32":
		return 4
	case "BF16", "F16":
		return 2
	}
	return 0
}

// Row returns one row of a matrix.
func (t Tensor) Row(i int) Tensor {
	n := t.shape[1] * t.size()
	return Tensor{t.dtype, t.shape[1:], t.data[i*n : (i+1)*n]}
}

// BF16 returns the values in place if they are bfloat16, and else nil.
func (t Tensor) BF16() []uint16 {
	if t.dtype != "BF16" {
		return nil
	}
	return view[uint16](t.data)
}

// Float32 returns the values. They are copied only if they are of another type.
func (t Tensor) Float32() []float32 {
	if t.size() != 2 {
		return view[float32](t.data)
	}
	values := make([]float32, len(t.data)/2)
	for i, bits := range view[uint16](t.data) {
		if t.dtype == "BF16" {
			values[i] = math.Float32frombits(uint32(bits) << 16)
		} else {
			values[i] = float16.FromBits(bits).Float32()
		}
	}
	return values
}

func view[T float32 | uint16](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(T(0))))
}
