package compiler

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	. "github.com/chiaro/chiaro/sfs/expr"
)

const modulePath = "github.com/chiaro/chiaro/"

// sourceBuilder collects lines of code.
type sourceBuilder struct{ strings.Builder }

func (s *sourceBuilder) writeLine(parts ...string) {
	s.WriteString(strings.Join(parts, ""))
	s.WriteByte('\n')
}

func (s *sourceBuilder) writeLinef(format string, args ...any) {
	s.writeLine(fmt.Sprintf(format, args...))
}

// blockBuilder writes straight-line CUDA in which every shared value is computed once.
type blockBuilder struct {
	sourceBuilder
	cudaDialect
	coefficients []Expr
	useCounts    map[Expr]int
	names        map[Expr]string
}

// maxInlineLength is the length above which a value that is used once still gets a variable.
const maxInlineLength = 72

func newBlockBuilder(d cudaDialect, coefficients, roots []Expr) *blockBuilder {
	return &blockBuilder{cudaDialect: d, coefficients: coefficients, useCounts: countUses(roots), names: map[Expr]string{}}
}

func countUses(roots []Expr) map[Expr]int {
	counts := map[Expr]int{}
	for _, r := range roots {
		counts[r]++
	}
	Walk(roots, isLeaf, func(n Expr) {
		for _, a := range n.Args() {
			counts[a]++
		}
	})
	return counts
}

// isFusable reports whether n is a product that only one addition uses.
func isFusable(n Expr, useCounts map[Expr]int) bool {
	return n.Op == MulOp && !n.Uniform && useCounts[n] == 1
}

// emit returns code for n's value, after writing the lines that it needs.
func (b *blockBuilder) emit(n Expr) string {
	if name, ok := b.names[n]; ok {
		return name
	}
	switch {
	case slices.Contains(b.coefficients, n):
		return b.formatCoefficient(slices.Index(b.coefficients, n))
	case n.Op == ImageOp:
		return b.declare(n, b.formatLoad(n, Offset{}))
	case n.Op == ShiftOp:
		return b.declare(n, b.formatLoad(n.Args()[0], n.Offset))
	case isLeaf(n):
		return b.formatLeaf(n)
	}
	code := b.formatOp(b, n)
	if b.useCounts[n] == 1 && len(code) <= maxInlineLength {
		return code
	}
	return b.declare(n, code)
}

func (b *blockBuilder) declare(n Expr, code string) string {
	line, use := b.formatDeclaration("v"+strconv.Itoa(len(b.names)), code)
	b.writeLine(line)
	b.names[n] = use
	return use
}

func (b *blockBuilder) emitOperands(n Expr) (list []string) {
	for _, a := range n.Args() {
		list = append(list, b.emit(a))
	}
	return list
}

func formatFloat32(v float64) string { return strconv.FormatFloat(v, 'g', -1, 32) }

// formatSummand returns " + n" or " - n" with a suffix, and nothing for 0.
func formatSummand(n int, suffix string) string {
	switch {
	case n == 0:
		return ""
	case n < 0:
		return " - " + strconv.Itoa(-n) + suffix
	}
	return " + " + strconv.Itoa(n) + suffix
}

// expandTemplate replaces $0 to $3 with the operands.
func expandTemplate(template string, operands []string) string {
	var pairs []string
	for i, o := range operands {
		pairs = append(pairs, fmt.Sprint("$", i), o)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }
