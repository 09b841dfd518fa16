package network

import (
	"runtime"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// batch is consecutive patches of a tensor, in row-major order, after a 3x3 layer.
type batch struct {
	*workspace
	source                 tensor
	firstPatch, patchCount int
	// results holds the layer's outputs, as (panel, pixel, patch).
	results []float32
	scratch []float32
}

// forEachBatch applies a 3x3 layer to a tensor on all cores, and passes the results to finish. Those of a
// patch do not depend on its batch.
func forEachBatch(layer *packedLayer, source tensor, finish func(*batch)) {
	source.clearPadding()
	patchCount := source.countPatchColumns() * source.countPatchRows()
	batchPatches := min(maxBatchPatches, tilePixels*parallel.Count(patchCount, tilePixels*runtime.GOMAXPROCS(0)))
	parallel.Spans(patchCount, batchPatches, func(first, end int) {
		b := batch{workspace: acquireWorkspace(&workspacePool), source: source, firstPatch: first, patchCount: end - first}
		defer workspacePool.Put(b.workspace)
		b.convolve(layer)
		finish(&b)
	})
}

// locatePatch returns the first inner pixel of one of the batch's patches.
func (b *batch) locatePatch(patch int) (x, y int) {
	index, columnCount := b.firstPatch+patch, b.source.countPatchColumns()
	return index % columnCount * innerSide, index / columnCount * innerSide
}

func (b *batch) convolve(layer *packedLayer) {
	channels, groupPitch := b.source.channels, layer.panelCount*innerPixels*batchPitch
	if layer.Operation == Expand {
		groupPitch /= 2
	}
	componentPitch, sumPitch := getComponentPitch(channels), layer.panelCount*batchPitch
	memory := b.reserveFloats(layer.groupCount*groupPitch + componentCount*(componentPitch+sumPitch))
	b.results, b.scratch = memory[:layer.groupCount*groupPitch], memory[layer.groupCount*groupPitch:]
	components, sums := b.scratch[:componentCount*componentPitch], b.scratch[componentCount*componentPitch:]
	for patch := range b.patchCount {
		x, y := b.locatePatch(patch)
		arrays := [...][]float32{patchSide: components[patch*channels:]}
		for row := range patchSide {
			arrays[row] = b.source.sliceFrom(x-1, y-1+row)
		}
		b.runKernel(layer.transformInputs, channels, arrays[:]...)
	}
	for group := range layer.groupCount {
		for component := range componentCount {
			from := operand{values: components[component*componentPitch:], pixelStride: channels, rowCount: 1, rowLength: channels}
			to := destination{sums[component*sumPitch:], panelChannels, batchPitch}
			layer.multiply(&b.product, to, from, layer.getMatrix(group, component), layer.panelCount, b.patchCount)
		}
		b.runKernel(layer.transformSums, b.patchCount*panelChannels, sums, b.results[group*groupPitch:])
	}
}

// applyBlock projects the hidden values, adds the source, and stores that in another tensor, whose padding it overwrites.
func (b *batch) applyBlock(project *packedLayer, to tensor) {
	channels, pitch := b.source.channels, project.getPaddedChannels()
	for pixel := range innerPixels {
		hidden := operand{b.results[pixel*batchPitch:], panelChannels, innerPixels * batchPitch, channels / panelChannels, panelChannels}
		project.multiplyGroups(b.workspace, b.scratch[pixel*maxBatchPatches*pitch:], hidden, b.patchCount)
	}
	for patch := range b.patchCount {
		x, y := b.locatePatch(patch)
		arrays := [maxArrayCount][]float32{b.scratch[patch*pitch:]}
		for row := range innerSide {
			arrays[1+row], arrays[1+innerSide+row] = b.source.sliceFrom(x, y+row), to.sliceFrom(x, y+row)
		}
		b.runKernel(project.addIncrements, channels, arrays[:]...)
	}
}

// storeOutputs copies the head's results, whose channels are 2x2 pixels of each image.
func (b *batch) storeOutputs(outputs Images) {
	var corners [maxBatchPatches]struct{ x, y int }
	for patch := range b.patchCount {
		x, y := b.locatePatch(patch)
		corners[patch].x, corners[patch].y = 2*x, 2*y
	}
	for index, image := range outputs.Channels {
		for row := range 2 * innerSide {
			channel := 4*index + 2*(row%2)
			results := b.results[(channel/panelChannels*innerPixels+row/2*innerSide)*batchPitch+channel%panelChannels:]
			for patch, corner := range corners[:b.patchCount] {
				if corner.y+row >= outputs.Height || corner.x >= outputs.Width {
					continue
				}
				to := image[(corner.y+row)*outputs.Pitch:][corner.x:outputs.Width]
				from := (*[3*batchPitch + 2]float32)(results[patch*panelChannels:])
				if len(to) < 2*innerSide {
					for x := range to {
						to[x] = from[x/2*batchPitch+x%2]
					}
					continue
				}
				for pixel := range innerSide {
					*(*[2]float32)(to[2*pixel:]) = [2]float32(from[pixel*batchPitch:])
				}
			}
		}
	}
}
