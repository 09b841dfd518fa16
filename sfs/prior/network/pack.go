package network

import (
	"cmp"
	"sync"

	"github.com/x448/float16"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/internal/hugepage"
	"github.com/chiaro/chiaro/sfs/internal/isa"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// packedLayer holds a layer's weights in the order in which the kernels read them, and its kernels.
type packedLayer struct {
	*Layer
	kernelSet
	// The output channels form groups of panelCount panels. A group of Expand has a panel of values and one of their gates.
	groupCount, panelCount int
	// weights holds, for each group and each of its matrixCount matrices, a row of biases and a row for each input.
	weights                 []float32
	matrixCount, inputCount int

	layerKernels
}

// layerKernels are the kernels that depend on a layer's shape.
type layerKernels struct {
	transformWeights, transformInputs, transformSums isa.Kernel // of a 3x3 layer
	addIncrements                                    isa.Kernel // of Project and Upsample
}

type layerShape struct {
	operation                     Operation
	inputChannels, outputChannels int
}

func (l *Layer) getShape() layerShape { return layerShape{l.Operation, l.InputChannels, len(l.Bias)} }

func (l *packedLayer) getGroupChannels() int { return l.panelCount * panelChannels }

func (l *packedLayer) getPaddedChannels() int { return l.groupCount * l.getGroupChannels() }

func (l *packedLayer) getMatrixLength() int { return (1 + l.inputCount) * l.getGroupChannels() }

func (l *packedLayer) getWeightCount() int { return l.groupCount * l.matrixCount * l.getMatrixLength() }

// getMatrix returns the weights from one matrix on.
func (l *packedLayer) getMatrix(group, matrix int) []float32 {
	return l.weights[(group*l.matrixCount+matrix)*l.getMatrixLength():]
}

func (n *Network) packLayers(kernels kernelSet) ([]packedLayer, error) {
	packed, weightCount := make([]packedLayer, len(n.Layers)), 0
	for i := range packed {
		layer := &n.Layers[i]
		l := packedLayer{Layer: layer, kernelSet: kernels, panelCount: 2, matrixCount: 1, inputCount: len(layer.Weights) / len(layer.Bias)}
		if layer.Operation != Expand && parallel.Count(len(layer.Bias), panelChannels)%3 == 0 {
			l.panelCount = 3
		}
		if layer.KernelSize == 3 {
			l.matrixCount, l.inputCount = componentCount, layer.InputChannels
		}
		l.groupCount = parallel.Count(len(layer.Bias), l.getGroupChannels())
		packed[i], weightCount = l, weightCount+l.getWeightCount()
	}
	weights, errs := hugepage.MakeFloats(weightCount), make([]error, len(packed))
	compilers := map[layerShape]func() (layerKernels, error){}
	for i := range packed {
		length := packed[i].getWeightCount()
		packed[i].weights, weights = weights[:length], weights[length:]
		compilers[packed[i].getShape()] = sync.OnceValues(packed[i].compileKernels)
	}
	floats := new(halfTable)
	for bits := range floats {
		floats[bits] = float16.Frombits(uint16(bits)).Float32()
	}
	parallel.For(len(packed), func(i int) {
		l := &packed[i]
		if l.layerKernels, errs[i] = compilers[l.getShape()](); errs[i] == nil {
			l.packWeights(floats)
		}
	})
	return packed, cmp.Or(errs...)
}

// halfTable holds the value of each float16, by its bits.
type halfTable [1 << 16]float32

func (l *packedLayer) compileKernels() (k layerKernels, err error) {
	compile := func(pass ir.Pass) (kernel isa.Kernel) {
		if err == nil {
			kernel, err = l.compile(pass, maxArrayCount, panelChannels)
		}
		return kernel
	}
	switch l.Operation {
	case Expand, Head:
		k.transformWeights = compile(buildWeightTransform(l.getMatrixLength()))
		k.transformInputs = compile(buildInputTransform(l.InputChannels))
		k.transformSums = compile(buildOutputTransform(l.panelCount, l.Operation == Expand))
	case Project:
		k.addIncrements = compile(buildResidualSum(len(l.Bias), maxBatchPatches*l.getPaddedChannels()))
	case Upsample:
		k.addIncrements = compile(buildAccumulation())
	}
	return k, err
}

func (l *packedLayer) packWeights(floats *halfTable) {
	w := acquireWorkspace(&workspacePool)
	defer workspacePool.Put(w)
	for group := range l.groupCount {
		matrix := l.getMatrix(group, 0)
		if l.transformWeights == nil {
			l.copyTap(matrix, group, 0, floats)
		} else {
			taps := w.reserveFloats(9 * l.getMatrixLength())
			clear(taps)
			for tap := range 9 {
				l.copyTap(taps[tap*l.getMatrixLength():], group, tap, floats)
			}
			w.runKernel(l.transformWeights, l.getMatrixLength(), taps, matrix)
			matrix = l.getMatrix(group, biasComponent)
		}
		for panel := range l.panelCount {
			first, end := l.locatePanel(group, panel)
			copy(matrix[panel*panelChannels:], l.Bias[first:end])
		}
	}
}

// locatePanel returns the range of a panel's output channels, without its padding.
func (l *packedLayer) locatePanel(group, panel int) (first, end int) {
	if first = (group*l.panelCount + panel) * panelChannels; l.Operation == Expand {
		first = group*panelChannels + panel*len(l.Bias)/2
	}
	return min(first, len(l.Bias)), min(first+panelChannels, len(l.Bias))
}

// copyTap converts a group's weights for one pixel of a 3x3 layer, or with tap 0 all those of another layer.
func (l *packedLayer) copyTap(matrix []float32, group, tap int, floats *halfTable) {
	for panel := range l.panelCount {
		first, end := l.locatePanel(group, panel)
		for input := range l.inputCount {
			row := matrix[(1+input)*l.getGroupChannels()+panel*panelChannels:][:end-first]
			for column, weight := range l.Weights[(tap*l.inputCount+input)*len(l.Bias):][first:end] {
				row[column] = floats[weight]
			}
		}
	}
}
