// Package ptx translates IR to NVIDIA's PTX, which the driver compiles without a toolkit.
//
// Each pass becomes a kernel in which a warp computes one row tile at a time, and each block stores
// its partial sums for the host to add up, exactly as gpu/kernels/launched_pass.cuh does.
package ptx

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/compute"
)

// BlockThreads is the block size of every kernel.
const BlockThreads = 256

// The layout of Args in gpu/abi.h, the one parameter of every kernel. Package gpu checks it.
const (
	ParamsOffset       = 8 * compute.MaxBuffers
	CoefficientsOffset = ParamsOffset + 4*compute.MaxParams
	TilesOffset        = CoefficientsOffset + 4*compute.WorkBufferCount
	PartialsOffset     = TilesOffset + 8
	TileCountOffset    = PartialsOffset + 8
	PitchOffset        = TileCountOffset + 12
	ArgsSize           = TileCountOffset + 24
)

const warpCount = BlockThreads / compute.TileWidth

// KernelName returns the name of the kernel of a pass.
func KernelName(pass int) string { return fmt.Sprint("pass", pass) }

// Emit returns a module with a kernel for each pass of a program that has IR.
func Emit(p *compute.Program) string {
	var e emitter
	e.write(".version 8.0\n.target sm_61\n.address_size 64")
	for i, pass := range p.IR.Passes {
		sumCount := 0
		if p.SumPassMask>>i&1 != 0 {
			sumCount = p.SumCount
		}
		e.write("\n.visible .entry %s(.param .align 8 .b8 args[%d])\n.maxntid %d, 1, 1\n{", KernelName(i), ArgsSize, BlockThreads)
		e.emitLoop(pass, sumCount)
		if sumCount > 0 {
			e.emitReduction(pass, sumCount)
		}
		e.write("ret;\n}")
	}
	return e.String()
}

// emitter writes PTX in which @ stands for the register prefix %, and ? for a predicate's @%.
type emitter struct{ strings.Builder }

var sigils = strings.NewReplacer("@", "%", "?", "@%")

func (e *emitter) write(format string, args ...any) {
	e.WriteString(sigils.Replace(fmt.Sprintf(format, args...)) + "\n")
}

func formatFloat(v float32) string { return fmt.Sprintf("0f%08X", math.Float32bits(v)) }

// emitLoop writes the loop over the block's contiguous range of tiles.
func (e *emitter) emitLoop(pass ir.Pass, sumCount int) {
	e.write(`.reg .f32 @v<%d>, @sum<%d>, @f;
.reg .s32 @thread, @lane, @warp, @block, @i, @end, @x, @y, @pitch, @index, @r;
.reg .s64 @tiles, @address, @row<%d>;
.reg .pred @p;
mov.u32 @thread, @tid.x;
mov.u32 @block, @ctaid.x;
and.b32 @lane, @thread, 31;
shr.u32 @warp, @thread, 5;
ld.param.s64 @tiles, [args+%d];
ld.param.s32 @end, [args+%d];
ld.param.s32 @pitch, [args+%d];
mov.u32 @r, @nctaid.x;
add.s32 @i, @end, @r;
sub.s32 @i, @i, 1;
div.u32 @r, @i, @r;
mul.lo.s32 @i, @block, @r;
add.s32 @r, @i, @r;
min.s32 @end, @end, @r;
add.s32 @i, @i, @warp;`, len(pass)+1, sumCount+1, 2*compute.HaloRadius+1, TilesOffset, TileCountOffset, PitchOffset)
	for k := range sumCount {
		e.write("mov.f32 @sum%d, %s;", k, formatFloat(0))
	}
	e.write(`LOOP:
setp.ge.s32 @p, @i, @end;
?p bra.uni REDUCE;
mad.wide.s32 @address, @i, 4, @tiles;
ld.global.nc.u32 @r, [@address];
and.b32 @x, @r, 65535;
add.s32 @x, @x, @lane;
shr.u32 @y, @r, 16;
mad.lo.s32 @index, @y, @pitch, @x;`)
	var rows []int
	for i, instruction := range pass {
		if instruction.Op == ir.Load || instruction.Op == ir.Store {
			row := instruction.DY + compute.HaloRadius
			if !slices.Contains(rows, row) {
				rows = append(rows, row)
				e.write("mad.lo.s32 @r, @pitch, %d, @index;\nmul.wide.s32 @row%d, @r, 4;", instruction.DY, row)
			}
			e.write("ld.param.s64 @address, [args+%d];\nadd.s64 @address, @address, @row%d;", 8*instruction.Index, row)
		}
		e.emitInstruction(i, instruction)
	}
	e.write("add.s32 @i, @i, %d;\nbra.uni LOOP;\nREDUCE:", warpCount)
}

// The operations that are one PTX instruction. The approximate ones are accurate to 2 ulp.
var mnemonics = map[ir.Op]string{
	ir.Copy: "mov", ir.Add: "add.ftz", ir.Sub: "sub.ftz", ir.Mul: "mul.ftz", ir.Div: "div.full.ftz", ir.MulAdd: "fma.rn.ftz",
	ir.Neg: "neg.ftz", ir.Min: "min.ftz", ir.Max: "max.ftz", ir.Sqrt: "sqrt.approx.ftz", ir.Rsqrt: "rsqrt.approx.ftz",
	ir.Round: "cvt.rni.ftz.f32",
}

func (e *emitter) emitInstruction(index int, instruction ir.Instruction) {
	var a []string
	for _, operand := range instruction.Operands {
		a = append(a, fmt.Sprint("@v", operand))
	}
	switch result := fmt.Sprint("@v", index); instruction.Op {
	case ir.Const:
		e.write("mov.f32 %s, %s;", result, formatFloat(instruction.Value))
	case ir.Param:
		e.write("ld.param.f32 %s, [args+%d];", result, ParamsOffset+4*instruction.Index)
	case ir.Coefficient:
		e.write("ld.param.f32 %s, [args+%d];", result, CoefficientsOffset+4*instruction.Index)
	case ir.Column:
		e.write("cvt.rn.f32.s32 %s, @x;", result)
	case ir.Row:
		e.write("cvt.rn.f32.s32 %s, @y;", result)
	case ir.Load:
		e.write("ld.global.f32 %s, [@address+%d];", result, 4*instruction.DX)
	case ir.Store:
		e.write("st.global.f32 [@address], %s;", a[0])
	case ir.Log:
		e.write("max.ftz.f32 @f, %s, %s;\nlg2.approx.ftz.f32 @f, @f;", a[0], formatFloat(0x1p-126))
		e.write("mul.ftz.f32 %s, @f, %s;", result, formatFloat(math.Ln2))
	case ir.Exp:
		e.write("max.ftz.f32 @f, %s, %s;\nmin.ftz.f32 @f, @f, %s;", a[0], formatFloat(-80), formatFloat(80))
		e.write("mul.ftz.f32 @f, @f, %s;\nex2.approx.ftz.f32 %s, @f;", formatFloat(math.Log2E), result)
	case ir.IfLess:
		e.write("setp.lt.ftz.f32 @p, %s, %s;\nselp.f32 %s, %s, %s, @p;", a[0], a[1], result, a[2], a[3])
	case ir.Sum:
		e.write("add.ftz.f32 @sum%d, @sum%[1]d, %s;", instruction.Index, a[0])
	case ir.SumProduct:
		e.write("fma.rn.ftz.f32 @sum%d, %s, %s, @sum%[1]d;", instruction.Index, a[0], a[1])
	default:
		e.write("%s.f32 %s, %s;", mnemonics[instruction.Op], result, strings.Join(a, ", "))
	}
}

// emitReduction adds each sum over a warp by shuffles, and over the block in float64, in a fixed order.
func (e *emitter) emitReduction(pass ir.Pass, sumCount int) {
	e.write(".shared .align 4 .f32 warp_sums[%d];\n.reg .f64 @total, @part;", warpCount*sumCount)
	for _, instruction := range pass {
		if instruction.Op != ir.Sum && instruction.Op != ir.SumProduct {
			continue
		}
		for distance := 16; distance > 0; distance /= 2 {
			e.write("shfl.sync.bfly.b32 @f, @sum%d, %d, 31, 0xffffffff;\nadd.ftz.f32 @sum%[1]d, @sum%[1]d, @f;", instruction.Index, distance)
		}
	}
	e.write("mov.u32 @index, warp_sums;\nmad.lo.s32 @r, @warp, %d, @index;\nsetp.eq.s32 @p, @lane, 0;", 4*sumCount)
	for k := range sumCount {
		e.write("?p st.shared.f32 [@r+%d], @sum%d;", 4*k, k)
	}
	e.write("bar.sync 0;\nsetp.ge.s32 @p, @thread, %d;\n?p ret;", sumCount)
	e.write("mad.lo.s32 @r, @thread, 4, @index;\nmov.f64 @total, 0d0000000000000000;")
	for warp := range warpCount {
		e.write("ld.shared.f32 @f, [@r+%d];\ncvt.f64.f32 @part, @f;\nadd.f64 @total, @total, @part;", 4*warp*sumCount)
	}
	e.write("ld.param.s64 @address, [args+%d];\nmad.lo.s32 @r, @block, %d, @thread;", PartialsOffset, sumCount)
	e.write("mad.wide.s32 @address, @r, 8, @address;\nst.global.f64 [@address], @total;")
}
