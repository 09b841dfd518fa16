package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Format returns the program without its digest as text: FirstScratch, then one line for each pass. An
// instruction is its operation, the fields that the operation uses and its operands, as integers.
func (p *Program) Format() string {
	text := strconv.AppendInt(nil, int64(p.FirstScratch), 10)
	for _, pass := range p.Passes {
		text = append(text, '\n')
		for _, i := range pass {
			text = strconv.AppendInt(text, int64(i.Op), 10)
			fields := i.Operands
			switch i.Op {
			case Const:
				fields = []int{int(int32(math.Float32bits(i.Value)))}
			case Load:
				fields = []int{i.Index, i.DX, i.DY, i.StridedX, i.StridedY}
			case Param, Coefficient, Sum, SumProduct, Store:
				fields = append([]int{i.Index}, fields...)
			}
			for _, field := range fields {
				text = strconv.AppendInt(append(text, ' '), int64(field), 10)
			}
			text = append(text, ';')
		}
	}
	return string(text)
}

// Parse is the inverse of [Program.Format], for generated code. It panics on other text.
func Parse(text string) *Program {
	parseInteger := func(field string) int {
		value, err := strconv.Atoi(field)
		if err != nil {
			panic(fmt.Errorf("parsing IR: %w", err))
		}
		return value
	}
	lines := strings.Split(text, "\n")
	p := &Program{FirstScratch: parseInteger(lines[0])}
	numbers := make([]int, 0, len(text)/2) // holds the operands of all instructions
	for _, line := range lines[1:] {
		pass := make(Pass, 0, strings.Count(line, ";"))
		for statement := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ';' }) {
			numbers = numbers[len(numbers):]
			for field := range strings.SplitSeq(statement, " ") {
				numbers = append(numbers, parseInteger(field))
			}
			i, fields := Instruction{Op: Op(numbers[0])}, numbers[1:]
			switch i.Op {
			case Const:
				i.Value = math.Float32frombits(uint32(fields[0]))
			case Load:
				i.Index, i.DX, i.DY, i.StridedX, i.StridedY = fields[0], fields[1], fields[2], fields[3], fields[4]
			case Param, Coefficient, Sum, SumProduct, Store:
				i.Index, i.Operands = fields[0], fields[1:]
			default:
				i.Operands = fields
			}
			pass = append(pass, i)
		}
		p.Passes = append(p.Passes, pass)
	}
	return p
}
