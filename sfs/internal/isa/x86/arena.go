package x86

import (
	"sync"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/internal/scratch"
)

// arena is the memory of one compilation. A fresh process compiles tens of thousands of nodes, and would spend
// half of that time on allocating them.
type arena struct {
	// chunks holds the nodes, of which the first nodeCount are in use.
	chunks      []*[chunkLength]node
	nodeCount   int
	uses        []int
	pixelLeaves map[address]*node
}

var arenaPool = sync.Pool{New: func() any { return &arena{pixelLeaves: map[address]*node{}} }}

const chunkLength = 128

func acquireArena() *arena {
	a, _ := arenaPool.Get().(*arena)
	a.nodeCount = 0
	clear(a.pixelLeaves)
	return a
}

func (a *arena) release() { arenaPool.Put(a) }

// newNode returns a node with the given operands, and without a register.
func (a *arena) newNode(operands ...*node) *node {
	if a.nodeCount == len(a.chunks)*chunkLength {
		a.chunks = append(a.chunks, new([chunkLength]node))
	}
	n := &a.chunks[a.nodeCount/chunkLength][a.nodeCount%chunkLength]
	a.nodeCount++
	*n = node{register: ir.None}
	n.operands = append(n.operandArray[:0], operands...)
	return n
}

func (a *arena) newLeaf(location address) *node {
	n := a.newNode()
	n.address = location
	return n
}

// recordUses numbers the instructions, and lists the uses of each value.
func (a *arena) recordUses(nodes []*node) {
	total := 0
	for _, n := range nodes {
		for _, operand := range n.operands {
			operand.useCount++
		}
		total += len(n.operands)
	}
	a.uses = scratch.Reset(a.uses, total)
	unused := a.uses
	for position, n := range nodes {
		n.position = position
		for _, operand := range n.operands {
			if operand.uses == nil {
				operand.uses, unused = unused[:0], unused[operand.useCount:]
			}
			operand.uses = append(operand.uses, position)
		}
	}
}
