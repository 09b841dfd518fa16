package compiler

import (
	"fmt"
	"slices"

	. "github.com/chiaro/chiaro/sfs/expr"
)

// valueUse is a value at an offset from the pixel being computed.
type valueUse struct {
	node   Expr
	offset Offset
}

// lower turns a plan into passes, whose expressions shift nothing but images. It works from the last
// pass to the first, so that a scratch buffer is reused once its writer has been reached.
func (p *program) lower(plan *plan) {
	graph := p.unit.spec.Graph
	p.passes = make([]pass, plan.lastPass+1)
	images := map[Expr]Expr{} // of the stored values that some pass loads
	outputSlots := map[Expr]int{}
	for _, r := range p.stores {
		pass := &p.passes[plan.getPass(r)]
		pass.stores = append(pass.stores, r)
		if !r.late {
			outputSlots[r.value] = r.index
		}
	}
	for _, r := range p.sums {
		pass := &p.passes[plan.getPass(r)]
		pass.sums = append(pass.sums, r)
	}

	var freeSlots []int
	getImage := func(n Expr) Expr {
		if n.Op == ImageOp {
			return n
		}
		if images[n] != nil {
			return images[n]
		}
		slot, ok := outputSlots[n]
		if !ok {
			if len(freeSlots) == 0 {
				freeSlots = append(freeSlots, p.bufferCount+p.scratchCount)
				p.scratchCount++
			}
			slot, freeSlots = freeSlots[0], freeSlots[1:]
			writer := &p.passes[plan.getLevel(n)]
			writer.stores = append(writer.stores, result{index: slot, value: n})
		}
		images[n] = graph.Image(fmt.Sprint("stored ", len(images)))
		p.slots[images[n]] = slot
		return images[n]
	}

	for level := range slices.Backward(p.passes) {
		lowered := map[valueUse]Expr{}
		var lower func(v valueUse) Expr
		lower = func(v valueUse) Expr {
			e := lowered[v]
			switch n := v.node; {
			case e != nil:
			case n.Uniform || n.Op == XOp || n.Op == YOp:
				e = n.Shifted(v.offset)
			case plan.isLoaded(plan.indices[n], packOffset(v.offset), level):
				e = getImage(n).Shifted(v.offset)
			case n.Op == ShiftOp || n.Op == CheckpointOp || n.Op == SymmetricOp:
				e = lower(valueUse{n.Args()[0], v.offset.Plus(n.Offset)})
			default:
				var args []Expr
				for _, a := range n.Args() {
					args = append(args, lower(valueUse{a, v.offset}))
				}
				e = n.With(args)
			}
			lowered[v] = graph.Intern(e)
			return lowered[v]
		}
		pass := &p.passes[level]
		for _, results := range [][]result{pass.stores, pass.sums} {
			for i := range results {
				results[i].value = lower(valueUse{node: results[i].value})
			}
		}
		for _, r := range pass.stores {
			if r.index >= p.bufferCount {
				freeSlots = append(freeSlots, r.index)
			}
		}
	}
}
