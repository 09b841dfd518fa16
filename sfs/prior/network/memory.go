package network

import (
	"sync"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/internal/hugepage"
	"github.com/chiaro/chiaro/sfs/internal/isa"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// tensor is padded with zeros to whole patches, and is followed by two tiles of padding.
type tensor struct {
	values                  []float32
	width, height, channels int
}

func (t tensor) countPatchColumns() int { return parallel.Count(t.width, innerSide) }

func (t tensor) countPatchRows() int { return parallel.Count(t.height, innerSide) }

func (t tensor) getRowPitch() int { return (t.countPatchColumns()*innerSide + 2) * t.channels }

func (t tensor) getLength() int {
	return (t.countPatchRows()*innerSide+2)*t.getRowPitch() + 2*tilePixels*t.channels
}

// sliceFrom returns the values from a pixel on; x and y may be -1.
func (t tensor) sliceFrom(x, y int) []float32 {
	return t.values[(y+1)*t.getRowPitch()+(x+1)*t.channels:]
}

func (t tensor) clearPadding() {
	clear(t.values[:t.getRowPitch()+t.channels])
	for y := range t.height {
		clear(t.sliceFrom(t.width, y)[:t.getRowPitch()-t.width*t.channels])
	}
	clear(t.sliceFrom(-1, t.height))
}

// maxArrayCount bounds the arrays of an element-wise kernel.
const maxArrayCount = 1 + 2*innerSide

// workspace is reusable memory: one core's, or the tensors of one inference.
type workspace struct {
	values  []float32
	product product
	args    isa.Args
	arrays  [maxArrayCount]unsafe.Pointer
}

// The pools keep workspaces, since new pages cost as much as a layer.
var tensorPool, workspacePool sync.Pool

func acquireWorkspace(pool *sync.Pool) *workspace {
	if w, ok := pool.Get().(*workspace); ok {
		return w
	}
	return &workspace{}
}

// reserveFloats returns the workspace's memory, with undefined values.
func (w *workspace) reserveFloats(length int) []float32 {
	if len(w.values) < length {
		w.values = hugepage.MakeFloats(length)
	}
	return w.values[:length]
}

// runKernel runs an element-wise kernel over length elements. It does not check bounds.
func (w *workspace) runKernel(kernel isa.Kernel, length int, arrays ...[]float32) {
	for i, array := range arrays {
		w.arrays[i] = unsafe.Pointer(&array[0])
	}
	w.args.Rows, w.args.To = &w.arrays[0], length
	kernel(&w.args)
	clear(w.arrays[:len(arrays)])
}
