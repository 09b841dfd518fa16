package network

import "github.com/chiaro/chiaro/sfs/compiler/ir"

// A 3x3 convolution is Winograd's F(4x4, 3x3) (Lavin and Gray 2016, "Fast Algorithms for Convolutional
// Neural Networks"). It maps a patch of 6x6 pixels to its inner 4x4 with one matrix product for each of 36
// components, a quarter of the multiplications of the direct form.
const (
	patchSide, innerSide        = 6, 4
	componentCount, innerPixels = patchSide * patchSide, innerSide * innerSide
	// biasComponent is the component that every output contains once.
	biasComponent = patchSide + 1

	// maxBatchPatches is the number of patches that share one read of the weights. Their components stay in the L2 cache.
	maxBatchPatches = 4 * tilePixels
	// batchPitch is the distance between panels of a batch: an odd number of cache lines, which spreads them over the sets.
	batchPitch = (maxBatchPatches + 1) * panelChannels
)

// getComponentPitch returns the distance between the components of a batch's transformed inputs.
func getComponentPitch(channels int) int { return maxBatchPatches*channels + panelChannels }

// passBuilder writes the element-wise kernels. Their images are the arrays that workspace.runKernel is given.
type passBuilder struct {
	pass, stores ir.Pass
}

func (b *passBuilder) load(array, offset int) int {
	return b.pass.AppendInstruction(ir.Instruction{Op: ir.Load, Index: array, DX: offset})
}

func (b *passBuilder) store(array, offset, value int) {
	b.stores.AppendInstruction(ir.Instruction{Op: ir.Store, Index: array, DX: offset, Operands: []int{value}})
}

// prefetchPatch fetches the inner columns of a later patch in one of its rows.
func (b *passBuilder) prefetchPatch(array, channels int) {
	const patchesAhead = 3
	for column := range innerSide {
		b.stores.AppendInstruction(ir.Instruction{Op: ir.Prefetch, Index: array, DX: (patchesAhead*innerSide + column) * channels})
	}
}

func (b *passBuilder) finishPass() ir.Pass { return append(b.pass, b.stores...).Expand() }

func (b *passBuilder) add(x, y int) int      { return b.pass.Append(ir.Add, x, y) }
func (b *passBuilder) subtract(x, y int) int { return b.pass.Append(ir.Sub, x, y) }

func (b *passBuilder) scale(factor float32, x int) int {
	return b.pass.Append(ir.Mul, b.pass.AppendConstant(factor), x)
}

// addScaled returns y + factor*x.
func (b *passBuilder) addScaled(y int, factor float32, x int) int {
	return b.pass.Append(ir.MulAdd, b.pass.AppendConstant(factor), x, y)
}

// transformInputs, transformTaps and transformSums are the one-dimensional transforms for the
// interpolation points 0, 1, -1, 2, -2 and infinity.
func (b *passBuilder) transformInputs(d []int) []int {
	even1, odd1, even2, odd2 := b.addScaled(d[4], -4, d[2]), b.addScaled(d[3], -4, d[1]), b.subtract(d[4], d[2]), b.subtract(d[3], d[1])
	return []int{
		b.addScaled(b.addScaled(d[4], -5, d[2]), 4, d[0]), b.add(even1, odd1), b.subtract(even1, odd1),
		b.addScaled(even2, 2, odd2), b.addScaled(even2, -2, odd2), b.addScaled(b.addScaled(d[5], -5, d[3]), 4, d[1]),
	}
}

func (b *passBuilder) transformTaps(g []int) []int {
	even1, even2 := b.add(g[0], g[2]), b.addScaled(g[0], 4, g[2])
	return []int{
		b.scale(1./4, g[0]), b.scale(-1./6, b.add(even1, g[1])), b.scale(-1./6, b.subtract(even1, g[1])),
		b.scale(1./24, b.addScaled(even2, 2, g[1])), b.scale(1./24, b.addScaled(even2, -2, g[1])), b.pass.Append(ir.Copy, g[2]),
	}
}

func (b *passBuilder) transformSums(m []int) []int {
	even1, odd1, even2, odd2 := b.add(m[1], m[2]), b.subtract(m[1], m[2]), b.add(m[3], m[4]), b.subtract(m[3], m[4])
	return []int{b.add(b.add(m[0], even1), even2), b.addScaled(odd1, 2, odd2), b.addScaled(even1, 4, even2), b.add(b.addScaled(odd1, 8, odd2), m[5])}
}

// transformSquare applies a transform to the rows and then the columns of a square, and passes each
// result to consume with its index in row-major order.
func transformSquare(side int, transform func([]int) []int, load func(row, column int) int, consume func(index, value int)) {
	rows := make([][]int, side)
	for row := range rows {
		values := make([]int, side)
		for column := range values {
			values[column] = load(row, column)
		}
		rows[row] = transform(values)
	}
	for column := range rows[0] {
		values := make([]int, side)
		for row := range values {
			values[row] = rows[row][column]
		}
		for row, value := range transform(values) {
			consume(row*len(rows[0])+column, value)
		}
	}
}

// buildWeightTransform maps 9 matrices of a length in array 0 to 36 in array 1.
func buildWeightTransform(length int) ir.Pass {
	var b passBuilder
	transformSquare(3, b.transformTaps,
		func(row, column int) int { return b.load(0, (3*row+column)*length) },
		func(component, value int) { b.store(1, component*length, value) })
	return b.finishPass()
}

// buildInputTransform maps the channels of a patch, whose rows are the arrays 0 to 5, to components in array 6.
func buildInputTransform(channels int) ir.Pass {
	var b passBuilder
	transformSquare(patchSide, b.transformInputs,
		func(row, column int) int { return b.load(row, column*channels) },
		func(component, value int) { b.store(patchSide, component*getComponentPitch(channels), value) })
	for row := range patchSide {
		b.prefetchPatch(row, channels)
	}
	return b.finishPass()
}

// buildOutputTransform maps a batch's sums in array 0, as (component, panel, patch), to its inner pixels
// in array 1, as (panel, pixel, patch). If it is gated, two panels give one of value * softsign(gate).
func buildOutputTransform(panelCount int, isGated bool) ir.Pass {
	var b passBuilder
	var values [innerPixels]int
	for panel := range panelCount {
		load := func(row, column int) int { return b.load(0, ((patchSide*row+column)*panelCount+panel)*batchPitch) }
		transformSquare(patchSide, b.transformSums, load, func(pixel, value int) {
			switch {
			case !isGated:
				b.store(1, (panel*innerPixels+pixel)*batchPitch, value)
			case panel == 0:
				values[pixel] = value
			default:
				denominator := b.add(b.pass.Append(ir.Max, value, b.pass.Append(ir.Neg, value)), b.pass.AppendConstant(1))
				b.store(1, pixel*batchPitch, b.pass.Append(ir.Div, b.pass.Append(ir.Mul, values[pixel], value), denominator))
			}
		})
	}
	return b.finishPass()
}

// buildResidualSum adds the increments in array 0, which are pixelPitch apart, to a patch's inner pixels in the
// rows 1 to 4, and stores them in the rows 5 to 8.
func buildResidualSum(channels, pixelPitch int) ir.Pass {
	var b passBuilder
	for pixel := range innerPixels {
		row, offset := 1+pixel/innerSide, pixel%innerSide*channels
		b.store(row+innerSide, offset, b.add(b.load(0, pixel*pixelPitch), b.load(row, offset)))
	}
	for row := range innerSide {
		b.prefetchPatch(1+innerSide+row, channels)
	}
	return b.finishPass()
}

// buildAccumulation adds array 0 to array 1.
func buildAccumulation() ir.Pass {
	var b passBuilder
	b.store(1, 0, b.add(b.load(0, 0), b.load(1, 0)))
	return b.finishPass()
}
