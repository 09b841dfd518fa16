package network

import (
	"unsafe"

	"github.com/chiaro/chiaro/sfs/internal/isa"
)

// A matrix kernel computes tilePixels pixels at a time, for one or more panels of panelChannels output channels.
const tilePixels, panelChannels = 6, isa.LaneCount

// operand describes the inputs of consecutive pixels. Those of one pixel are rowCount runs of rowLength
// values. It is readable up to a whole tile.
type operand struct {
	values                                     []float32
	pixelStride, rowPitch, rowCount, rowLength int
}

// destination describes where the sums of consecutive pixels go. It is writable up to a whole tile.
type destination struct {
	values                  []float32
	pixelStride, panelPitch int
}

// product describes one call of a matrix kernel. Strides count float32 values.
type product struct {
	inputs                                     *float32
	pixelStride, rowPitch, rowCount, rowLength int
	// weights has a row of biases and then a row for each input, each of panelCount panels.
	weights                              *float32
	panelCount                           int
	sums                                 *float32
	sumStride, sumPanelPitch, pixelCount int
}

// kernelSet holds the inner loops for one instruction set.
type kernelSet struct {
	name string
	// multiplyTiles computes a product of two or three panels.
	multiplyTiles func(*product)
	compile       isa.Compiler
}

func makeScalarKernels() kernelSet { return kernelSet{"scalar", multiplyTilesScalar, isa.Interpret} }

// multiply stores the sums of pixelCount pixels, rounded up to whole tiles.
func (k *kernelSet) multiply(p *product, sums destination, source operand, weights []float32, panelCount, pixelCount int) {
	// The kernels do not check bounds.
	lastPixel := (pixelCount+tilePixels-1)/tilePixels*tilePixels - 1
	_ = source.values[lastPixel*source.pixelStride+(source.rowCount-1)*source.rowPitch+source.rowLength-1]
	_ = sums.values[lastPixel*sums.pixelStride+(panelCount-1)*sums.panelPitch+panelChannels-1]
	_ = weights[(1+source.rowCount*source.rowLength)*panelCount*panelChannels-1]
	*p = product{
		&source.values[0], source.pixelStride, source.rowPitch, source.rowCount, source.rowLength,
		&weights[0], panelCount, &sums.values[0], sums.pixelStride, sums.panelPitch, pixelCount,
	}
	k.multiplyTiles(p)
}

func multiplyTilesScalar(p *product) {
	pitch := p.panelCount * panelChannels
	weights := unsafe.Slice(p.weights, (1+p.rowCount*p.rowLength)*pitch)
	inputs := unsafe.Slice(p.inputs, (p.pixelCount-1)*p.pixelStride+(p.rowCount-1)*p.rowPitch+p.rowLength)
	sums := unsafe.Slice(p.sums, (p.pixelCount-1)*p.sumStride+(p.panelCount-1)*p.sumPanelPitch+panelChannels)
	for pixel := range p.pixelCount {
		for column := 0; column < pitch; column += 8 {
			w, next := (*[8]float32)(weights[column:]), column+pitch
			s0, s1, s2, s3, s4, s5, s6, s7 := w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
			for row := range p.rowCount {
				for _, v := range inputs[pixel*p.pixelStride+row*p.rowPitch:][:p.rowLength] {
					w, next = (*[8]float32)(weights[next:next+8]), next+pitch
					s0, s1, s2, s3 = s0+v*w[0], s1+v*w[1], s2+v*w[2], s3+v*w[3]
					s4, s5, s6, s7 = s4+v*w[4], s5+v*w[5], s6+v*w[6], s7+v*w[7]
				}
			}
			first := pixel*p.sumStride + column/panelChannels*p.sumPanelPitch + column%panelChannels
			*(*[8]float32)(sums[first:]) = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}
