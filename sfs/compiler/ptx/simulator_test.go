package ptx_test

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs/compiler/ptx"
)

// warp executes the emitted subset of PTX on 32 lanes in lockstep. It panics on an unknown instruction,
// a register that was never written, and an address outside its state space.
type warp struct {
	code      [][]string
	next      int
	registers map[string][32]uint64
	spaces    map[string][]byte
}

// simulateKernel runs one kernel of a module on a grid of blocks.
func simulateKernel(module, name string, blockCount int, args, global []byte) {
	_, body, _ := strings.Cut(module, ".entry "+name+"(")
	body, _, _ = strings.Cut(body[strings.Index(body, "{")+1:], "}")
	var code [][]string
	for line := range strings.Lines(strings.NewReplacer(",", " ", ";", "").Replace(body)) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0][0] != '.' {
			code = append(code, fields)
		}
	}
	for block := range blockCount {
		spaces := map[string][]byte{"param": args, "global": global, "shared": make([]byte, 1024)}
		warps := make([]warp, ptx.BlockThreads/32)
		for i := range warps {
			var thread, blockIndex, gridSize [32]uint64
			for lane := range thread {
				thread[lane], blockIndex[lane], gridSize[lane] = uint64(32*i+lane), uint64(block), uint64(blockCount)
			}
			warps[i] = warp{code: code, spaces: spaces, registers: map[string][32]uint64{"%tid.x": thread, "%ctaid.x": blockIndex, "%nctaid.x": gridSize}}
		}
		for range 2 { // up to the barrier, and after it
			for i := range warps {
				warps[i].runToBarrier()
			}
		}
	}
}

func (w *warp) readOperand(text string) (lanes [32]uint64) {
	base, offset, _ := strings.Cut(strings.Trim(text, "[]"), "+")
	value, err := strconv.ParseInt(base, 0, 64)
	switch register, ok := w.registers[base]; {
	case ok:
		lanes = register
	case strings.HasPrefix(base, "0f") || strings.HasPrefix(base, "0d"):
		value, _ = strconv.ParseInt(base[2:], 16, 64)
	case err != nil && base != "args" && base != "warp_sums":
		panic("undefined operand " + text)
	}
	displacement, _ := strconv.ParseInt(offset, 10, 64) // 0 if there is none
	for lane := range lanes {
		lanes[lane] += uint64(value + displacement)
	}
	return lanes
}

func (w *warp) runToBarrier() {
	var exited [32]bool
	for ; w.next < len(w.code); w.next++ {
		fields, predicate := w.code[w.next], w.readOperand("1")
		if fields[0][0] == '@' {
			predicate, fields = w.readOperand(fields[0][1:]), fields[1:]
		}
		parts := strings.Split(strings.Replace(fields[0], ".ftz", "", 1), ".")
		switch parts[0] {
		case "LOOP:", "REDUCE:":
			continue
		case "bar":
			w.next++
			return
		case "bra":
			for i, target := range w.code {
				if predicate[0] != 0 && target[0] == fields[1]+":" {
					w.next = i
				}
			}
			continue
		}
		var operands [4][32]uint64
		for i, text := range fields[1:min(len(fields), 5)] {
			if i > 0 || parts[0] == "st" {
				operands[i] = w.readOperand(text)
			}
		}
		var result [32]uint64
		for lane := range result {
			size := 4
			if strings.HasSuffix(fields[0], "64") {
				size = 8
			}
			switch a, b := operands[1][lane], operands[2][lane]; {
			case exited[lane] || predicate[lane] == 0:
			case parts[0] == "ret":
				exited[lane] = true
			case parts[0] == "st":
				copy(w.spaces[parts[1]][operands[0][lane]:][:size], binary.LittleEndian.AppendUint64(nil, a))
			case parts[0] == "ld":
				var bytes [8]byte
				copy(bytes[:], w.spaces[parts[1]][a:][:size])
				result[lane] = binary.LittleEndian.Uint64(bytes[:])
			case parts[0] == "shfl":
				result[lane] = operands[1][lane^int(b)]
			default:
				result[lane] = computeLane(strings.Join(parts, "."), a, b, operands[3][lane])
			}
		}
		if parts[0] != "st" && parts[0] != "ret" {
			w.registers[fields[1]] = result
		}
	}
}

func computeLane(mnemonic string, a, b, c uint64) uint64 {
	i, j := int64(int32(a)), int64(int32(b))
	x, y, z := float64(math.Float32frombits(uint32(a))), float64(math.Float32frombits(uint32(b))), float64(math.Float32frombits(uint32(c)))
	encode := func(v float64) uint64 { return uint64(math.Float32bits(float32(v))) }
	toPredicate := map[bool]uint64{true: 1}
	switch mnemonic {
	case "mov.u32", "mov.f32", "mov.f64":
		return a
	case "and.b32":
		return a & b
	case "shr.u32":
		return uint64(uint32(a) >> b)
	case "add.s32", "add.s64":
		return a + b
	case "sub.s32":
		return a - b
	case "div.u32":
		return uint64(uint32(a) / uint32(b))
	case "min.s32":
		return uint64(min(i, j))
	case "mul.lo.s32", "mul.wide.s32", "mad.lo.s32", "mad.wide.s32":
		return uint64(i*j) + c
	case "setp.ge.s32":
		return toPredicate[i >= j]
	case "setp.eq.s32":
		return toPredicate[i == j]
	case "setp.lt.f32":
		return toPredicate[x < y]
	case "selp.f32":
		return [2]uint64{b, a}[c]
	case "cvt.f64.f32":
		return math.Float64bits(x)
	case "add.f64":
		return math.Float64bits(math.Float64frombits(a) + math.Float64frombits(b))
	case "cvt.rn.f32.s32":
		return encode(float64(i))
	case "cvt.rni.f32.f32":
		return encode(math.RoundToEven(x))
	case "add.f32":
		return encode(x + y)
	case "sub.f32":
		return encode(x - y)
	case "mul.f32":
		return encode(x * y)
	case "div.full.f32":
		return encode(x / y)
	case "fma.rn.f32":
		return encode(x*y + z)
	case "neg.f32":
		return encode(-x)
	case "min.f32":
		return encode(min(x, y))
	case "max.f32":
		return encode(max(x, y))
	case "sqrt.approx.f32":
		return encode(math.Sqrt(x))
	case "rsqrt.approx.f32":
		return encode(1 / math.Sqrt(x))
	case "lg2.approx.f32":
		return encode(math.Log2(x))
	case "ex2.approx.f32":
		return encode(math.Exp2(x))
	}
	panic("unknown instruction " + mnemonic)
}
