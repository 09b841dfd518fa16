package compiler

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/compute"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// Executable is a spec that has been compiled to IR, which every back end runs. It is immutable.
type Executable struct {
	Spec *KernelSpec
	// Program is set for a spec without residual blocks, and Energy for one with.
	Program *compute.Program
	Energy  *compute.Energy

	params []Expr
}

// CompileToIR compiles a spec that is not dense and has no strided offsets.
func CompileToIR(spec *KernelSpec, profile Profile) (*Executable, error) {
	u, err := Compile(spec, profile)
	if err != nil {
		return nil, err
	}
	if u.usesStride() || spec.Dense {
		return nil, fmt.Errorf("%s is dense or has strided offsets; PTX supports neither", spec.Name)
	}
	var programs []*compute.Program
	for _, p := range u.programs {
		descriptor := p.describe()
		descriptor.IR = emitIR(p)
		descriptor.IR.Digest = sha256.Sum256(fmt.Append(nil, descriptor.SumCount, descriptor.IR.Format()))
		programs = append(programs, descriptor)
	}
	if u.kind != energyUnit {
		return &Executable{Spec: spec, Program: programs[0], params: u.params}, nil
	}
	return &Executable{Spec: spec, params: u.params, Energy: &compute.Energy{
		Name: spec.Name, Terms: spec.Terms, InputCount: u.getInputCount(), CachedBufferCount: u.cachedCount,
		Evaluate: programs[0], Linearise: programs[1], Product: programs[2], Inspect: programs[3],
	}}, nil
}

// BindUniforms returns the uniforms for the values of the spec's parameters, in their declared order.
func (e *Executable) BindUniforms(layout compute.Layout, values []float64) compute.Uniforms {
	env := Env{Width: layout.Width, Height: layout.Height, Params: map[string]float64{}}
	for i, param := range Flatten(e.Spec.ParamFields) {
		env.Params[param.Name] = values[i]
	}
	uniforms := compute.Uniforms{RawParams: values}
	for _, v := range env.EvalUniform(e.params...) {
		uniforms.Params = append(uniforms.Params, float32(v))
	}
	return uniforms
}

var irOps = map[Op]ir.Op{
	XOp: ir.Column, YOp: ir.Row, AddOp: ir.Add, SubOp: ir.Sub, MulOp: ir.Mul, DivOp: ir.Div, NegOp: ir.Neg,
	MinOp: ir.Min, MaxOp: ir.Max, SqrtOp: ir.Sqrt, RsqrtOp: ir.Rsqrt, LogOp: ir.Log, ExpOp: ir.Exp,
	RoundOp: ir.Round, IfLessOp: ir.IfLess,
}

type irBuilder struct {
	program   *program
	code      ir.Pass
	indices   map[Expr]int
	useCounts map[Expr]int
}

// emitIR returns a program's IR, without its digest.
func emitIR(p *program) *ir.Program {
	code := &ir.Program{FirstScratch: p.bufferCount}
	for _, pass := range p.passes {
		code.Passes = append(code.Passes, emitIRPass(p, pass))
	}
	return code
}

func emitIRPass(p *program, pass pass) ir.Pass {
	b := &irBuilder{program: p, indices: map[Expr]int{}, useCounts: countUses(pass.getRoots())}
	var stores ir.Pass
	for _, r := range pass.stores {
		operands := b.emitAll(r.value)
		if b.code[operands[0]].Op == ir.Load {
			b.code = append(b.code, ir.Instruction{Op: ir.Copy, Operands: operands})
			operands = []int{len(b.code) - 1}
		}
		stores = append(stores, ir.Instruction{Op: ir.Store, Operands: operands, Index: r.index})
	}
	for _, r := range pass.sums {
		op, factors := ir.Sum, []Expr{r.value}
		if isFusable(r.value, b.useCounts) {
			op, factors = ir.SumProduct, r.value.Args()
		}
		operands := b.emitAll(factors...)
		b.code = append(b.code, ir.Instruction{Op: op, Operands: operands, Index: r.index})
	}
	return append(b.code, stores...)
}

// emitAll emits the nodes that are still missing, and returns the index of each.
func (b *irBuilder) emitAll(nodes ...Expr) []int {
	indices := make([]int, len(nodes))
	for i, n := range nodes {
		if _, ok := b.indices[n]; !ok {
			instruction := b.translate(n)
			b.indices[n], b.code = len(b.code), append(b.code, instruction)
		}
		indices[i] = b.indices[n]
	}
	return indices
}

func (b *irBuilder) translate(n Expr) ir.Instruction {
	u, args := b.program.unit, n.Args()
	switch {
	case n.Op == ConstOp:
		return ir.Instruction{Op: ir.Const, Value: float32(n.Value)}
	case n.Uniform:
		return ir.Instruction{Op: ir.Param, Index: slices.Index(u.params, n)}
	case slices.Contains(u.coefficients, n):
		return ir.Instruction{Op: ir.Coefficient, Index: slices.Index(u.coefficients, n)}
	case n.Op == ImageOp:
		return ir.Instruction{Op: ir.Load, Index: b.program.slots[n]}
	case n.Op == ShiftOp:
		o := n.Offset
		return ir.Instruction{Op: ir.Load, Index: b.program.slots[args[0]], DX: o.X, DY: o.Y, StridedX: o.StridedX, StridedY: o.StridedY}
	case n.Op == AddOp:
		for _, i := range []int{1, 0} {
			if isFusable(args[i], b.useCounts) {
				addend := b.emitAll(args[1-i])
				return ir.Instruction{Op: ir.MulAdd, Operands: append(b.emitAll(args[i].Args()...), addend...)}
			}
		}
	}
	return ir.Instruction{Op: irOps[n.Op], Operands: b.emitAll(args...)}
}
