package compiler

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/compute"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// margin is a number of pixels beyond each side of a patch.
type margin struct{ left, right, top, bottom int }

func (m margin) union(o margin) margin {
	return margin{max(m.left, o.left), max(m.right, o.right), max(m.top, o.top), max(m.bottom, o.bottom)}
}

func (m margin) shifted(o Offset) margin {
	return margin{m.left - o.X, m.right + o.X, m.top - o.Y, m.bottom + o.Y}
}

// findMargins returns, for the programs that an energy's minimisers run, how far beyond a patch each pass must
// compute, so that no pass needs another patch's results. It returns nil for an energy that cannot run on patches, as
// where a margin would exceed compute.PatchHalo.
func (u *Unit) findMargins() map[*program][]margin {
	evaluate, linearise, product := u.programs[0], u.programs[1], u.programs[2]
	if !u.hasMatrix || len(product.passes) > 1 { // the product keeps its rows of the matrix in registers
		return nil
	}
	margins := map[*program][]margin{}
	for _, p := range []*program{evaluate, linearise, product} {
		needed := map[int]margin{} // by buffer
		margins[p] = make([]margin, len(p.passes))
		for i, pass := range slices.Backward(p.passes) {
			var fits bool
			if margins[p][i], fits = p.propagateMargins(pass, needed); !fits {
				return nil
			}
			// The matrix has no halo while it is being computed.
			for slot := range u.cachedCount {
				if _, isRead := needed[linearise.bufferCount-1-slot]; isRead && p == linearise {
					return nil
				}
			}
		}
	}
	return margins
}

// propagateMargins replaces the margins of the buffers that a pass writes by those of the buffers that it reads,
// and returns the pass's own.
func (p *program) propagateMargins(pass pass, needed map[int]margin) (own margin, fits bool) {
	roots := pass.getRoots()
	rootMargins := make([]margin, len(roots))
	for i, r := range pass.stores {
		rootMargins[i] = needed[r.index]
		own = own.union(needed[r.index])
		delete(needed, r.index)
	}
	fits = true
	for i, root := range roots {
		Walk([]Expr{root}, isLeaf, func(n Expr) {
			offset := n.Offset
			if n.Op == ShiftOp {
				n = n.Args()[0]
			}
			slot, ok := p.slots[n]
			if !ok {
				return
			}
			m := needed[slot].union(rootMargins[i].shifted(offset))
			needed[slot] = m
			// A pass computes all its values on all its rows, and those reads must stay in the buffer too.
			rows := own.shifted(offset)
			fits = fits && offset.StridedX == 0 && offset.StridedY == 0 && max(m.left, m.right, rows.top, rows.bottom) <= compute.PatchHalo
		})
	}
	return own, fits
}

func (u *Unit) getInputCount() int { return len(Flatten(u.spec.InputFields)) }
