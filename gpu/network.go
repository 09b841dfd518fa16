//go:build cuda

package gpu

// #include "network.h"
import "C"

import (
	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/prior/network"
)

// The build fails here if network.h and package network disagree.
var _ = [...]struct{}{
	[1]struct{}{}[C.StemOperation-network.Stem], [1]struct{}{}[C.DownsampleOperation-network.Downsample],
	[1]struct{}{}[C.ExpandOperation-network.Expand], [1]struct{}{}[C.ProjectOperation-network.Project],
	[1]struct{}{}[C.UpsampleOperation-network.Upsample], [1]struct{}{}[C.HeadOperation-network.Head],
}

// networkTensors locates the tensors of one inference in one allocation.
type networkTensors struct {
	// states have a border of one pixel of zeros.
	states []C.NetworkTensor
	// scratch holds each block's hidden values.
	scratch cuda.Pointer
}

// allocateTensors returns the tensors. The caller frees their scratch.
func (d *device) allocateTensors(n *network.Network) (t networkTensors, err error) {
	width, height := n.LevelSize(0, d.Width, d.Height)
	length := width * height * n.Widths[0]
	for level, channels := range n.Widths {
		width, height := n.LevelSize(level, d.Width, d.Height)
		rowPitch := (width + 2) * channels
		t.states = append(t.states, C.NetworkTensor{origin: C.ulonglong(2 * (length + rowPitch + channels)), pixelStride: C.int(channels), rowPitch: C.int(rowPitch)})
		length += (height + 2) * rowPitch
	}
	t.scratch, err = d.Stream.Alloc(2 * length)
	for level := range t.states {
		t.states[level].origin += C.ulonglong(t.scratch)
	}
	return t, err
}

func (t networkTensors) viewScratch(width, channels int) C.NetworkTensor {
	return C.NetworkTensor{origin: C.ulonglong(t.scratch), pixelStride: C.int(channels), rowPitch: C.int(width * channels)}
}

// bindLayer returns a layer's arguments without its weights and images.
func (t networkTensors) bindLayer(layer *network.Layer, width, height int) C.NetworkArgs {
	state := t.states[layer.Level]
	args := C.NetworkArgs{
		source: state, target: state, operation: C.int(layer.Operation), width: C.int(width), height: C.int(height), sourceStep: 1,
		stepCount: C.int(len(layer.Weights) / len(layer.Bias) / C.ReductionStep),
		rowLength: C.int(layer.KernelSize * layer.InputChannels), channelCount: C.int(len(layer.Bias)),
	}
	switch layer.Operation {
	case network.Project:
		args.source = t.viewScratch(width, layer.InputChannels)
	case network.Downsample:
		args.source, args.sourceStep = t.states[layer.Level-1], 2
	case network.Upsample:
		args.target = t.states[layer.Level-1]
	case network.Expand, network.Head:
		args.source.origin -= C.ulonglong(2 * (state.rowPitch + state.pixelStride))
		args.target = t.viewScratch(width, layer.InputChannels)
	}
	return args
}

func (d *device) bindImages(buffers []compute.Buffer) C.NetworkImages {
	images := C.NetworkImages{count: C.int(len(buffers)), width: C.int(d.Width), height: C.int(d.Height), pitch: C.int(d.Pitch())}
	for i, b := range buffers {
		images.origins[i] = C.ulonglong(d.getOrigin(b))
	}
	return images
}

func (d *device) Infer(n *network.Network, inputs, outputs []compute.Buffer) error {
	layers, err := d.backend.networks.loadLayers(d.Stream, n)
	if err != nil {
		return err
	}
	tensors, err := d.allocateTensors(n)
	defer d.Stream.Free(tensors.scratch)
	for i := 0; i < len(layers) && err == nil; i++ {
		layer := &n.Layers[i]
		width, height := n.LevelSize(layer.Level, d.Width, d.Height)
		tileCount := (width + C.NetworkTileWidth - 1) / C.NetworkTileWidth * ((height + C.NetworkTileHeight - 1) / C.NetworkTileHeight)
		args := tensors.bindLayer(layer, width, height)
		args.weights, args.bias = C.ulonglong(layers[i].weights), C.ulonglong(layers[i].bias)
		switch layer.Operation {
		case network.Stem:
			args.images = d.bindImages(inputs)
		case network.Head:
			args.images = d.bindImages(outputs)
		default:
		}
		err = d.Launch(layers[i].kernel, tileCount*len(layer.Bias)/layers[i].panelChannels, C.NetworkThreads, &args)
	}
	return err
}
