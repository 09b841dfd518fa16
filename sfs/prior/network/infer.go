package network

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// Images is a list of single-channel images of one size, in which pixel (x, y) has the index y*Pitch + x.
type Images struct {
	Width, Height, Pitch int
	Channels             [][]float32
}

// inference holds the tensors of one call of Infer.
type inference struct {
	inputs, outputs Images
	// A block reads its level's state and writes the spare tensor, and then the two are swapped.
	states, spares []tensor
}

// Infer computes the output images from the input images on all cores. The result does not depend on their number.
func (n *Network) Infer(inputs, outputs Images) error {
	layers, err := n.getPackedLayers()
	if err == nil {
		n.runLayers(layers, inputs, outputs)
	}
	return err
}

func (n *Network) runLayers(layers []packedLayer, inputs, outputs Images) {
	w := acquireWorkspace(&tensorPool)
	defer tensorPool.Put(w)
	r := inference{inputs: inputs, outputs: outputs}
	r.states, r.spares = n.allocateTensors(w, inputs.Width, inputs.Height)
	for i := range layers {
		layer := &layers[i]
		switch state, spare := &r.states[layer.Level], &r.spares[layer.Level]; layer.Operation {
		case Expand:
			forEachBatch(layer, *state, func(b *batch) { b.applyBlock(&layers[i+1], *spare) })
			*state, *spare = *spare, *state
		case Project: // part of Expand's block
		case Head:
			forEachBatch(layer, *state, func(b *batch) { b.storeOutputs(outputs) })
		default:
			parallel.For(state.height, func(y int) { r.computeRow(layer, y) })
		}
	}
}

// allocateTensors returns two tensors for each level. The deeper levels run between the two halves of
// level 0, while it needs only one, so they use the memory of its spare.
func (n *Network) allocateTensors(w *workspace, imageWidth, imageHeight int) (states, spares []tensor) {
	states = make([]tensor, len(n.Widths))
	deeperLength := 0
	for level, channels := range n.Widths {
		width, height := n.LevelSize(level, imageWidth, imageHeight)
		if states[level] = (tensor{width: width, height: height, channels: channels}); level > 0 {
			deeperLength += 2 * states[level].getLength()
		}
	}
	spares = slices.Clone(states)
	length := states[0].getLength()
	memory := w.reserveFloats(length + max(length, deeperLength))
	states[0].values, spares[0].values, memory = memory[:length], memory[length:][:length], memory[length:]
	// Each block of the encoder swaps them, and its last state must not share memory.
	for _, layer := range n.Layers {
		if layer.Level > 0 {
			break
		}
		if layer.Operation == Expand {
			states[0], spares[0] = spares[0], states[0]
		}
	}
	for level := 1; level < len(states); level++ {
		length := states[level].getLength()
		states[level].values, spares[level].values, memory = memory[:length], memory[length:][:length], memory[2*length:]
	}
	return states, spares
}

// computeRow applies Stem, Downsample or Upsample to one row of its level, a span at a time so that the
// sums stay in the cache.
func (r *inference) computeRow(layer *packedLayer, y int) {
	const spanPixels = 56 * tilePixels
	w := acquireWorkspace(&workspacePool)
	defer workspacePool.Put(w)
	state, pitch := r.states[layer.Level], layer.getPaddedChannels()
	paddedPixels := min(spanPixels, parallel.Count(state.width, tilePixels)*tilePixels)
	memory := w.reserveFloats(paddedPixels * (pitch + layer.InputChannels))
	sums, scratch := memory[:paddedPixels*pitch], memory[paddedPixels*pitch:]
	for first := 0; first < state.width; first += spanPixels {
		source, pixelCount := r.locateSource(layer, first, y, scratch), min(spanPixels, state.width-first)
		layer.multiplyGroups(w, sums, source, pixelCount)
		for i := range pixelCount {
			x, pixelSums := first+i, sums[i*pitch:][:len(layer.Bias)]
			if layer.Operation != Upsample {
				copy(state.sliceFrom(x, y), pixelSums)
				continue
			}
			for dy, finer := 0, r.states[layer.Level-1]; dy < 2; dy++ {
				w.runKernel(layer.addIncrements, 2*finer.channels, pixelSums[2*dy*finer.channels:], finer.sliceFrom(2*x, 2*y+dy))
			}
		}
	}
}

// multiplyGroups stores the padded output channels of each pixel, for a layer with one matrix.
func (l *packedLayer) multiplyGroups(w *workspace, sums []float32, source operand, pixelCount int) {
	for group := range l.groupCount {
		to := destination{sums[group*l.getGroupChannels():], l.getPaddedChannels(), panelChannels}
		l.multiply(&w.product, to, source, l.getMatrix(group, 0), l.panelCount, pixelCount)
	}
}

// locateSource returns the operand of the pixels from (x, y) on. Stem copies it into scratch.
func (r *inference) locateSource(layer *packedLayer, x, y int, scratch []float32) operand {
	source, stride := r.states[layer.Level], 1
	switch layer.Operation {
	case Stem:
		rowCount := 2 * len(r.inputs.Channels)
		pitch := len(scratch) / rowCount
		for row := range rowCount {
			values := scratch[row*pitch:][:pitch]
			if imageY := 2*y + row%2; imageY < r.inputs.Height && 2*x < r.inputs.Width {
				values = values[copy(values, r.inputs.Channels[row/2][imageY*r.inputs.Pitch:][2*x:r.inputs.Width]):]
			}
			clear(values)
		}
		return operand{values: scratch, pixelStride: 2, rowPitch: pitch, rowCount: rowCount, rowLength: 2}
	case Downsample:
		source, stride = r.states[layer.Level-1], 2
	}
	return operand{source.sliceFrom(stride*x, stride*y), stride * source.channels, source.getRowPitch(), layer.KernelSize, layer.KernelSize * source.channels}
}
