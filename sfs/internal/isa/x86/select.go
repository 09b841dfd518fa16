package x86

import (
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/internal/isa"
)

type nodeKind uint8

const (
	leafNode         nodeKind = iota // a value at its address; it is no instruction
	unaryNode                        // op(a)
	binaryNode                       // op(a, b)
	commutativeNode                  // op(a, b), which equals op(b, a)
	fusedNode                        // ±a*b ± c
	compareNode                      // a < b
	blendNode                        // b where the comparison c holds, and a elsewhere
	zeroingBlendNode                 // a where the comparison b holds, and 0 elsewhere
	storeNode                        // writes a to its address
	prefetchNode                     // fetches its address into the cache
)

// node is a machine instruction whose operands a, b and c are other nodes.
type node struct {
	kind         nodeKind
	op           opcode
	operands     []*node // a prefix of operandArray
	operandArray [3]*node
	// address is where a leaf or a spilled value is, or where a store writes.
	address address
	// mask is the mask register of an AVX-512 comparison, and otherwise 0.
	mask  masking
	shift byte // of valignd, in lanes

	useCount int
	position int   // in the list of instructions
	uses     []int // the positions of the instructions that have yet to read it
	register int   // the vector register that holds it, or ir.None
}

// selector translates IR to nodes.
type selector struct {
	Target
	*arena
	pass       ir.Pass
	imageCount int
	useCounts  []int
	values     [][maxVectorCount]*node // of each instruction, for each vector of an iteration
	nodes      []*node                 // without the leaves

	constants      []uint32
	constantLeaves map[uint32]*node
	comparisons    []*node // those that can be reused, the least recently used first
}

var arithmetic = map[ir.Op]struct {
	kind nodeKind
	op   opcode
}{
	ir.Add: {commutativeNode, vaddps}, ir.Mul: {commutativeNode, vmulps}, ir.Sub: {binaryNode, vsubps}, ir.Div: {binaryNode, vdivps},
	ir.Min: {binaryNode, vminps}, ir.Max: {binaryNode, vmaxps}, ir.MulAdd: {fusedNode, vfmadd132ps},
	ir.Sqrt: {unaryNode, vsqrtps}, ir.Copy: {unaryNode, vmovupsLoad},
}

// selectInstructions returns the instructions of one iteration in order, and the bits of their constants.
// It interleaves those of vectorCount vectors, whose latencies then overlap.
func selectInstructions(t Target, a *arena, pass ir.Pass, imageCount, vectorCount int) ([]*node, []uint32) {
	s := selector{
		Target: t, arena: a, pass: pass, imageCount: imageCount, useCounts: make([]int, len(pass)), values: make([][maxVectorCount]*node, len(pass)),
		constantLeaves: map[uint32]*node{}, nodes: make([]*node, 0, 2*vectorCount*len(pass)),
	}
	for _, instruction := range pass {
		for _, operand := range instruction.Operands {
			s.useCounts[operand]++
		}
	}
	for i, instruction := range pass {
		for vector := range vectorCount {
			s.values[i][vector] = s.translate(i, vector)
		}
		if instruction.Op == ir.Sum || instruction.Op == ir.SumProduct {
			s.addStore(makeFieldAddress(sumsField, instruction.Index), s.values[i][vectorCount-1])
		}
	}
	return orderNodes(s.nodes), s.constants
}

func (s *selector) addNode(kind nodeKind, op opcode, operands ...*node) *node {
	n := s.newNode(operands...)
	n.kind, n.op, n.position = kind, op, len(s.nodes)
	s.nodes = append(s.nodes, n)
	return n
}

func (s *selector) addStore(location address, value *node) *node {
	n := s.addNode(storeNode, vmovupsStore, value)
	n.address = location
	return n
}

func (s *selector) getConstant(bits uint32) *node {
	if s.constantLeaves[bits] == nil {
		s.constants = append(s.constants, bits)
		s.constantLeaves[bits] = s.newLeaf(address{base: scalar{kind: entryPoint}, displacement: -len(s.constants) * vectorBytes})
	}
	return s.constantLeaves[bits]
}

// locatePixel returns the address of a load or a store.
func (s *selector) locatePixel(i ir.Instruction) address {
	const entryBytes = 8
	row := scalar{tableEntry, entryBytes * (i.Index + i.DY*s.imageCount), entryBytes * i.StridedY * s.imageCount}
	if i.StridedX != 0 {
		return address{row, scalar{clampedColumn, i.DX, i.StridedX}, -4 * isa.LaneCount}
	}
	return address{row, scalar{kind: currentColumn}, 4 * i.DX}
}

// loadPixels returns the value of a load. A vector of AVX-512 is a whole cache line, so one at an offset
// is cheaper to assemble from its two aligned neighbours, which other offsets share.
func (s *selector) loadPixels(i ir.Instruction) *node {
	if shift := i.DX & (s.laneCount - 1); shift != 0 && s.hasMasks() && i.StridedX == 0 {
		low, high := i, i
		low.DX, high.DX = i.DX-shift, i.DX-shift+s.laneCount
		n := s.addNode(binaryNode, valignd, s.loadPixels(high), s.loadPixels(low))
		n.shift = byte(shift)
		return n
	}
	location := s.locatePixel(i)
	leaf := s.pixelLeaves[location]
	if leaf == nil {
		leaf = s.newLeaf(location)
		s.pixelLeaves[location] = leaf
	}
	return leaf
}

// translate returns the value of an instruction in one of an iteration's vectors. That of a sum is its running total.
func (s *selector) translate(index, vector int) *node {
	const mantissaBits, maxOperandCount = 23, 4
	i := s.pass[index]
	if vector > 0 && (i.Op == ir.Param || i.Op == ir.Coefficient || i.Op == ir.Row) {
		return s.values[index][0]
	}
	i.DX += vector * s.laneCount
	getSum := func() *node {
		if vector > 0 {
			return s.values[index][vector-1]
		}
		return s.newLeaf(makeFieldAddress(sumsField, i.Index))
	}
	operands := make([]*node, len(i.Operands), maxOperandCount)
	for k, operand := range i.Operands {
		operands[k] = s.values[operand][vector]
	}
	switch i.Op {
	case ir.Const:
		return s.getConstant(math.Float32bits(i.Value))
	case ir.Param:
		return s.newLeaf(makeFieldAddress(paramsField, i.Index))
	case ir.Coefficient:
		return s.newLeaf(makeFieldAddress(coefficientsField, i.Index))
	case ir.Row:
		return s.newLeaf(makeFieldAddress(yField, 0))
	case ir.Column:
		return s.newLeaf(address{base: scalar{kind: argsField, offset: columnsField}, column: scalar{kind: currentColumn}, displacement: 4 * i.DX})
	case ir.Load:
		return s.loadPixels(i)
	case ir.Prefetch:
		if vector*s.laneCount%isa.LaneCount == 0 { // once for each cache line
			s.addNode(prefetchNode, opcode{}).address = s.locatePixel(i)
		}
		return nil
	case ir.Store:
		return s.addStore(s.locatePixel(i), operands[0])
	case ir.Sum:
		return s.addNode(commutativeNode, vaddps, operands[0], getSum())
	case ir.SumProduct:
		return s.addNode(fusedNode, vfmadd132ps, operands[0], operands[1], getSum())
	case ir.IfLess:
		condition := s.getComparison(operands[0], operands[1])
		if operands[3] == s.constantLeaves[0] {
			return s.addNode(zeroingBlendNode, opcode{}, operands[2], condition)
		}
		return s.addNode(blendNode, opcode{}, operands[3], operands[2], condition)
	case ir.Exponent:
		difference := s.addNode(binaryNode, vpsubd, operands...)
		return s.addNode(unaryNode, vcvtdq2ps, s.addNode(binaryNode, vpsravd, difference, s.getConstant(mantissaBits)))
	case ir.Ldexp:
		shifted := s.addNode(binaryNode, vpsllvd, s.addNode(unaryNode, vcvttps2dq, operands[1]), s.getConstant(mantissaBits))
		return s.addNode(commutativeNode, vpaddd, operands[0], shifted)
	case ir.Sub:
		for k, op := range [...]opcode{vfmsub132ps, vfnmadd132ps} {
			if product := operands[k]; s.pass[i.Operands[k]].Op == ir.Mul && s.useCounts[i.Operands[k]] == 1 {
				s.nodes[product.position] = nil
				return s.addNode(fusedNode, op, product.operands[0], product.operands[1], operands[1-k])
			}
		}
	}
	return s.addNode(arithmetic[i.Op].kind, arithmetic[i.Op].op, operands...)
}

// getComparison reuses a recent comparison, or adds one. With AVX-512 each of the recent ones has a
// mask register; with AVX2 they are ordinary values.
func (s *selector) getComparison(a, b *node) *node {
	const maskCount = 7 // k0 means no mask
	i := slices.IndexFunc(s.comparisons, func(n *node) bool { return n.operands[0] == a && n.operands[1] == b })
	var n *node
	if i >= 0 {
		n = s.comparisons[i]
		s.comparisons = slices.Delete(s.comparisons, i, i+1)
	} else {
		n = s.addNode(compareNode, vcmpps, a, b)
		if s.hasMasks() {
			n.mask = masking(len(s.comparisons) + 1)
		}
		if len(s.comparisons) == maskCount {
			n.mask, s.comparisons = s.comparisons[0].mask, s.comparisons[1:]
		}
	}
	s.comparisons = append(s.comparisons, n)
	return n
}

// orderNodes drops nil nodes, and moves each store up to free its register: to the instruction that
// computes its value, or to the last one that reads the row that it overwrites.
func orderNodes(nodes []*node) []*node {
	var stores []*node
	lastReads := map[scalar]int{}
	for position, n := range nodes {
		if n == nil {
			continue
		}
		if n.kind == storeNode && n.operands[0].kind != leafNode {
			n.position = max(n.operands[0].position, lastReads[n.address.base])
			stores, nodes[position] = append(stores, n), nil
		}
		for _, operand := range n.operands {
			if operand.kind == leafNode {
				lastReads[operand.address.base] = n.position
			}
		}
	}
	slices.SortStableFunc(stores, func(a, b *node) int { return a.position - b.position })
	ordered := make([]*node, 0, len(nodes))
	for position, n := range nodes {
		if n != nil {
			ordered = append(ordered, n)
		}
		for ; len(stores) > 0 && stores[0].position == position; stores = stores[1:] {
			ordered = append(ordered, stores[0])
		}
	}
	return ordered
}
