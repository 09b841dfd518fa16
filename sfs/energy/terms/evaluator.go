package terms

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// evaluator turns a file's syntax trees into expressions of an energy's graph.
type evaluator struct {
	file  *File
	base  *energy.Definition
	graph *Graph
	// logDepth is the base energy's own expression, or nil if its unknown is the depth.
	logDepth      Expr
	maxNodeCount  int
	residualCount int
	names         map[string]value
	dependencies  map[Expr]bool // memoises dependsOnUnknown
	// squaredNorm is the argument of a loss. It is nil outside a loss clause.
	squaredNorm Expr
	bindings
}

// evaluateFile returns the file's residual blocks.
func (e *evaluator) evaluateFile() (blocks []ResidualBlock) {
	for _, parameter := range e.file.parameters {
		e.names[parameter.Name] = newValue(e.bindParameter(parameter))
	}
	for _, input := range e.file.inputs {
		e.names[input.Name] = newValue(e.bindImages("input "+input.Name, input.Channels[0], func(c energy.Context) (images, error) {
			if channels := c.Inputs.Extra(input.Name); channels != nil {
				return channels, nil
			}
			return nil, &Error{e.file.namePositions[input.Name], fmt.Sprintf("the input %s is not bound: give --bind %[1]s=FILE", input.Name)}
		})...)
	}
	for _, s := range e.file.statements {
		v := e.evaluate(s.value)
		if s.isResidual {
			blocks = append(blocks, e.evaluateBlock(s, v))
			continue
		}
		v.components = pixel.Map(v.components, func(x Expr) Expr {
			if e.dependsOnUnknown(x) {
				return x
			}
			return Checkpoint(x) // a candidate for hoistInvariants
		})
		e.names[s.name.text] = v
	}
	return blocks
}

// dependsOnUnknown reports whether x changes with the depth being solved for.
func (e *evaluator) dependsOnUnknown(x Expr) bool {
	depends, ok := e.dependencies[x]
	if !ok {
		depends = Equal(x, Unknown) || slices.ContainsFunc(x.Args(), e.dependsOnUnknown)
		e.dependencies[x] = depends
	}
	return depends
}

func (e *evaluator) evaluateBlock(s statement, residual value) ResidualBlock {
	if e.residualCount += len(residual.components); e.residualCount > MaxResiduals {
		s.name.fail("the residuals have %d components in all; the limit is %d", e.residualCount, MaxResiduals)
	}
	termWeight := e.bindParameter(energy.Term{Name: s.name.text}.Weight())
	block := ResidualBlock{Term: s.name.text, Weight: termWeight, Loss: Squared, Residuals: residual.components}
	parts := []value{residual, {domain: []Expr{Positive(e.getStartDepth()), Positive(termWeight)}}}
	if n := s.clauses["weight"]; n != nil {
		weight := e.evaluateScalar(n, "a weight")
		w := weight.components[0]
		if e.dependsOnUnknown(w) {
			n.fail("a weight must not depend on the depth being solved for: use start_depth, or multiply the residual by it")
		}
		block.Weight, parts = Mul(termWeight, Checkpoint(IfLess(w, pixel.Zero, pixel.Zero, w))), append(parts, weight)
	}
	if n := s.clauses["loss"]; n != nil {
		var loss value
		block.Loss, loss = e.evaluateLoss(n)
		parts = append(parts, loss)
	}
	varyingCondition := pixel.One
	if n := s.clauses["where"]; n != nil {
		where := e.evaluateScalar(n, "a condition")
		condition := e.graph.Intern(toCondition(where.components[0]))
		if parts = append(parts, where); e.dependsOnUnknown(condition) {
			varyingCondition = condition
		} else {
			parts = append(parts, value{domain: []Expr{condition}})
		}
	}
	block.Mask = Checkpoint(Mul(derive(nil, parts...).computeMask(), varyingCondition))
	return block
}

func (e *evaluator) evaluateLoss(n *node) (Loss, value) {
	q := e.graph.Image("loss argument")
	e.squaredNorm = q
	v := e.evaluateScalar(n, "a loss")
	e.squaredNorm = nil
	cost := e.graph.Intern(v.components[0])
	dependsOnQ := FindDependents([]Expr{cost}, q)
	if !dependsOnQ[cost] {
		n.fail("a loss is squared, huber(c), cauchy(c), charbonnier(c), or an expression in q, the residual's squared norm")
	}
	if e.dependsOnUnknown(cost) {
		n.fail("a loss must not depend on the depth being solved for, except through q")
	}
	for x, depends := range dependsOnQ {
		if depends && x.Op == ShiftOp {
			n.fail("a loss cannot read q at an offset")
		}
	}
	return func(squaredNorm Expr) Expr { return e.graph.Replace([]Expr{cost}, map[Expr]Expr{q: squaredNorm})[0] }, v
}

func (e *evaluator) evaluateScalar(n *node, role string) value {
	v := e.evaluate(n)
	if len(v.components) != 1 {
		n.fail("%s must be a scalar, but this has %d components", role, len(v.components))
	}
	return v
}

func (e *evaluator) evaluate(n *node) (v value) {
	switch n.kind {
	case numberNode:
		v = newValue(Const(n.number))
	case nameNode:
		v = e.resolveName(n)
	case callNode:
		v = e.evaluateCall(n)
	case componentNode:
		v = e.evaluate(n.operands[0])
		index := max(slices.Index([]string{"x", "y", "z", "w"}, n.name), slices.Index([]string{"r", "g", "b", "a"}, n.name))
		if index < 0 {
			n.fail("there is no component %q; expected x, y, z, w, r, g, b or a", n.name)
		}
		v = selectComponent(n.Position, v, index)
	case indexNode:
		v = e.evaluateIndex(n)
	}
	switch {
	case len(v.components) > maxComponents:
		n.fail("the vector has %d components; the limit is %d", len(v.components), maxComponents)
	case e.graph.NodeCount() > e.maxNodeCount:
		n.fail("the file has more than %d operations", MaxOperations)
	}
	return v
}

func selectComponent(at Position, v value, index int) value {
	if index < 0 || index >= len(v.components) {
		at.fail("there is no component %d in a value with %d; a neighbour takes two offsets, as in depth[1, 0]", index, len(v.components))
	}
	return derive(v.components[index:index+1], v)
}

func (e *evaluator) evaluateIndex(n *node) value {
	v := e.evaluate(n.operands[0])
	var indices []int
	for _, operand := range n.operands[1:] {
		x := e.evaluateScalar(operand, "an index").components[0]
		if x.Op != ConstOp || x.Value != math.Trunc(x.Value) || math.Abs(x.Value) > 1e6 {
			operand.fail("an index or offset must be a constant integer")
		}
		indices = append(indices, int(x.Value))
	}
	if len(indices) > 2 {
		n.fail("expected [component] or [dx, dy], but found %d indices", len(indices))
	}
	if len(indices) == 1 {
		return selectComponent(n.Position, v, indices[0])
	}
	return e.shift(n.Position, v, indices[0], indices[1])
}

func (e *evaluator) resolveName(n *node) value {
	if e.squaredNorm != nil && (n.name == "q" || n.name == "squared") {
		return newValue(e.squaredNorm)
	}
	if v, ok := e.names[n.name]; ok {
		return v
	}
	quantities := e.listQuantities()
	if compute, ok := quantities[n.name]; ok {
		return compute()
	}
	if position, ok := e.file.namePositions[n.name]; ok {
		n.fail("%s is used before its definition in line %d", n.name, position.Line)
	}
	if _, ok := functions[n.name]; ok {
		n.fail("%s is a function: write %[1]s(...)", n.name)
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(e.names)), maps.Keys(quantities))
	n.fail("there is no value %q with the %s energy%s", n.name, e.base.Name, suggestName(n.name, known))
	return value{}
}

// suggestName returns a hint with the candidate that has the least edit distance, if that is small.
func suggestName(name string, candidates []string) (hint string) {
	limit := min(len(name)/2, 3)
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if max(len(name), len(candidate)) > 64 {
			continue
		}
		if distance := computeEditDistance(strings.ToLower(name), strings.ToLower(candidate)); distance <= limit {
			hint, limit = "; the closest name is "+candidate, distance-1
		}
	}
	return hint
}

func computeEditDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
