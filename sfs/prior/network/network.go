package network

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/x448/float16"
)

// Operation says what a layer reads and writes.
type Operation int32

// The operations. The state is that of the layer's level, unless another is named.
const (
	// Stem maps 2x2 pixels of the input images, as (channel, row, column), to the state.
	Stem Operation = iota
	// Downsample maps 2x2 pixels of the next finer state to the state.
	Downsample
	// Expand maps 3x3 pixels of the state to values and gates, and stores value * softsign(gate) as hidden.
	Expand
	// Project maps the hidden values to an increment of the state.
	Project
	// Upsample maps the state to increments of 2x2 pixels of the next finer state, as (row, column, channel).
	Upsample
	// Head maps 3x3 pixels of the state to 2x2 pixels of the output images, as (channel, row, column).
	Head
)

// gateBias is added to every gate.
const gateBias = 0.5

// Layer is one convolution, as a matrix product for each pixel of its level.
type Layer struct {
	Operation Operation
	Level     int
	// KernelSize is the side of the square of source pixels; it is 1 for Stem.
	KernelSize int
	// InputChannels is the number of channels of each source pixel.
	InputChannels int
	// Weights has a row of len(Bias) values for each (kernel row, kernel column, input channel).
	Weights []float16.Float16
	Bias    []float32
}

// Network is an immutable U-Net.
type Network struct {
	InputCount, OutputCount int
	// Widths holds the channel count of each level. Each is a multiple of 16.
	Widths []int
	Layers []Layer

	getPackedLayers func() ([]packedLayer, error)
}

// LevelSize returns the width and height of a level's tensors for an image of the given size.
func (n *Network) LevelSize(level, width, height int) (levelWidth, levelHeight int) {
	multiple := 1 << len(n.Widths)
	scale := multiple >> (level + 1)
	return (width + multiple - 1) / multiple * scale, (height + multiple - 1) / multiple * scale
}

// Parse reads a file of the trainer: input count, output count, level count, widths and block counts as
// little-endian uint16, then each parameter in the order of its use, as float16 in PyTorch's layout.
func Parse(data []byte) (*Network, error) {
	const maxLevelCount, maxChannelCount, maxBlockCount = 6, 512, 8
	r := reader{data: data}
	n := &Network{InputCount: r.readCount(maxChannelCount), OutputCount: r.readCount(maxChannelCount)}
	n.Widths = make([]int, r.readCount(maxLevelCount))
	for level := range n.Widths {
		if n.Widths[level] = r.readCount(maxChannelCount); n.Widths[level]%16 != 0 {
			return nil, fmt.Errorf("network weights: the width %d is not a multiple of 16", n.Widths[level])
		}
	}
	blockCounts := make([]int, len(n.Widths))
	for level := range blockCounts {
		blockCounts[level] = r.readCount(maxBlockCount)
	}
	if r.err != nil {
		return nil, r.err
	}
	readBlocks := func(level int) {
		for range blockCounts[level] {
			width := n.Widths[level]
			n.Layers = append(n.Layers, r.readLayer(Expand, level, 3, width, 2*width), r.readLayer(Project, level, 1, width, width))
		}
	}
	n.Layers = append(n.Layers, r.readLayer(Stem, 0, 1, 4*n.InputCount, n.Widths[0]))
	readBlocks(0)
	for level := 1; level < len(n.Widths); level++ {
		n.Layers = append(n.Layers, r.readLayer(Downsample, level, 2, n.Widths[level-1], n.Widths[level]))
		readBlocks(level)
	}
	for level := len(n.Widths) - 1; level > 0; level-- {
		readBlocks(level)
		n.Layers = append(n.Layers, r.readLayer(Upsample, level, 1, n.Widths[level], 4*n.Widths[level-1]))
	}
	readBlocks(0)
	n.Layers = append(n.Layers, r.readLayer(Head, 0, 3, n.Widths[0], 4*n.OutputCount))
	if r.err != nil {
		return nil, r.err
	}
	if len(r.data) > 0 {
		return nil, fmt.Errorf("network weights: %d bytes follow the last layer", len(r.data))
	}
	n.getPackedLayers = sync.OnceValues(func() ([]packedLayer, error) { return n.packLayers(listKernelSets()[0]) })
	return n, nil
}

// reader keeps its first error.
type reader struct {
	data []byte
	err  error
}

// readWords returns the bytes of count 16-bit words, or nil after an error.
func (r *reader) readWords(count int) (words []byte) {
	if r.err == nil && len(r.data) < 2*count {
		r.err = fmt.Errorf("network weights: expected %d more bytes, found %d", 2*count, len(r.data))
	}
	if r.err == nil {
		words, r.data = r.data[:2*count], r.data[2*count:]
	}
	return words
}

func (r *reader) readCount(limit int) int {
	word := r.readWords(1)
	if word == nil {
		return 0
	}
	count := int(binary.LittleEndian.Uint16(word))
	if count < 1 || count > limit {
		r.err = fmt.Errorf("network weights: the header's count %d is outside [1, %d]", count, limit)
		return 0
	}
	return count
}

func decodeHalf(words []byte, index int) float16.Float16 {
	return float16.Frombits(binary.LittleEndian.Uint16(words[2*index:]))
}

func (r *reader) readLayer(operation Operation, level, kernelSize, inputChannels, outputChannels int) Layer {
	tapCount := kernelSize * kernelSize
	weights := r.readWords(tapCount * inputChannels * outputChannels)
	var bias []byte
	if operation != Project && operation != Upsample {
		bias = r.readWords(outputChannels)
	}
	if r.err != nil {
		return Layer{}
	}
	layer := Layer{operation, level, kernelSize, inputChannels, make([]float16.Float16, len(weights)/2), make([]float32, outputChannels)}
	// A convolution is stored as (output, input, tap), and a transposed one as (input, output, tap).
	firstIndices, inputStride := make([]int, outputChannels), tapCount
	for output := range outputChannels {
		if firstIndices[output] = output * inputChannels * tapCount; operation == Upsample {
			firstIndices[output], inputStride = output%(outputChannels/4)*4+output/(outputChannels/4), outputChannels
		}
		if bias != nil {
			layer.Bias[output] = decodeHalf(bias, output).Float32()
		}
		if operation == Expand && output >= outputChannels/2 {
			layer.Bias[output] += gateBias
		}
	}
	for input := range inputChannels {
		for tap := range tapCount {
			row, source := layer.Weights[(tap*inputChannels+input)*outputChannels:][:outputChannels], weights[2*(input*inputStride+tap):]
			for output, first := range firstIndices[:len(row)] {
				row[output] = decodeHalf(source, first)
			}
		}
	}
	return layer
}
