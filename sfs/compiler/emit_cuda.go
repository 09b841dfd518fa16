package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/compute"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// EmitCUDAPasses returns a CUDA header with a struct of device functions for each program, one per
// pass, and the macro FOR_EACH_PASS that lists them. FOR_EACH_PATCH_ENERGY lists the energies that have margins.
func EmitCUDAPasses(units []*Unit) string {
	var s, entries, patchEnergies sourceBuilder
	s.writeLine("#pragma once\n#include \"pass.cuh\"")
	for _, u := range units {
		var margins map[*program][]margin
		if u.kind == energyUnit {
			margins = u.findMargins()
		}
		if margins != nil {
			patchEnergies.WriteString(" F(" + u.spec.Name + ")")
		}
		for _, p := range u.programs {
			s.writeLinef("\nstruct %s {\n  enum { pass_count = %d, sum_count = %d, sum_pass_mask = %d };", p.name, len(p.passes), len(p.sums), p.describe().SumPassMask)
			if margins[p] != nil {
				s.writeLinef("  enum { input_count = %d, first_scratch = %d };", u.getInputCount(), p.bufferCount)
				s.writeLinef("  static constexpr Margin margins[] = {%s};", formatMargins(margins[p]))
			}
			for i, pass := range p.passes {
				s.writeLinef("  template <class A, int N> PASS run(Pass<%d>, const A& a, Pixels<N> p, float* sum) {", i)
				s.writeLine(emitCUDAPass(p, pass), "  }")
				_, _ = fmt.Fprintf(&entries, " \\\n  F(%s, %d)", p.name, i) // a strings.Builder never fails
			}
			s.writeLine("};")
		}
	}
	s.writeLine("\n#define FOR_EACH_PASS(F)", entries.String())
	s.writeLine("\n#define FOR_EACH_PATCH_ENERGY(F)", patchEnergies.String())
	return s.String()
}

func formatMargins(margins []margin) string {
	var entries []string
	for _, m := range margins {
		entries = append(entries, fmt.Sprintf("{%d, %d, %d}", m.top, m.bottom, max(m.left, m.right)))
	}
	return strings.Join(entries, ", ")
}

// EmitConstants returns a C header with the constants of package compute.
func EmitConstants() string {
	var s sourceBuilder
	s.writeLine("#pragma once\n\nenum {")
	integers, floats := compute.ListConstants()
	for _, c := range integers {
		s.writeLinef("  %s = %d,", c.Name, c.Value)
	}
	s.writeLine("};\n")
	for _, c := range floats {
		s.writeLinef("#define %s %ef", c.Name, c.Value)
	}
	return s.String()
}

func emitCUDAPass(p *program, pass pass) string {
	b := newBlockBuilder(cudaDialect{p}, p.unit.coefficients, pass.getRoots())
	var stores sourceBuilder
	for _, r := range pass.stores {
		b.writeLinef("    LET(out%d, %s)", r.index, b.emit(r.value))
		stores.writeLinef("    a.store(%d, p, out%[1]d);", r.index)
	}
	for _, r := range pass.sums {
		b.writeLinef("    LANES(sum[%d] += %s)", r.index, b.emit(r.value))
	}
	return b.String() + stores.String()
}

type cudaDialect struct{ program *program }

// loadTarget is the placeholder for the name of the array that a load fills.
const loadTarget = "$name"

// formatDeclaration declares a value for each of a thread's pixels, which LET and LANES index with j.
func (cudaDialect) formatDeclaration(name, value string) (line, use string) {
	if strings.Contains(value, loadTarget) {
		return "    float " + name + "[N]; " + strings.Replace(value, loadTarget, name, 1) + ";", name + "[j]"
	}
	return "    LET(" + name + ", " + value + ")", name + "[j]"
}

func (d cudaDialect) formatLeaf(n Expr) string {
	switch n.Op {
	case ConstOp:
		return "float(" + formatFloat32(n.Value) + ")"
	case XOp:
		return "(float(p.x) + j)"
	case YOp:
		return "float(p.y)"
	}
	return fmt.Sprintf("a.param(%d)", slices.Index(d.program.unit.params, n))
}

func (cudaDialect) formatCoefficient(index int) string {
	return fmt.Sprintf("a.coefficient(%d)", index)
}

func (d cudaDialect) formatLoad(image Expr, o Offset) string {
	slot := d.program.slots[image]
	if o == (Offset{}) {
		return fmt.Sprintf("a.load_centre(%d, p, %s)", slot, loadTarget)
	}
	return fmt.Sprintf("a.template load<%d, %d, %d, %d>(%d, p, %s)", o.X, o.Y, o.StridedX, o.StridedY, slot, loadTarget)
}

// An energy runs hundreds of times and its rounding errors average out, so it uses the hardware's
// approximations. A stage is accurate to float32.
var (
	cudaTemplates = map[Op]string{
		AddOp: "($0 + $1)", SubOp: "($0 - $1)", MulOp: "($0 * $1)", DivOp: "($0 / $1)", NegOp: "(-$0)",
		MinOp: "fminf($0, $1)", MaxOp: "fmaxf($0, $1)", SqrtOp: "sqrtf($0)", RsqrtOp: "rsqrtf($0)",
		LogOp: "logf(fmaxf($0, FLT_MIN))", ExpOp: "expf($0)", RoundOp: "rintf($0)", IfLessOp: "if_less($0, $1, $2, $3)",
	}
	cudaApproximateTemplates = map[Op]string{
		DivOp: "__fdividef($0, $1)", SqrtOp: "approximate_sqrt($0)", LogOp: "__logf(fmaxf($0, FLT_MIN))", ExpOp: "__expf($0)",
	}
)

func (d cudaDialect) formatOp(b *blockBuilder, n Expr) string {
	template, ok := cudaApproximateTemplates[n.Op]
	if !ok || d.program.unit.kind != energyUnit {
		template = cudaTemplates[n.Op]
	}
	return expandTemplate(template, b.emitOperands(n))
}
