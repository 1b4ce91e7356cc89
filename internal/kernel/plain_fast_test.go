package kernel

import "math"

// plainFast defines the kernels of lower precision, for vectors of so many lanes.
// Only tests run them, since they would be slower than the exact kernels.
func plainFast(lanes vector) *fastSet {
	s := &fastSet{"plain", tileInt8Plain, lanes.turn, lanes.quantize, lanes.transpose, nil, tileBF16Plain, narrowPlain}
	if lanes < strip {
		s.limitPairs = lanes.limitPairs
	}
	return s
}

type vector int

func tileInt8Plain(c, start, bias, w, x []float32, k int) {
	for at := range TileSize {
		row, lane := at/Lanes, at%Lanes
		sum := int32(math.Float32bits(bias[2*Rows+row]))
		for i := range k {
			weights, inputs := math.Float32bits(w[i*Rows+row]), math.Float32bits(x[i*Lanes+lane])
			for shift := 0; shift < 32; shift += 8 {
				sum += int32(int8(weights>>shift)) * int32(uint8(inputs>>shift))
			}
		}
		c[at] = fma(float32(float32(sum)*bias[Rows+row]), x[k*Lanes+lane], start[at]+bias[row])
	}
}

func tileBF16Plain(c, start, bias, w, x, _ []float32, rowStride, step, k, _ int) {
	for at := range TileSize {
		sum := start[at] + bias[at/Lanes]
		for i := range k {
			for _, shift := range []int{16, 0} {
				sum = fma(half(w[at/Lanes*rowStride+i*step], shift), half(x[i*Lanes+at%Lanes], shift), sum)
			}
		}
		c[at] = sum
	}
}

// hadamard transforms the n values of x that are stride apart.
func hadamard(x []float32, n, stride int) {
	for gap := 1; gap < n; gap *= 2 {
		for i := range n {
			if a, b := i*stride, (i+gap)*stride; i&gap == 0 {
				x[a], x[b] = x[a]+x[b], x[a]-x[b]
			}
		}
	}
}

func (v vector) turn(turned, top, x, gain []float32, rows int) {
	for lane := range int(v) {
		for row := range rows {
			turned[row*int(v)+lane] = x[row*Lanes+lane] * gain[row]
		}
		for row := 0; row < rows; row += 16 {
			hadamard(turned[row*int(v)+lane:], 16, int(v))
		}
		for row := range rows / 8 {
			hadamard(turned[row*int(v)+lane:], 8, rows/8*int(v))
		}
		top[lane] = 1e-30
		for row := range rows {
			top[lane] = max(top[lane], turned[row*int(v)+lane], -turned[row*int(v)+lane])
		}
	}
}

func (v vector) quantize(dst, turned, top []float32, rows int) {
	for lane := range int(v) {
		var bytes uint32
		for row := range rows {
			bytes = bytes>>8 | math.Float32bits(fma(turned[row*int(v)+lane], 127/top[lane], 3<<22+128))<<24
			dst[row/4*Lanes+lane] = math.Float32frombits(bytes)
		}
		dst[rows/4*Lanes+lane] = top[lane] / 127
	}
}

func (v vector) limitPairs(top, turned []float32, rows int) {
	for at := range rows / 2 * int(v) {
		lane := at % int(v)
		sum := turned[2*at-lane] + turned[2*at-lane+int(v)]
		top[lane] = max(top[lane], sum, -sum)
	}
}

func (v vector) transpose(dst, src []float32, dstStride, srcStride int) {
	for at := range int(v * v) {
		dst[at%int(v)*dstStride+at/int(v)] = src[at/int(v)*srcStride+at%int(v)]
	}
}

// pair rounds two values to bfloat16, and half gives one back.
func pair(low, high float32) float32 {
	return math.Float32frombits((math.Float32bits(low)+0x8000)>>16 | (math.Float32bits(high)+0x8000)&^0xffff)
}

func half(pair float32, shift int) float32 {
	return math.Float32frombits(math.Float32bits(pair) >> shift << 16)
}

func narrowPlain(dst, x []float32, rows int) {
	for i := range rows / 2 * Lanes {
		at := i + i/Lanes*Lanes
		dst[i] = pair(x[at], x[at+Lanes])
	}
}
