package compiler

import (
	"fmt"
	"strconv"
	"strings"

	. "github.com/chiaro/chiaro/sfs/expr"
)

// EmitCalls returns Go source, without a package clause, that declares for each unit a struct of its
// inputs with a method that runs it.
func EmitCalls(units []*Unit) string {
	var s sourceBuilder
	s.writeLinef("\nimport (\n\"math\"\n\n%q\n)", modulePath+"sfs/compute")
	for _, u := range units {
		s.writeLine("\n// ", u.spec.Name, " ", u.spec.Help)
		switch u.kind {
		case updateUnit:
			s.writeLine("var ", u.spec.Name, " = ", formatDescriptor(u.programs[0]))
		case stageUnit:
			emitStageCall(&s, u)
		case energyUnit:
			emitEnergyCall(&s, u)
		}
	}
	return s.String()
}

func formatDescriptor(p *program) string {
	d := p.describe()
	return fmt.Sprintf("&compute.Program{Name: %q, OutputCount: %d, ScratchCount: %d, PassCount: %d, SumCount: %d, SumPassMask: %d, Dense: %t}",
		d.Name, d.OutputCount, d.ScratchCount, d.PassCount, d.SumCount, d.SumPassMask, d.Dense)
}

func emitFields(s *sourceBuilder, fields []Field, elementType string) {
	for _, f := range fields {
		if f.IsArray {
			s.writeLinef("%s [%d]%s", f.Name, len(f.Values), elementType)
		} else {
			s.writeLine(f.Name, " ", elementType)
		}
	}
}

// emitInputStruct declares the spec's struct, and returns the code for its images and uniforms.
func emitInputStruct(s *sourceBuilder, u *Unit) (images, uniforms string) {
	s.writeLine("type ", u.spec.Name, " struct {")
	emitFields(s, u.spec.InputFields, "*compute.DeviceImage")
	emitFields(s, u.spec.ParamFields, "float64")
	stride := "0"
	if u.usesStride() {
		s.writeLine("Stride int")
		stride = "k.Stride"
	}
	s.writeLine("}")
	formatList := func(list []Expr, prefix, suffix string) (code string) {
		for _, n := range list {
			code += prefix + formatHostValue(n) + suffix
		}
		return code
	}
	return "[]*compute.DeviceImage{" + formatList(Flatten(u.spec.InputFields), "", ", ") + "}",
		"compute.Uniforms{\nRawParams: []float64{" + formatList(Flatten(u.spec.ParamFields), "", ", ") + "},\n" +
			"Params: []float32{\n" + formatList(u.params, "float32(", "),\n") + "},\nStride: " + stride + ",\n}"
}

func (u *Unit) usesStride() (found bool) {
	for _, p := range u.programs {
		for _, pass := range p.passes {
			Walk(pass.getRoots(), nil, func(n Expr) {
				found = found || Equal(n, Stride) || n.Offset.StridedX != 0 || n.Offset.StridedY != 0
			})
		}
	}
	return found
}

func emitStageCall(s *sourceBuilder, u *Unit) {
	name := u.spec.Name
	images, uniforms := emitInputStruct(s, u)
	s.writeLinef("\n// %sResult holds the outputs of %[1]s.\ntype %[1]sResult struct {", name)
	emitFields(s, u.spec.OutputFields, "*compute.DeviceImage")
	emitFields(s, u.spec.SumFields, "float64")
	s.writeLine("}\n\nvar ", lowerFirst(name), "Program = ", formatDescriptor(u.programs[0]))
	s.writeLine("\n// Run runs the program. The scope owns the output images.")
	if u.spec.SumFields == nil {
		s.writeLinef("func (k %s) Run(s *compute.Scope) (r %[1]sResult) {", name)
	} else {
		s.writeLinef("func (k %s) Run(s *compute.Scope) %[1]sResult { return k.Queue(s)() }", name)
		s.writeLine("\n// Queue starts the program, and returns a function that waits for its result.")
		s.writeLinef("func (k %s) Queue(s *compute.Scope) func() %[1]sResult {", name)
	}
	var assignments sourceBuilder
	unpack := func(variable string, fields []Field) string {
		next := 0
		for _, f := range fields {
			if f.IsArray {
				assignments.writeLinef("copy(r.%s[:], %s[%d:])", f.Name, variable, next)
			} else {
				assignments.writeLinef("r.%s = %s[%d]", f.Name, variable, next)
			}
			next += len(f.Values)
		}
		if next == 0 {
			return "_"
		}
		return variable
	}
	s.writeLinef("%s, %s := s.Run(%sProgram, %s, %s)",
		unpack("images", u.spec.OutputFields), unpack("sums", u.spec.SumFields), lowerFirst(name), images, uniforms)
	if u.spec.SumFields == nil {
		s.writeLine(assignments.String(), "return r\n}")
	} else {
		s.writeLine("return func() (r ", name, "Result) {\ns.Wait()\n", assignments.String(), "return r\n}\n}")
	}
}

func emitEnergyCall(s *sourceBuilder, u *Unit) {
	name := u.spec.Name
	images, uniforms := emitInputStruct(s, u)
	s.writeLinef("\nvar %sEnergy = &compute.Energy{\nName: %q,\nTerms: %#v,\nInputCount: %d,\nCachedBufferCount: %d,",
		lowerFirst(name), name, u.spec.Terms, u.getInputCount(), u.cachedCount)
	for _, p := range u.programs {
		s.writeLine(strings.TrimPrefix(p.name, name), ": ", formatDescriptor(p), ",")
	}
	s.writeLine("}\n\n// Objective binds the energy to its inputs.")
	s.writeLine("func (k ", name, ") Objective(s compute.Layout) compute.Objective {")
	s.writeLinef("return compute.Objective{Energy: %sEnergy, Inputs: %s, Uniforms: %s}\n}", lowerFirst(name), images, uniforms)
}

var hostTemplates = map[Op]string{
	AddOp: "($0 + $1)", SubOp: "($0 - $1)", MulOp: "($0 * $1)", DivOp: "($0 / $1)", NegOp: "(-($0))",
	MinOp: "math.Min($0, $1)", MaxOp: "math.Max($0, $1)", SqrtOp: "math.Sqrt($0)", RsqrtOp: "(1 / math.Sqrt($0))",
	LogOp: "math.Log($0)", ExpOp: "math.Exp($0)", RoundOp: "math.RoundToEven($0)",
	IfLessOp: "func() float64 { if $0 < $1 { return $2 }; return $3 }()",
}

// formatHostValue returns Go code that computes a uniform value in float64.
func formatHostValue(n Expr) string {
	switch {
	case Equal(n, Width):
		return "float64(s.Width)"
	case Equal(n, Height):
		return "float64(s.Height)"
	case Equal(n, Stride):
		return "float64(k.Stride)"
	case n.Op == ParamOp || n.Op == ImageOp:
		return "k." + n.Name
	case n.Op == ConstOp:
		return strconv.FormatFloat(n.Value, 'g', -1, 64)
	}
	var operands []string
	for _, a := range n.Args() {
		operands = append(operands, formatHostValue(a))
	}
	return expandTemplate(hostTemplates[n.Op], operands)
}
