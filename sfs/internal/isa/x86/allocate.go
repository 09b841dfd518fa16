package x86

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
)

// reuseDistance is the number of instructions within which a value in memory must be read again to be
// worth a register.
const reuseDistance = 48

// typicalInstructionBytes includes the loads that precede an instruction.
const typicalInstructionBytes = 16

// allocator assigns the vector registers while it emits the instructions. When none is free, it evicts
// the value whose next use is the furthest (Belady's rule).
type allocator struct {
	addresser
	registers      []*node // the value in each, or nil
	current        *node
	temporaryCount int
}

// assembleLoop returns the code of a kernel, and the number of Args.Temporaries that it needs.
func assembleLoop(t Target, nodes []*node, vectorCount int) (code []byte, temporaryCount int) {
	a := allocator{addresser: newAddresser(t), registers: make([]*node, t.registerCount)}
	a.code = make([]byte, 0, typicalInstructionBytes*len(nodes))
	a.emitScalar(mov, rowsRegister, makeMemoryOperand(argsRegister, rowsField))
	a.emitScalar(mov, columnRegister, makeMemoryOperand(argsRegister, fromField))
	loopStart := len(a.code)
	for _, n := range nodes {
		a.emitNode(n)
	}
	a.emitScalar(lea, columnRegister, makeMemoryOperand(columnRegister, vectorCount*t.laneCount))
	a.emitScalar(cmp, columnRegister, makeMemoryOperand(argsRegister, toField))
	a.emitJumpIfLess(loopStart)
	a.emitReturn()
	return a.code, a.temporaryCount
}

func (n *node) isInRegister() bool { return n.register != ir.None }

func (n *node) isInMemory() bool { return n.address.base.kind != noScalar }

func (n *node) getLastUse() int { return n.uses[len(n.uses)-1] }

func (a *allocator) emitNode(n *node) {
	if a.current = n; n.kind == prefetchNode {
		a.emitScalar(prefetch, firstLevelCache, a.resolveAddress(n.address))
		return
	}
	for _, operand := range n.operands {
		isReusedSoon := slices.ContainsFunc(operand.uses[:min(len(operand.uses), 4)], func(use int) bool {
			return use > n.position && use < n.position+reuseDistance
		})
		if isReusedSoon && operand.mask == 0 {
			a.loadValue(operand)
		}
	}
	first, last := n.operands[0], n.operands[min(1, len(n.operands)-1)]
	switch n.kind {
	case storeNode:
		register := a.loadValue(first)
		a.emitVector(n.op, register, 0, a.resolveAddress(n.address), 0)
		a.releaseOperands()
	case unaryNode:
		a.emitOperation(n.op, 0, first, 0)
	case binaryNode, commutativeNode:
		if n.kind == commutativeNode && !first.isInRegister() {
			first, last = last, first
		}
		a.emitOperation(n.op, a.loadValue(first), last, 0)
		if n.op == valignd {
			a.code = append(a.code, n.shift)
		}
	case compareNode:
		predicate := byte(lessThan)
		if !first.isInRegister() {
			first, last, predicate = last, first, greaterThan
		}
		a.emitOperation(n.op, a.loadValue(first), last, 0)
		a.code = append(a.code, predicate)
	case zeroingBlendNode:
		if a.hasMasks() {
			a.emitOperation(vmovupsLoad, 0, first, last.mask|zeroing)
		} else {
			a.emitOperation(vandps, a.loadValue(last), first, 0)
		}
	case blendNode:
		if condition := n.operands[2]; a.hasMasks() {
			a.emitOperation(vblendmps, a.loadValue(first), last, condition.mask)
		} else {
			register := a.loadValue(condition)
			a.emitOperation(vblendvps, a.loadValue(first), last, 0)
			a.code = append(a.code, byte(register<<4))
		}
	case fusedNode:
		a.emitFused(n)
	}
}

// emitOperation emits the current instruction, whose last operand may stay in memory.
func (a *allocator) emitOperation(op opcode, source int, last *node, mask masking) {
	lastRegister, destination := last.register, int(a.current.mask)
	if a.releaseOperands(); a.current.mask == 0 {
		destination = a.acquireRegister()
		a.assignRegister(a.current, destination)
	}
	a.emitVector(op, destination, source, a.locateValue(last, lastRegister), mask)
}

// emitFused emits a fused multiply-add, which overwrites one of its operands.
func (a *allocator) emitFused(n *node) {
	const addend = 2
	overwritten := slices.IndexFunc(n.operands, func(o *node) bool { return o.isInRegister() && o.getLastUse() == n.position })
	var destination int
	if overwritten >= 0 {
		destination = n.operands[overwritten].register
	} else {
		overwritten = max(0, slices.IndexFunc(n.operands, func(o *node) bool { return !o.isInRegister() }))
		copied := n.operands[overwritten]
		destination = a.acquireRegister()
		a.assignRegister(n, destination)
		a.emitVector(vmovupsLoad, destination, 0, a.locateValue(copied, copied.register), 0)
	}
	op, first, last := n.op, n.operands[0], n.operands[1]
	if overwritten == addend {
		if op.code += form231; !first.isInRegister() {
			first, last = last, first
		}
	} else if first, last = n.operands[addend], n.operands[1-overwritten]; !first.isInRegister() {
		op.code, first, last = op.code+form213, last, first
	}
	source := a.loadValue(first)
	a.emitVector(op, destination, source, a.locateValue(last, last.register), 0)
	a.releaseOperands()
	a.assignRegister(n, destination)
}

// locateValue returns the register, or the value's address if that is ir.None.
func (a *allocator) locateValue(n *node, register int) operand {
	if register != ir.None {
		return makeRegisterOperand(register)
	}
	return a.resolveAddress(n.address)
}

// loadValue returns a register that holds the value.
func (a *allocator) loadValue(n *node) int {
	if !n.isInRegister() {
		a.assignRegister(n, a.acquireRegister())
		a.emitVector(vmovupsLoad, n.register, 0, a.resolveAddress(n.address), 0)
	}
	return n.register
}

func (a *allocator) assignRegister(n *node, register int) {
	n.register, a.registers[register] = register, n
}

// releaseOperands records the current instruction's uses, and frees the registers of values that have no more.
func (a *allocator) releaseOperands() {
	for _, n := range a.current.operands {
		if n.uses = n.uses[1:]; len(n.uses) == 0 && n.isInRegister() {
			a.registers[n.register], n.register = nil, ir.None
		}
	}
}

// acquireRegister returns a free register, after evicting a value if there is none.
func (a *allocator) acquireRegister() int {
	var victim *node
	maxDistance := -1
	for register, n := range a.registers {
		if n == nil || len(n.uses) == 0 && n != a.current {
			return register
		}
		if n == a.current {
			continue
		}
		distance := n.uses[0] - a.current.position
		if n.isInMemory() {
			distance *= 2 // its eviction needs no store
		}
		if distance > maxDistance {
			victim, maxDistance = n, distance
		}
	}
	register := victim.register
	if !victim.isInMemory() {
		victim.address = makeFieldAddress(temporariesField, a.temporaryCount)
		a.temporaryCount++
		a.emitVector(vmovupsStore, register, 0, a.resolveAddress(victim.address), 0)
	}
	victim.register = ir.None
	return register
}
