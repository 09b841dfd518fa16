package isa

import (
	"unsafe"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
)

// blockWidth is the number of pixels on which the interpreter runs an instruction at a time: enough to
// amortise the dispatch, and few enough for the registers to stay in the L1 cache.
const blockWidth = 16 * LaneCount

type interpreter struct {
	pass       ir.Pass
	imageCount int
	registers  []int // of each instruction's value
}

// Interpret is the [Compiler] for any processor. Its kernel has one loop for each instruction.
func Interpret(pass ir.Pass, imageCount, _ int) (Kernel, error) {
	registers, registerCount := allocateRegisters(pass)
	m := interpreter{pass, imageCount, registers}
	return func(a *Args) {
		a.ReserveTemporaries(registerCount * blockWidth / LaneCount)
		for x := a.From; x < a.To; x += blockWidth {
			m.runBlock(a, x, min(blockWidth, a.To-x))
		}
	}, nil
}

// allocateRegisters assigns a register to each instruction by linear scan.
func allocateRegisters(pass ir.Pass) (registers []int, count int) {
	registers, lastUses := make([]int, len(pass)), make([]int, len(pass))
	for i, instruction := range pass {
		for _, operand := range instruction.Operands {
			lastUses[operand] = i
		}
	}
	var free []int
	for i, instruction := range pass {
		for _, operand := range instruction.Operands {
			if lastUses[operand] == i {
				free, lastUses[operand] = append(free, registers[operand]), ir.None
			}
		}
		if len(free) == 0 {
			free, count = append(free, count), count+1
		}
		if registers[i] = free[len(free)-1]; lastUses[i] > i {
			free = free[:len(free)-1]
		}
	}
	return registers, count
}

func (m *interpreter) runBlock(args *Args, x, width int) {
	getRegister := func(index int) []float32 {
		return unsafe.Slice(&args.Temporaries[m.registers[index]*blockWidth/LaneCount][0], width)
	}
	for index := range m.pass {
		instruction, out := &m.pass[index], getRegister(index)
		var operands [4][]float32
		for k, operand := range instruction.Operands {
			operands[k] = getRegister(operand)
		}
		switch instruction.Op {
		case ir.Const:
			fillValues(out, instruction.Value)
		case ir.Param:
			fillValues(out, args.Params[instruction.Index][0])
		case ir.Coefficient:
			fillValues(out, args.Coefficients[instruction.Index][0])
		case ir.Row:
			fillValues(out, args.Y[0])
		case ir.Column:
			copy(out, unsafe.Slice(GetPixel(args.Columns, x), width))
		case ir.Load:
			row := args.GetRow(instruction.Index + (instruction.DY+instruction.StridedY*args.Stride)*m.imageCount)
			if instruction.StridedX == 0 {
				copy(out, unsafe.Slice(GetPixel(row, x+instruction.DX), width))
				break
			}
			for i := range out {
				out[i] = *GetPixel(row, args.ClampColumn(x+i+instruction.DX+instruction.StridedX*args.Stride))
			}
		case ir.Prefetch:
		case ir.Store:
			copy(unsafe.Slice(GetPixel(args.GetRow(instruction.Index), x+instruction.DX), width), operands[0])
		case ir.Sum:
			for i, a := range operands[0] {
				args.Sums[instruction.Index][i%LaneCount] += a
			}
		case ir.SumProduct:
			for i, a := range operands[0] {
				args.Sums[instruction.Index][i%LaneCount] += a * operands[1][i]
			}
		default:
			applyOperation(instruction.Op, out, operands[0], operands[1], operands[2], operands[3])
		}
	}
}

func fillValues(values []float32, v float32) {
	var lanes Lanes
	lanes.Fill(v)
	for ; len(values) > 0; values = values[LaneCount:] {
		*(*Lanes)(values) = lanes
	}
}

// applyOperation computes an arithmetic operation. out may be one of its operands.
func applyOperation(op ir.Op, out, a, b, c, d []float32) {
	switch op {
	case ir.Copy:
		copy(out, a)
	case ir.Add:
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case ir.Sub:
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case ir.Mul:
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case ir.Div:
		for i := range out {
			out[i] = a[i] / b[i]
		}
	case ir.MulAdd:
		for i := range out {
			out[i] = a[i]*b[i] + c[i]
		}
	case ir.Min:
		for i := range out {
			out[i] = min(a[i], b[i])
		}
	case ir.Max:
		for i := range out {
			out[i] = max(a[i], b[i])
		}
	case ir.Sqrt:
		for i := range out {
			out[i] = Sqrt(a[i])
		}
	case ir.IfLess:
		for i := range out {
			out[i] = IfLess(a[i], b[i], c[i], d[i])
		}
	case ir.Exponent:
		for i := range out {
			out[i] = Exponent(a[i], b[i])
		}
	case ir.Ldexp:
		for i := range out {
			out[i] = Ldexp(a[i], b[i])
		}
	}
}
