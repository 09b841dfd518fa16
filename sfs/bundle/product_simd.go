//go:build goexperiment.simd && amd64

package bundle

import (
	"simd/archsimd"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
)

// listProductFuncs returns the implementations that this processor can run, the fastest first.
func listProductFuncs() (list []productFunc) {
	if archsimd.X86.AVX512() {
		list = append(list, subtractProductsAVX512)
	}
	if archsimd.X86.AVX2() && archsimd.X86.FMA() {
		list = append(list, subtractProductsAVX2)
	}
	return append(list, subtractProductsScalar)
}

// loadColumns returns the columns of a panel in lanes 0 to 5, 0 to 5 and 2 to 7, which reads nothing beyond it.
func loadColumns(p *kernel.Panel) (x, y, z archsimd.Float64x8) {
	values := (*[18]float64)(unsafe.Pointer(p))
	return archsimd.LoadFloat64x8(values[0:8]), archsimd.LoadFloat64x8(values[6:14]), archsimd.LoadFloat64x8(values[10:18])
}

// subtractProductsAVX512 covers the 36 values of a block by five vectors, from the offsets 0, 8, 16, 24 and
// 28. Permutations give each lane the panels' entries for its row and its column. The first three vectors
// hold the first three columns.
func subtractProductsAVX512(blocks []kernel.Block, positions, rows []int32, panels []kernel.Panel, stride, width int) {
	var zero archsimd.Float64x8
	x, y, z := loadColumns(&panels[0])
	x, y, z = zero.Sub(x), zero.Sub(y), zero.Sub(z)
	x0, y0, z0 := x.Permute(loadLanes(&laneColumns[0][0])), y.Permute(loadLanes(&laneColumns[0][0])), z.Permute(loadLanes(&laneColumns[0][1]))
	x1, y1, z1 := x.Permute(loadLanes(&laneColumns[1][0])), y.Permute(loadLanes(&laneColumns[1][0])), z.Permute(loadLanes(&laneColumns[1][1]))
	x2, y2, z2 := x.Permute(loadLanes(&laneColumns[2][0])), y.Permute(loadLanes(&laneColumns[2][0])), z.Permute(loadLanes(&laneColumns[2][1]))
	x3, y3, z3 := x.Permute(loadLanes(&laneColumns[3][0])), y.Permute(loadLanes(&laneColumns[3][0])), z.Permute(loadLanes(&laneColumns[3][1]))
	x4, y4, z4 := x.Permute(loadLanes(&laneColumns[4][0])), y.Permute(loadLanes(&laneColumns[4][0])), z.Permute(loadLanes(&laneColumns[4][1]))
	for i, row := range rows {
		sum := (*[36]float64)(unsafe.Pointer(&blocks[positions[row]]))
		x, y, z := loadColumns(&panels[i*stride])
		xA, yA, zA := x.Permute(loadLanes(&laneRows[0][0])), y.Permute(loadLanes(&laneRows[0][0])), z.Permute(loadLanes(&laneRows[0][1]))
		xB, yB, zB := x.Permute(loadLanes(&laneRows[1][0])), y.Permute(loadLanes(&laneRows[1][0])), z.Permute(loadLanes(&laneRows[1][1]))
		xC, yC, zC := x.Permute(loadLanes(&laneRows[2][0])), y.Permute(loadLanes(&laneRows[2][0])), z.Permute(loadLanes(&laneRows[2][1]))
		zA.MulAdd(z0, yA.MulAdd(y0, xA.MulAdd(x0, archsimd.LoadFloat64x8(sum[0:])))).Store(sum[0:])
		zB.MulAdd(z1, yB.MulAdd(y1, xB.MulAdd(x1, archsimd.LoadFloat64x8(sum[8:])))).Store(sum[8:])
		zC.MulAdd(z2, yC.MulAdd(y2, xC.MulAdd(x2, archsimd.LoadFloat64x8(sum[16:])))).Store(sum[16:])
		if width > 3 {
			last := zC.MulAdd(z4, yC.MulAdd(y4, xC.MulAdd(x4, archsimd.LoadFloat64x8(sum[28:]))))
			zA.MulAdd(z3, yA.MulAdd(y3, xA.MulAdd(x3, archsimd.LoadFloat64x8(sum[24:])))).Store(sum[24:])
			last.Store(sum[28:])
		}
	}
	archsimd.ClearAVXUpperBits()
}

func loadLanes(indices *[8]uint64) archsimd.Uint64x8 { return archsimd.LoadUint64x8Array(indices) }

// The row and the column of each lane, for each of the five vectors, as they are and plus 2. Vectors 3 and 4
// have the rows of vectors 0 and 2.
var laneRows, laneColumns = func() (rows, columns [5][2][8]uint64) {
	for vector, offset := range [5]uint64{0, 8, 16, 24, 28} {
		for lane := range uint64(8) {
			row, column := (offset+lane)%6, (offset+lane)/6
			rows[vector][0][lane], rows[vector][1][lane] = row, row+2
			columns[vector][0][lane], columns[vector][1][lane] = column, column+2
		}
	}
	return rows, columns
}()

// subtractProductsAVX2 covers a column of six by two vectors of four, which compute rows 2 and 3 alike.
// Vectors of two would make the compiler mix in SSE moves, which stall Intel's processors.
func subtractProductsAVX2(blocks []kernel.Block, positions, rows []int32, panels []kernel.Panel, stride, width int) {
	right := &panels[0]
	var zero archsimd.Float64x4
	for i, row := range rows {
		sum, left := &blocks[positions[row]], &panels[i*stride]
		top0, bottom0 := zero.Sub(archsimd.LoadFloat64x4(left[0][:4])), zero.Sub(archsimd.LoadFloat64x4(left[0][2:]))
		top1, bottom1 := zero.Sub(archsimd.LoadFloat64x4(left[1][:4])), zero.Sub(archsimd.LoadFloat64x4(left[1][2:]))
		top2, bottom2 := zero.Sub(archsimd.LoadFloat64x4(left[2][:4])), zero.Sub(archsimd.LoadFloat64x4(left[2][2:]))
		for c := range min(width, 6) {
			x, y, z := archsimd.BroadcastFloat64x4(right[0][c]), archsimd.BroadcastFloat64x4(right[1][c]), archsimd.BroadcastFloat64x4(right[2][c])
			column := &sum[c]
			top := top2.MulAdd(z, top1.MulAdd(y, top0.MulAdd(x, archsimd.LoadFloat64x4(column[:4]))))
			z.MulAdd(bottom2, y.MulAdd(bottom1, x.MulAdd(bottom0, archsimd.LoadFloat64x4(column[2:])))).Store(column[2:])
			top.Store(column[:4])
		}
	}
	archsimd.ClearAVXUpperBits()
}
