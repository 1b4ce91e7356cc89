package kernel

import "math"

// plainTiles defines the AMX kernels. Only tests run it.
var plainTiles = tileSet{
	"plain", func([]byte) {}, func() {}, blockInt8Plain(false), blockInt8Plain(true), blockBF16Plain, copyBlockPlain, productPlain,
	quantizeSignedPlain, narrowStripPlain, narrowLanesPlain, addDiagonalsPlain, addPositionsPlain, weighPlain, putStripPlain,
}

// blockWeight is the place of a row's value i among a block's weights.
func blockWeight(row, i int) int { return (i/strip*blockRows+row)*strip + i%strip }

func blockInt8Plain(gelu bool) blockFunc {
	return func(sums, w, x0, x1, _, _, _, c0, c1, constants, scales0, scales1, table []float32, k, keep int) {
		for at := range 2 * blockRows * strip {
			s, row, lane := at/(blockRows*strip), at/strip%blockRows, at%strip
			x, c, scales := [][]float32{x0, x1}[s], [][]float32{c0, c1}[s][row*Lanes+lane:], [][]float32{scales0, scales1}[s]
			var start float32
			if keep != 0 {
				start = c[0]
			}
			c[0] = fma(float32(float32(int32(math.Float32bits(sums[at])))*constants[2*row+1]), scales[lane], start+constants[2*row])
			if gelu {
				c[0] = tableGELU(c[0], table)
			}
			var sum int32
			for i := range k {
				weights, inputs := math.Float32bits(w[blockWeight(row, i)]), math.Float32bits(x[i*Lanes+lane])
				for shift := 0; shift < 32; shift += 8 {
					sum += int32(int8(weights>>shift)) * int32(int8(inputs>>shift))
				}
			}
			sums[at] = math.Float32frombits(uint32(sum))
		}
	}
}

// dotBF16 adds k products of pairs to sum. Within each tile, the pairs' first halves and their second are summed apart.
func dotBF16(sum float32, k int, pairs func(i int) (a, b float32)) float32 {
	for first := 0; first < k; first += strip {
		var low, high float32
		for i := first; i < first+strip; i++ {
			a, b := pairs(i)
			low, high = fma(half(a, 0), half(b, 0), low), fma(half(a, 16), half(b, 16), high)
		}
		sum += low + high
	}
	return sum
}

func blockBF16Plain(c0, c1, w, x0, x1, _ []float32, _, k, keep int) {
	for at := range 2 * blockRows * strip {
		s, row, lane := at/(blockRows*strip), at/strip%blockRows, at%strip
		x, c := [][]float32{x0, x1}[s], [][]float32{c0, c1}[s][row*Lanes+lane:]
		if keep == 0 {
			c[0] = 0
		}
		c[0] = dotBF16(c[0], k, func(i int) (a, b float32) { return w[blockWeight(row, i)], x[i*Lanes+lane] })
	}
}

func copyBlockPlain(dst, w []float32, stride, k int) {
	for at := range blockRows * k {
		dst[blockWeight(at/k, at%k)] = w[at/k*stride+at%k]
	}
}

func productPlain(c, a, b []float32, cStride, aStride, bStride, bStep, tiles, k int) {
	for at := range tiles * strip * strip {
		row, lane := at/strip, at%strip
		c[row*cStride+lane] = dotBF16(0, k, func(i int) (x, y float32) {
			return a[row*aStride+i], b[(tiles-1-row/strip)*bStep+i*bStride+lane]
		})
	}
}

func quantizeSignedPlain(dst, turned, top []float32, rows int) {
	vector(strip).quantize(dst, turned, top, rows)
	for i := range rows / 4 * strip {
		bytes := &dst[i/strip*Lanes+i%strip]
		*bytes = math.Float32frombits(math.Float32bits(*bytes) ^ 0x80808080)
	}
}

func tableGELU(x float32, table []float32) float32 {
	size := min(max(x, -x), 4.5)
	piece := math.Float32bits(fma(size, 15/4.5, 3<<22)) % strip
	return max(x, 0) + polynomial(size, table[piece], table[strip+piece], table[2*strip+piece])
}

// masked is a lane of a row of x, or 0 if the mask lacks that lane.
func masked(x []float32, row, lane, mask int) float32 {
	if mask>>lane&1 == 0 {
		return 0
	}
	return x[row*Lanes+lane]
}

func narrowStripPlain(dst, x []float32, rows, mask int) {
	for at := range rows / 2 * strip {
		dst[at] = pair(masked(x, at/strip*2, at%strip, mask), masked(x, at/strip*2+1, at%strip, mask))
	}
}

func narrowLanesPlain(dst []uint16, x []float32, stride, rows, mask int) {
	for at := range rows * strip {
		dst[at/strip*stride+at%strip] = uint16(math.Float32bits(pair(masked(x, at/strip, at%strip, mask), 0)))
	}
}

func addDiagonalsPlain(scores, table []float32, rows int) {
	for at := range rows * strip {
		scores[at] += table[rows-1-at/strip+at%strip]
	}
}

func addPositionsPlain(scores, toPosition, fromPosition []float32, tiles int) {
	for at := range tiles * strip * strip {
		key, lane := at/strip, at%strip
		scores[at] += toPosition[(tiles*strip-1+lane-key)*strip+lane] + fromPosition[key*2*strip+strip-1+lane-key%strip]
	}
}

func weighPlain(scores, inverse []float32, rows int, scale float32) {
	for lane := range strip {
		top := float32(-1e30)
		for row := range rows {
			top = max(top, scores[row*strip+lane])
		}
		var sums, weights [2]float32
		for row := range rows {
			weights[row%2] = 0
			if x := float64(fma(scores[row*strip+lane], scale, -float32(top*scale))); !(x <= -64) {
				power := polynomial(float32(x-math.Floor(x)), 0.0780245, 0.2260672, 0.6958335, 0.9999252)
				weights[row%2] = float32(math.Ldexp(float64(power), int(math.Floor(x))))
			}
			if sums[row%2] += weights[row%2]; row%2 == 1 {
				scores[row/2*strip+lane] = pair(weights[0], weights[1])
			}
		}
		inverse[lane] = 1 / (sums[0] + sums[1])
	}
}

func putStripPlain(dst, sums, inverse []float32, rows, mask int) {
	for at := range rows * strip {
		if lane := at % strip; mask>>lane&1 != 0 {
			dst[at/strip*Lanes+lane] = sums[at] * inverse[lane]
		}
	}
}
