package x86

import "encoding/binary"

// opcode identifies a vector instruction by the fields of its VEX or EVEX encoding.
type opcode struct{ prefix, table, code byte }

// The instructions, with the mnemonics of Intel's manual.
var (
	vmovupsLoad  = opcode{0, 1, 0x10}
	vmovupsStore = opcode{0, 1, 0x11}
	vsqrtps      = opcode{0, 1, 0x51}
	vandps       = opcode{0, 1, 0x54}
	vaddps       = opcode{0, 1, 0x58}
	vmulps       = opcode{0, 1, 0x59}
	vcvtdq2ps    = opcode{0, 1, 0x5b}
	vcvttps2dq   = opcode{2, 1, 0x5b}
	vsubps       = opcode{0, 1, 0x5c}
	vminps       = opcode{0, 1, 0x5d}
	vdivps       = opcode{0, 1, 0x5e}
	vmaxps       = opcode{0, 1, 0x5f}
	vcmpps       = opcode{0, 1, 0xc2}
	vpsubd       = opcode{1, 1, 0xfa}
	vpaddd       = opcode{1, 1, 0xfe}
	vpsravd      = opcode{1, 2, 0x46}
	vpsllvd      = opcode{1, 2, 0x47}
	vblendmps    = opcode{1, 2, 0x65}
	valignd      = opcode{1, 3, 0x03}
	vblendvps    = opcode{1, 3, 0x4a}
	vfmadd132ps  = opcode{1, 2, 0x98}
	vfmsub132ps  = opcode{1, 2, 0x9a}
	vfnmadd132ps = opcode{1, 2, 0x9c}
)

const (
	// The forms 213 and 231 of a fused multiply-add follow its form 132 at these distances.
	form213, form231 = 0x10, 0x20
	// The predicates of vcmpps.
	lessThan, greaterThan = 0x11, 0x1e
	firstLevelCache       = 1 // as the destination of prefetch
	returnOpcode          = 0xc3
)

// The general-purpose registers that have a fixed use. callCode sets the first two.
const (
	entryRegister  = 0 // AX
	argsRegister   = 7 // DI
	columnRegister = 1 // CX
	rowsRegister   = 6 // SI
	noIndex        = 4 // SP cannot be an index
)

// operand is a register, or the memory at base + index<<shift + displacement.
type operand struct {
	isMemory                         bool
	base, index, shift, displacement int
}

func makeRegisterOperand(register int) operand { return operand{base: register} }

func makeMemoryOperand(base, displacement int) operand {
	return operand{isMemory: true, base: base, index: noIndex, displacement: displacement}
}

// masking holds the bits of an EVEX prefix that select a mask register, and zeroing.
type masking byte

const zeroing masking = 0x80

// assembler encodes instructions.
type assembler struct {
	Target
	code []byte
}

// getInvertedBit returns the complement of a register number's bit, moved to a position.
func getInvertedBit(register, bit, position int) byte { return byte(^register>>bit&1) << position }

// emitVector encodes an instruction on whole vectors. One without a first source takes 0 for it.
func (a *assembler) emitVector(op opcode, destination, source int, last operand, mask masking) {
	extensions := getInvertedBit(destination, 3, 7) | getInvertedBit(last.base, 3, 5) | op.table
	if last.isMemory {
		extensions |= getInvertedBit(last.index, 3, 6)
	} else {
		extensions |= getInvertedBit(last.base, 4, 6)
	}
	sourceBits, displacementUnit := byte(^source&15)<<3|4|op.prefix, 1
	if a.hasMasks() {
		a.code = append(a.code, 0x62, extensions|getInvertedBit(destination, 4, 4), sourceBits, 0x40|getInvertedBit(source, 4, 3)|byte(mask), op.code)
		displacementUnit = vectorBytes
	} else {
		a.code = append(a.code, 0xc4, extensions, sourceBits, op.code)
	}
	a.emitOperands(destination, last, displacementUnit)
}

// The 64-bit scalar instructions, whose destination is a register.
var (
	cmp      = []byte{0x3b}
	prefetch = []byte{0x0f, 0x18}
	cmova    = []byte{0x0f, 0x47}
	imul     = []byte{0x69} // an immediate follows
	lea      = []byte{0x8d}
	mov      = []byte{0x8b}
)

func (a *assembler) emitScalar(op []byte, destination int, source operand) {
	a.code = append(append(a.code, byte(0x48|destination>>3<<2|source.index>>3<<1|source.base>>3)), op...)
	a.emitOperands(destination, source, 1)
}

// emitOperands encodes the ModR/M byte and what follows it.
func (a *assembler) emitOperands(register int, last operand, displacementUnit int) {
	if !last.isMemory {
		a.code = append(a.code, byte(0xc0|register&7<<3|last.base&7))
		return
	}
	modRM, sib := byte(register&7<<3|4), byte(last.shift<<6|last.index&7<<3|last.base&7)
	if short := int8(last.displacement / displacementUnit); int(short)*displacementUnit == last.displacement {
		a.code = append(a.code, 0x40|modRM, sib, byte(short))
		return
	}
	a.code = append(a.code, 0x80|modRM, sib)
	a.emitImmediate(last.displacement)
}

func (a *assembler) emitImmediate(value int) {
	a.code = binary.LittleEndian.AppendUint32(a.code, uint32(value))
}

// emitJumpIfLess jumps to an earlier offset in the code.
func (a *assembler) emitJumpIfLess(target int) {
	a.code = append(a.code, 0x0f, 0x8c)
	a.emitImmediate(target - len(a.code) - 4)
}

// emitReturn includes vzeroupper, without which the scalar code that follows would be slow.
func (a *assembler) emitReturn() { a.code = append(a.code, 0xc5, 0xf8, 0x77, returnOpcode) }
