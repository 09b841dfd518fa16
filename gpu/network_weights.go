//go:build cuda

package gpu

// #include "network.h"
import "C"

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/x448/float16"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/prior/network"
)

// spatialKernelSize is that of the layers whose source pixels overlap. Their reduction steps take all taps of
// some channels in turn.
const spatialKernelSize = 3

// deviceLayer is a layer's kernel, and its weights on the device.
type deviceLayer struct {
	kernel        cuda.Kernel
	panelChannels int // the output channels of one block
	weights, bias cuda.Pointer
}

// networkStore uploads each network once. The weights, a few megabytes, stay for the life of the process.
type networkStore struct {
	module *cuda.Module
	mutex  sync.Mutex
	layers map[*network.Network][]deviceLayer
}

func newNetworkStore(module *cuda.Module) *networkStore {
	return &networkStore{module: module, layers: map[*network.Network][]deviceLayer{}}
}

func (s *networkStore) loadLayers(stream *cuda.Stream, n *network.Network) ([]deviceLayer, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if layers, ok := s.layers[n]; ok {
		return layers, nil
	}
	layers := make([]deviceLayer, len(n.Layers))
	for i := range layers {
		if err := s.uploadLayer(stream, &n.Layers[i], &layers[i]); err != nil {
			for _, layer := range layers {
				stream.Free(layer.weights)
				stream.Free(layer.bias)
			}
			return nil, err
		}
	}
	s.layers[n] = layers
	return layers, nil
}

func (s *networkStore) uploadLayer(stream *cuda.Stream, layer *network.Layer, uploaded *deviceLayer) error {
	if uploaded.panelChannels = 64; len(layer.Bias)%64 != 0 {
		uploaded.panelChannels = 48
	}
	if len(layer.Bias)%uploaded.panelChannels != 0 || layer.InputChannels%C.ReductionStep != 0 {
		return fmt.Errorf("a layer has %d input and %d output channels, expected multiples of 16 and of 48 or 64", layer.InputChannels, len(layer.Bias))
	}
	weights, bias := reorderWeights(layer, uploaded.panelChannels)
	var kernelErr, weightsErr, biasErr error
	kind := "pointwise"
	if layer.KernelSize == spatialKernelSize {
		kind = "spatial"
	}
	uploaded.kernel, kernelErr = s.module.Kernel(fmt.Sprintf("%s_%d", kind, uploaded.panelChannels))
	uploaded.weights, weightsErr = stream.Alloc(2 * len(weights))
	uploaded.bias, biasErr = stream.Alloc(4 * len(bias))
	if err := cmp.Or(kernelErr, weightsErr, biasErr); err != nil {
		return err
	}
	return cmp.Or(stream.Upload(uploaded.weights, weights), stream.Upload(uploaded.bias, bias))
}

// reorderWeights returns the weights as (panel, group of 8 inputs, column, input), and the bias by channel.
// In each 8 columns, thread t of a group of four accumulates the columns 2t and 2t+1; over a panel,
// those are its consecutive channels. The channels of an Expand layer alternate values and gates.
func reorderWeights(layer *network.Layer, panelChannels int) (weights []float16.Float16, bias []float32) {
	const step = C.ReductionStep
	channelCount := len(layer.Bias)
	inputCount := len(layer.Weights) / channelCount
	weights, bias = make([]float16.Float16, len(layer.Weights)), make([]float32, channelCount)
	for channel := range channelCount {
		source := channel
		if layer.Operation == network.Expand {
			source = channel/2 + channel%2*channelCount/2
		}
		bias[channel] = layer.Bias[source]
		thread, index := channel%panelChannels/(panelChannels/4), channel%(panelChannels/4)
		first := channel/panelChannels*panelChannels*inputCount + (index/2*8+2*thread+index%2)*8
		for input := range inputCount {
			position := input
			if tap, c := input/layer.InputChannels, input%layer.InputChannels; layer.KernelSize == spatialKernelSize {
				position = (c/step*spatialKernelSize*spatialKernelSize+tap)*step + c%step
			}
			weights[first+position/8*panelChannels*8+position%8] = layer.Weights[input*channelCount+source]
		}
	}
	return weights, bias
}
