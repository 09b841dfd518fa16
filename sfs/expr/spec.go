package expr

import (
	"fmt"
	"slices"
)

// Definition names a kernel or an energy, and builds its spec on demand.
type Definition struct {
	Name string
	// Help completes the sentence "Name ..." in the generated comment.
	Help  string
	Build func(*KernelSpec)
}

// Define returns a definition.
func Define(name, help string, build func(*KernelSpec)) Definition {
	return Definition{name, help, build}
}

// NewSpec builds the definition in a new graph.
func (d Definition) NewSpec() *KernelSpec {
	p := &KernelSpec{Name: d.Name, Help: d.Help, Graph: NewGraph()}
	d.Build(p)
	return p
}

// Field is a named input or output of a kernel, or an array of them. It becomes a field of the
// generated struct.
type Field struct {
	Name    string
	IsArray bool
	Values  []Expr
}

// Flatten returns the values of all the fields, in order.
func Flatten(fields []Field) []Expr {
	var all []Expr
	for _, f := range fields {
		all = append(all, f.Values...)
	}
	return all
}

// KernelSpec declares one program: its inputs, and the images and sums that it outputs. A spec with
// residual blocks is an energy, and has no other outputs.
type KernelSpec struct {
	Name, Help string
	Graph      *Graph

	InputFields, ParamFields, OutputFields, SumFields []Field
	// Dense makes a program without offsets or sums also run where there is no depth.
	Dense bool

	// Terms names an energy's terms, in the order of their first blocks.
	Terms  []string
	Blocks []ResidualBlock
	// Preconditioner, if set, is what L-BFGS applies to an energy's gradient: a symmetric, positive
	// definite operator that does not depend on the unknown.
	Preconditioner func(gradient Expr) Expr
}

// Input declares an input image.
func (p *KernelSpec) Input(name string) Expr {
	return declare(&p.InputFields, name, 0, p.Graph.Image)[0]
}

// Inputs declares an array of input images.
func (p *KernelSpec) Inputs(name string, count int) []Expr {
	return declare(&p.InputFields, name, count, p.Graph.Image)
}

// Param declares a uniform parameter.
func (p *KernelSpec) Param(name string) Expr {
	return declare(&p.ParamFields, name, 0, p.Graph.Param)[0]
}

// Params declares an array of uniform parameters.
func (p *KernelSpec) Params(name string, count int) []Expr {
	return declare(&p.ParamFields, name, count, p.Graph.Param)
}

// declare appends a field, unless one has that name.
func declare(fields *[]Field, name string, count int, makeLeaf func(string) Expr) []Expr {
	if i := slices.IndexFunc(*fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return (*fields)[i].Values
	}
	f := Field{Name: name, IsArray: count > 0}
	for i := range count {
		f.Values = append(f.Values, makeLeaf(fmt.Sprintf("%s[%d]", name, i)))
	}
	if count == 0 {
		f.Values = []Expr{makeLeaf(name)}
	}
	*fields = append(*fields, f)
	return f.Values
}

// Output declares an output image, or an array of them.
func (p *KernelSpec) Output(name string, values ...Expr) {
	p.OutputFields = append(p.OutputFields, Field{name, len(values) > 1, p.Graph.InternAll(values)})
}

// Sum declares as an output the sum of a value over the image, or an array of such sums.
func (p *KernelSpec) Sum(name string, values ...Expr) {
	p.SumFields = append(p.SumFields, Field{name, len(values) > 1, p.Graph.InternAll(values)})
}

// Loss maps the squared norm of a residual block to its cost.
type Loss func(q Expr) Expr

// Squared is the loss of plain least squares.
func Squared(q Expr) Expr { return q }

// Cauchy is the loss c² log(1 + q / c²), whose influence decays for residuals much larger than c.
func Cauchy(c Expr) Loss {
	return func(q Expr) Expr { return Mul(Square(c), Log(Add(one, Div(q, Square(c))))) }
}

// ResidualBlock is a part of an energy: at each pixel, Weight * Loss(the squared norm of Residuals).
type ResidualBlock struct {
	Term      string
	Weight    Expr // constant in derivatives
	Loss      Loss
	Residuals []Expr
	// Mask, if set, confines the block to the pixels where it is positive. Elsewhere the weight and
	// the residuals need not be finite, and a partial derivative that is not finite counts as 0.
	Mask Expr
}

// Cost is the block's cost at a pixel.
func (b ResidualBlock) Cost() Expr {
	return b.applyMask(Mul(b.Weight, b.Loss(Dot(b.Residuals, b.Residuals))))
}

func (b ResidualBlock) applyMask(e Expr) Expr {
	if b.Mask == nil {
		return e
	}
	return Where(b.Mask, e)
}

// Residuals adds a residual block without a mask to the named term.
func (p *KernelSpec) Residuals(term string, weight Expr, loss Loss, residuals ...Expr) {
	p.AddBlock(ResidualBlock{Term: term, Weight: weight, Loss: loss, Residuals: residuals})
}

// AddBlock adds a residual block to its term.
func (p *KernelSpec) AddBlock(b ResidualBlock) {
	if !slices.Contains(p.Terms, b.Term) {
		p.Terms = append(p.Terms, b.Term)
	}
	b.Weight, b.Mask, b.Residuals = p.Graph.Intern(b.Weight), p.Graph.Intern(b.Mask), p.Graph.InternAll(b.Residuals)
	p.Blocks = append(p.Blocks, b)
}

// TermCost is the cost of one term at a pixel.
func (p *KernelSpec) TermCost(term string) Expr {
	sum := zero
	for _, b := range p.Blocks {
		if b.Term == term {
			sum = Add(sum, b.Cost())
		}
	}
	return sum
}
