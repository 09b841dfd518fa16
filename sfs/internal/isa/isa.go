// Package isa declares the calling convention of CPU kernels, and interprets IR on any processor. The
// subpackage x86 compiles IR to vector instructions, and builtin has the generated scalar kernels.
package isa

import (
	"math"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
)

// Kernel runs one expanded pass on the columns From to To of one row. It may read the rest of
// each aligned vector that a load touches.
type Kernel func(*Args)

// Compiler returns the kernel of an expanded pass over imageCount images. From and To will be multiples
// of widthMultiple, which is LaneCount or twice that.
type Compiler func(pass ir.Pass, imageCount, widthMultiple int) (Kernel, error)

// LaneCount is the number of values in the widest vector.
const LaneCount = 16

// Lanes is a vector of the widest instruction set in memory; a narrower one uses a prefix.
type Lanes [LaneCount]float32

// Fill sets all lanes.
func (l *Lanes) Fill(v float32) {
	for i := range l {
		l[i] = v
	}
}

// Total returns the sum of the lanes.
func (l *Lanes) Total() (total float32) {
	for i := 0; i < len(l); i += 4 {
		total += (l[i] + l[i+1]) + (l[i+2] + l[i+3])
	}
	return total
}

// Args holds the arguments of a kernel. One goroutine uses it at a time.
type Args struct {
	// Rows points into a table of row addresses, in which the entry Index + DY*imageCount from here is
	// column 0 of the row that a load or a store refers to.
	Rows     *unsafe.Pointer
	From, To int

	Params, Coefficients []Lanes        // each value is in all lanes
	Sums                 []Lanes        // each sum is spread over the lanes, and kernels add to it
	Y                    *Lanes         // the row's index
	Columns              unsafe.Pointer // the floats 0, 1, 2 and so on

	Stride int
	// ColumnLimit is LaneCount more than a column from which every row has LaneCount zeros.
	ColumnLimit int
	// Temporaries holds a kernel's registers that do not fit in the processor's.
	Temporaries []Lanes
}

// GetRow returns an entry of the table of row addresses.
func (a *Args) GetRow(index int) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(a.Rows), index*int(unsafe.Sizeof(*a.Rows))))
}

// ClampColumn returns x, or a column of zeros if x is far outside the image on either side.
func (a *Args) ClampColumn(x int) int {
	return int(min(uint(x+LaneCount), uint(a.ColumnLimit))) - LaneCount
}

// ReserveTemporaries makes Temporaries hold at least count vectors.
func (a *Args) ReserveTemporaries(count int) {
	if len(a.Temporaries) < count {
		a.Temporaries = make([]Lanes, 2*count)
	}
}

// The scalar operations must stay small enough for the compiler to inline them into very large functions.

// GetPixel returns the address of a row's column x.
func GetPixel(row unsafe.Pointer, x int) *float32 { return (*float32)(unsafe.Add(row, 4*x)) }

// Sqrt is ir.Sqrt.
func Sqrt(a float32) float32 { return float32(math.Sqrt(float64(a))) }

// IfLess is ir.IfLess.
func IfLess(a, b, c, d float32) float32 {
	if a < b {
		return c
	}
	return d
}

// Exponent is ir.Exponent.
func Exponent(a, b float32) float32 {
	return float32(int32(math.Float32bits(a)-math.Float32bits(b)) >> 23)
}

// Ldexp is ir.Ldexp.
func Ldexp(a, b float32) float32 {
	return math.Float32frombits(math.Float32bits(a) + uint32(int32(b)<<23))
}
