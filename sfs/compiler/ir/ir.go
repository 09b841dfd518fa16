// Package ir is the linear form of a program. The CPU back end compiles it to machine code, and
// package ptx translates it for the GPU.
package ir

// Op is the operation of an instruction. All values are float32.
type Op uint8

// The operations. a, b, c and d are the operands.
const (
	Const       Op = iota // Value
	Param                 // the uniform parameter Index
	Coefficient           // the minimiser's coefficient Index
	Column                // the pixel's x
	Row                   // the pixel's y
	Load                  // buffer Index at the offset (DX, DY) + stride * (StridedX, StridedY)
	Copy                  // a
	Add
	Sub
	Mul
	Div
	MulAdd // a*b + c
	Neg
	Min
	Max
	Sqrt
	Rsqrt
	Log
	Exp
	Round
	IfLess     // c if a < b, else d
	Sum        // adds a to the sum Index
	SumProduct // adds a*b to the sum Index
	Store      // writes a to buffer Index, at the offset (DX, 0)

	// Only the CPU back end uses these.

	Exponent // the integer n that brings a / 2^n into [b, 2b)
	Ldexp    // a * 2^b
	Prefetch // announces a Load or a Store, and has no effect on results
)

// Instruction computes one value for each pixel.
type Instruction struct {
	Op Op
	// Operands holds the indices of earlier instructions of the pass.
	Operands []int
	Index    int
	DX, DY   int
	// StridedX and StridedY are 0 in a program that is compiled at run time.
	StridedX, StridedY int
	Value              float32
}

// Pass is straight-line code in static single assignment form. Its stores come last, and the operand
// of a store is never a Load, so a pass may overwrite the buffers that it reads at offset 0.
type Pass []Instruction

// Program is a list of passes, each of which completes on all pixels before the next one starts.
type Program struct {
	Passes []Pass
	// FirstScratch is the index of the first scratch buffer, whose values no caller reads.
	FirstScratch int
	// Digest is equal for equal programs. Back ends cache their translations by it.
	Digest [32]byte
}

// Append adds an instruction without an index or a value, and returns its index in the pass.
func (p *Pass) Append(op Op, operands ...int) int {
	return p.AppendInstruction(Instruction{Op: op, Operands: operands})
}

// AppendConstant adds a constant, and returns its index in the pass.
func (p *Pass) AppendConstant(value float32) int {
	return p.AppendInstruction(Instruction{Op: Const, Value: value})
}

// AppendInstruction adds an instruction, and returns its index in the pass.
func (p *Pass) AppendInstruction(instruction Instruction) int {
	*p = append(*p, instruction)
	return len(*p) - 1
}
