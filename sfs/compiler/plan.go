package compiler

import (
	"slices"

	. "github.com/chiaro/chiaro/sfs/expr"
)

// The cost model, in additions per pixel.
const (
	passCost  = 200 // a barrier across the GPU
	fetchCost = 14  // bringing a buffer into the cache
	storeCost = 18
	loadCost  = 3
)

func getOpCost(op Op) int {
	switch op {
	case ShiftOp, CheckpointOp, SymmetricOp:
		return 0
	case DivOp, SqrtOp, RsqrtOp:
		return 3
	case LogOp, ExpOp:
		return 12
	}
	return 1
}

// packedOffset is an Offset with 16 bits for each component. Packing commutes with addition.
type packedOffset int64

func packOffset(o Offset) packedOffset {
	return packedOffset(o.X) + packedOffset(o.Y)<<16 + packedOffset(o.StridedX)<<32 + packedOffset(o.StridedY)<<48
}

// flatGraph is a program's non-uniform nodes in post-order, since the search evaluates thousands of
// plans and cannot afford maps.
type flatGraph struct {
	program    *program
	profile    Profile
	nodes      []flatNode
	indices    map[Expr]int
	visitCount int // the work done so far, in node visits
	epoch      int // one for each pass that has been costed
}

type flatNode struct {
	operands []int
	op       Op
	cost     int
	offset   packedOffset
	isOutput bool

	// The state of estimateCost.
	epoch, fetchEpoch, writeEpoch int
	visited                       []packedOffset
}

func newFlatGraph(p *program, profile Profile) *flatGraph {
	g := &flatGraph{program: p, profile: profile, indices: map[Expr]int{}}
	Walk(getValues(slices.Concat(p.stores, p.sums)), func(n Expr) bool { return n.Uniform }, func(n Expr) {
		if n.Uniform {
			return
		}
		node, operands := flatNode{op: n.Op, cost: profile.getOpCostFactor() * getOpCost(n.Op), offset: packOffset(n.Offset)}, n.Args()
		if n.Op == SymmetricOp {
			operands = operands[:1]
		}
		for _, a := range operands {
			if !a.Uniform {
				node.operands = append(node.operands, g.indices[a])
			}
		}
		g.indices[n], g.nodes = len(g.nodes), append(g.nodes, node)
	})
	for _, r := range p.stores {
		if !r.value.Uniform {
			g.nodes[g.indices[r.value]].isOutput = true
		}
	}
	return g
}

func (g *flatGraph) isBudgetSpent() bool { return g.visitCount >= g.profile.getMaxVisits() }

// plan says which values are stored in buffers; all others are recomputed at each use.
type plan struct {
	*flatGraph
	stored []bool
	// levels holds the first pass in which each node is available: at its own pixel, and at an offset.
	levels   [][2]int16
	lastPass int
}

func (g *flatGraph) newPlan(stored []bool) *plan {
	p := &plan{flatGraph: g, stored: stored, levels: make([][2]int16, len(g.nodes))}
	g.visitCount += len(g.nodes)
	for i := range g.nodes {
		var local, remote int16
		for _, a := range g.nodes[i].operands {
			local, remote = max(local, p.levels[a][0]), max(remote, p.levels[a][1])
		}
		if g.nodes[i].op == ShiftOp {
			local = remote
		}
		if stored[i] {
			remote = local + 1
		}
		p.levels[i] = [2]int16{local, remote}
	}
	for _, results := range [][]result{g.program.stores, g.program.sums} {
		for _, r := range results {
			p.lastPass = max(p.lastPass, p.getLevel(r.value))
		}
	}
	return p
}

// getLevel returns the first pass that can compute n.
func (p *plan) getLevel(n Expr) int {
	if n.Uniform {
		return 0
	}
	return int(p.levels[p.indices[n]][0])
}

// getPass returns the pass that computes a result.
func (p *plan) getPass(r result) int {
	if r.late {
		return p.lastPass
	}
	return p.getLevel(r.value)
}

// isLoaded reports whether a pass reads a node from its buffer.
func (p *plan) isLoaded(node int, offset packedOffset, pass int) bool {
	return p.nodes[node].op == ImageOp || p.stored[node] && (offset != 0 || int(p.levels[node][0]) < pass)
}

// estimateCost returns the plan's time per pixel, or limit as soon as that is reached.
func (p *plan) estimateCost(limit int) int {
	total := (p.lastPass + 1) * passCost
	roots := make([][]int, p.lastPass+1)
	for _, results := range [][]result{p.program.stores, p.program.sums} {
		for _, r := range results {
			if pass := p.getPass(r); !r.value.Uniform {
				roots[pass] = append(roots[pass], p.indices[r.value])
			}
		}
	}
	pass, firstEpoch := 0, p.epoch+1
	var visit func(index int, offset packedOffset)
	visit = func(index int, offset packedOffset) {
		n := &p.nodes[index]
		if n.epoch != p.epoch {
			n.epoch, n.visited = p.epoch, n.visited[:0]
		}
		if p.visitCount += 1 + len(n.visited)/16; total >= limit || slices.Contains(n.visited, offset) {
			return
		}
		n.visited = append(n.visited, offset)
		if !p.isLoaded(index, offset, pass) {
			total += n.cost
			for _, a := range n.operands {
				visit(a, offset+n.offset)
			}
			return
		}
		if total += loadCost; n.fetchEpoch != p.epoch {
			n.fetchEpoch, total = p.epoch, total+fetchCost
		}
		if n.op != ImageOp && !n.isOutput && n.writeEpoch < firstEpoch {
			n.writeEpoch, total = p.epoch, total+storeCost
			level := p.levels[index][0]
			roots[level] = append(roots[level], index)
		}
	}
	for pass = p.lastPass; pass >= 0; pass-- {
		p.epoch++
		for i := 0; i < len(roots[pass]); i++ {
			visit(roots[pass][i], 0)
		}
	}
	return min(total, limit)
}
