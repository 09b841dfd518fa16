package x86

import (
	"slices"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/internal/isa"
)

// The offsets of the fields of isa.Args. That of a slice is the offset of its pointer.
const (
	rowsField         = int(unsafe.Offsetof(isa.Args{}.Rows))
	fromField         = int(unsafe.Offsetof(isa.Args{}.From))
	toField           = int(unsafe.Offsetof(isa.Args{}.To))
	paramsField       = int(unsafe.Offsetof(isa.Args{}.Params))
	coefficientsField = int(unsafe.Offsetof(isa.Args{}.Coefficients))
	sumsField         = int(unsafe.Offsetof(isa.Args{}.Sums))
	yField            = int(unsafe.Offsetof(isa.Args{}.Y))
	columnsField      = int(unsafe.Offsetof(isa.Args{}.Columns))
	strideField       = int(unsafe.Offsetof(isa.Args{}.Stride))
	columnLimitField  = int(unsafe.Offsetof(isa.Args{}.ColumnLimit))
	temporariesField  = int(unsafe.Offsetof(isa.Args{}.Temporaries))
)

type scalarKind int // as wide as the other fields, so that a scalar is hashed in one step

const (
	noScalar      scalarKind = iota
	entryPoint               // the address that follows the constants
	argsField                // the pointer at offset in isa.Args
	tableEntry               // the row address at offset + strided*Stride bytes from Args.Rows
	currentColumn            // the loop's variable
	clampedColumn            // isa.LaneCount + Args.ClampColumn(x + offset + strided*Stride)
)

// scalar is a value in a general-purpose register.
type scalar struct {
	kind            scalarKind
	offset, strided int
}

// address is base + 4*column + displacement.
type address struct {
	base, column scalar
	displacement int
}

func makeFieldAddress(field, vectorIndex int) address {
	return address{base: scalar{kind: argsField, offset: field}, displacement: vectorIndex * vectorBytes}
}

// scalarRegister is a general-purpose register with its contents.
type scalarRegister struct {
	number int
	value  scalar
}

// addresser computes addresses. It keeps the most recently used scalars in the general-purpose registers.
type addresser struct {
	assembler
	scalars []scalarRegister // the least recently used first
}

func newAddresser(t Target) addresser {
	a := addresser{assembler: assembler{Target: t}}
	for _, number := range []int{2, 3, 8, 9, 10, 11, 12, 13, 15} { // the runtime relies on SP, BP and R14
		a.scalars = append(a.scalars, scalarRegister{number: number})
	}
	return a
}

// resolveAddress emits the instructions that an address needs, and returns its operand.
func (a *addresser) resolveAddress(location address) operand {
	result := makeMemoryOperand(a.loadScalar(location.base), location.displacement)
	if location.column.kind != noScalar {
		result.index, result.shift = a.loadScalar(location.column), 2
	}
	return result
}

// loadScalar returns a register that holds the value.
func (a *addresser) loadScalar(value scalar) int {
	switch value.kind {
	case entryPoint:
		return entryRegister
	case currentColumn:
		return columnRegister
	}
	i := max(0, slices.IndexFunc(a.scalars, func(r scalarRegister) bool { return r.value == value }))
	register := a.scalars[i]
	if register.value != value {
		a.computeScalar(register.number, value)
	}
	a.scalars = append(slices.Delete(a.scalars, i, i+1), scalarRegister{register.number, value})
	return register.number
}

func (a *addresser) computeScalar(register int, value scalar) {
	source := makeMemoryOperand(rowsRegister, value.offset)
	if value.strided != 0 {
		a.emitScalar(imul, register, makeMemoryOperand(argsRegister, strideField))
		a.emitImmediate(value.strided)
		source.index = register
	}
	switch value.kind {
	case argsField:
		a.emitScalar(mov, register, makeMemoryOperand(argsRegister, value.offset))
	case tableEntry:
		a.emitScalar(mov, register, source)
	case clampedColumn:
		source.base, source.displacement = columnRegister, value.offset+isa.LaneCount
		a.emitScalar(lea, register, source)
		a.emitScalar(cmp, register, makeMemoryOperand(argsRegister, columnLimitField))
		a.emitScalar(cmova, register, makeMemoryOperand(argsRegister, columnLimitField))
	}
}
