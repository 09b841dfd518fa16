package compiler

import (
	"fmt"
	"slices"

	. "github.com/chiaro/chiaro/sfs/expr"
)

// Profile tunes the scheduler for the way in which a program will run.
type Profile int

// The profiles.
const (
	// Generated is for code that a compiler optimises offline.
	Generated Profile = iota
	// Interactive is for IR that a user is waiting for: the search is short, and the plan stores more,
	// which gives shorter passes to compile.
	Interactive
)

// getMaxVisits bounds the search for each program, which then returns its best plan so far. It counts
// node visits and not time, so that the plan is reproducible.
func (p Profile) getMaxVisits() int { return [...]int{200_000_000, 6_000_000}[p] }

func (p Profile) getOpCostFactor() int { return [...]int{1, 5}[p] }

// maxProgramCost rejects a program that would take seconds per run, or to compile on a GPU.
const maxProgramCost = 100_000

// schedule searches for a cheap plan. It starts by storing every candidate, and then toggles one
// value, or removes one whole pass, while the cost falls.
func schedule(p *program, profile Profile) (*plan, error) {
	g := newFlatGraph(p, profile)
	stored := make([]bool, len(g.nodes))
	pinned, isPinned := g.indices[p.pinned]
	if isPinned {
		stored[pinned] = true
	}
	var candidates []int
	for i, n := range g.nodes {
		if n.op == ShiftOp {
			i = n.operands[0]
		} else if n.op != CheckpointOp {
			continue
		}
		if g.nodes[i].op != ImageOp && !stored[i] {
			stored[i], candidates = true, append(candidates, i)
		}
	}
	best, cost := descend(g.newPlan(stored), candidates, maxProgramCost)
	if cost >= maxProgramCost {
		return nil, fmt.Errorf("%s exceeds the cost limit of %d per pixel", p.name, maxProgramCost)
	}
	for level := 0; level < best.lastPass && !g.isBudgetSpent(); level++ {
		fewer := slices.Clone(best.stored)
		for _, c := range candidates {
			fewer[c] = fewer[c] && int(best.levels[c][0]) != level
		}
		if other, otherCost := descend(g.newPlan(fewer), candidates, 4*cost); otherCost < cost {
			best, cost, level = other, otherCost, -1
		}
	}
	return best, nil
}

// descend is steepest descent over plans that differ in one candidate.
func descend(best *plan, candidates []int, limit int) (*plan, int) {
	cost := best.estimateCost(limit)
	for {
		var next *plan
		for _, c := range candidates {
			if best.isBudgetSpent() {
				break
			}
			stored := slices.Clone(best.stored)
			stored[c] = !stored[c]
			other := best.newPlan(stored)
			// At equal cost, storing less allows further improvements.
			if otherCost := other.estimateCost(cost + 1); otherCost < cost || otherCost == cost && !stored[c] && next == nil {
				next, cost = other, otherCost
			}
		}
		if next == nil {
			return best, cost
		}
		best = next
	}
}
