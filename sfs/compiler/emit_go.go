package compiler

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
)

// EmitGoPasses returns Go source, without a package clause, with the IR of every program and a scalar
// isa.Kernel for each of its fused passes.
func EmitGoPasses(units []*Unit) (string, error) {
	var table, functions sourceBuilder
	table.writeLinef("\nimport %q", modulePath+"sfs/internal/isa")
	table.writeLine("\n// Programs lists the built-in programs.\nvar Programs = []Program{")
	for _, u := range units {
		for _, p := range u.programs {
			code := emitIR(p)
			fused, err := code.Fuse()
			if err != nil {
				return "", fmt.Errorf("%s: %w", p.name, err)
			}
			var names []string
			for i, pass := range fused.Passes {
				names = append(names, lowerFirst(p.name)+"Pass"+strconv.Itoa(i))
				emitGoPass(&functions, names[i], pass, len(fused.Images))
			}
			table.writeLinef("{%q, []isa.Kernel{%s}, `%s`},", p.name, strings.Join(names, ", "), code.Format())
		}
	}
	table.writeLine("}")
	return table.String() + functions.String(), nil
}

var goTemplates = map[ir.Op]string{
	ir.Copy: "$0", ir.Add: "$0 + $1", ir.Sub: "$0 - $1", ir.Mul: "$0 * $1", ir.Div: "$0 / $1", ir.MulAdd: "$0*$1 + $2",
	ir.Min: "min($0, $1)", ir.Max: "max($0, $1)", ir.Sqrt: "isa.Sqrt($0)", ir.IfLess: "isa.IfLess($0, $1, $2, $3)",
	ir.Exponent: "isa.Exponent($0, $1)", ir.Ldexp: "isa.Ldexp($0, $1)", ir.Sum: "$0", ir.SumProduct: "$0 * $1",
}

// emitGoPass writes a function with a variable for each instruction.
func emitGoPass(s *sourceBuilder, name string, pass ir.Pass, imageCount int) {
	var prologue, body, epilogue sourceBuilder
	var rows []string
	formatPixel := func(i ir.Instruction) string {
		row := fmt.Sprintf("a.GetRow(%d%s)", i.Index+i.DY*imageCount, formatSummand(i.StridedY*imageCount, "*a.Stride"))
		if !slices.Contains(rows, row) {
			prologue.writeLinef("row%d := %s", len(rows), row)
			rows = append(rows, row)
		}
		column := "x" + formatSummand(i.DX, "")
		if i.StridedX != 0 {
			column = "a.ClampColumn(" + column + formatSummand(i.StridedX, "*a.Stride") + ")"
		}
		return fmt.Sprintf("*isa.GetPixel(row%d, %s)", slices.Index(rows, row), column)
	}
	values := make([]string, len(pass))
	for k, i := range pass {
		var operands []string
		for _, operand := range i.Operands {
			operands = append(operands, values[operand])
		}
		values[k] = "v" + strconv.Itoa(k)
		switch value := expandTemplate(goTemplates[i.Op], operands); i.Op {
		case ir.Const:
			values[k] = "float32(" + formatFloat32(float64(i.Value)) + ")"
		case ir.Param:
			prologue.writeLinef("v%d := a.Params[%d][0]", k, i.Index)
		case ir.Coefficient:
			prologue.writeLinef("v%d := a.Coefficients[%d][0]", k, i.Index)
		case ir.Row:
			prologue.writeLinef("v%d := a.Y[0]", k)
		case ir.Column:
			body.writeLinef("v%d := *isa.GetPixel(a.Columns, x)", k)
		case ir.Load:
			body.writeLinef("v%d := %s", k, formatPixel(i))
		case ir.Store:
			body.writeLine(formatPixel(i), " = ", operands[0])
		case ir.Sum, ir.SumProduct:
			prologue.writeLinef("v%d := a.Sums[%d][0]", k, i.Index)
			body.writeLinef("v%d += %s", k, value)
			epilogue.writeLinef("a.Sums[%d][0] = v%d", i.Index, k)
		default:
			body.writeLinef("v%d := %s", k, value)
		}
	}
	s.writeLine("\nfunc ", name, "(a *isa.Args) {\n", prologue.String(), "for x, end := a.From, a.To; x < end; x++ {")
	s.writeLine(body.String(), "}\n", epilogue.String(), "}")
}
