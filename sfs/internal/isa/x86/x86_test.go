package x86_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/internal/isa"
	"github.com/chiaro/chiaro/sfs/internal/isa/x86"
)

// The test's images. Passes read the first inputCount at offsets, and overwrite the others.
const (
	imageCount, inputCount, sumCount = 16, 12, 3
	width, halo, rowRadius, stride   = 96, 32, 8, 3
	maxInput                         = 4
)

// memory is everything that a kernel can reach.
type memory struct {
	rows [(2*rowRadius + 1) * imageCount][halo + width + halo]float32
	sums [sumCount]float32
}

func newRandomMemory(random *rand.Rand) *memory {
	m := new(memory)
	for i := range m.rows {
		for x := range width {
			m.rows[i][halo+x] = float32(random.IntN(2*maxInput+1) - maxInput)
		}
	}
	return m
}

// runPass returns a copy of the memory after a pass over the columns from on.
func runPass(t *testing.T, compile isa.Compiler, pass ir.Pass, widthMultiple, from int, m memory) *memory {
	kernel, err := compile(pass.Expand(), imageCount, widthMultiple)
	if err != nil {
		t.Fatal(err)
	}
	var table []unsafe.Pointer
	for i := range m.rows {
		table = append(table, unsafe.Pointer(&m.rows[i][halo]))
	}
	uniforms, columns := make([]isa.Lanes, maxInput), make([]float32, width)
	for i := range uniforms {
		uniforms[i].Fill(float32(i + 1))
	}
	for x := range columns {
		columns[x] = float32(x % maxInput)
	}
	args := isa.Args{
		Rows: &table[rowRadius*imageCount], From: from, To: width, Params: uniforms, Coefficients: uniforms[1:], Y: &uniforms[2],
		Sums: make([]isa.Lanes, sumCount), Columns: unsafe.Pointer(&columns[0]), Stride: stride, ColumnLimit: width + isa.LaneCount,
	}
	kernel(&args)
	for k := range m.sums {
		m.sums[k] = args.Sums[k].Total()
	}
	return &m
}

// makeRandomPass returns a pass whose values are integers so small that no operation rounds. Its
// operands lie far apart, so that registers are spilled and comparisons outlive their masks.
func makeRandomPass(random *rand.Rand, length int) (pass ir.Pass) {
	var bounds []float64
	add := func(instruction ir.Instruction, bound float64) {
		pass, bounds = append(pass, instruction), append(bounds, bound)
	}
	pickOffset := func(radius int) int { return random.IntN(2*radius+1) - radius }
	pickOperand := func(maxBound float64) int {
		for {
			distance := []int{2, 8, len(pass)}[random.IntN(3)]
			if i := max(0, len(pass)-1-random.IntN(distance)); bounds[i] <= maxBound {
				return i
			}
		}
	}
	add(ir.Instruction{Op: ir.Const}, 0)
	var comparisons [][]int
	for len(pass) < length {
		op := []ir.Op{
			ir.Load, ir.Load, ir.Load, ir.Const, ir.Param, ir.Coefficient, ir.Column, ir.Row,
			ir.Add, ir.Sub, ir.Sub, ir.Mul, ir.Mul, ir.MulAdd, ir.MulAdd, ir.Min, ir.Max, ir.IfLess, ir.IfLess, ir.Neg,
		}[random.IntN(20)]
		i := ir.Instruction{Op: op, Index: random.IntN(maxInput - 1), Value: float32(pickOffset(maxInput))}
		bound := float64(maxInput)
		switch op {
		case ir.Load:
			if i.Index = random.IntN(imageCount); i.Index < inputCount {
				i.DX, i.DY = pickOffset(isa.LaneCount), pickOffset(2)
			}
			if i.Index < inputCount && random.IntN(4) == 0 {
				i.StridedX, i.StridedY = pickOffset(width/stride), pickOffset(2)
			}
		case ir.Add, ir.Sub, ir.Min, ir.Max:
			i.Operands = []int{pickOperand(1e4), pickOperand(1e4)}
			bound = bounds[i.Operands[0]] + bounds[i.Operands[1]]
		case ir.Mul:
			i.Operands = []int{pickOperand(100), pickOperand(100)}
			bound = bounds[i.Operands[0]] * bounds[i.Operands[1]]
		case ir.MulAdd:
			i.Operands = []int{pickOperand(100), pickOperand(100), pickOperand(1e4)}
			bound = bounds[i.Operands[0]]*bounds[i.Operands[1]] + bounds[i.Operands[2]]
		case ir.Neg:
			i.Operands = []int{pickOperand(1e4)}
			bound = bounds[i.Operands[0]]
		case ir.IfLess:
			comparisons = append(comparisons, []int{pickOperand(1e5), pickOperand(1e5)})
			i.Operands = slices.Concat(comparisons[max(0, len(comparisons)-1-random.IntN(10))], []int{pickOperand(1e4), random.IntN(2) * pickOperand(1e4)})
			bound = max(bounds[i.Operands[2]], bounds[i.Operands[3]])
		}
		add(i, bound)
	}
	results := ir.Pass{{Op: ir.Sum, Operands: []int{pickOperand(1e4)}}}
	for k := 1; k < sumCount; k++ {
		results.AppendInstruction(ir.Instruction{Op: ir.SumProduct, Index: k, Operands: []int{pickOperand(100), pickOperand(100)}})
	}
	// Half of the values go into the outputs, which leaves some products with a single use.
	var totals [imageCount - inputCount]int
	for i := range length {
		if k := random.IntN(2 * len(totals)); k < len(totals) {
			totals[k] = pass.Append(ir.Add, totals[k], i)
		}
	}
	for k, total := range totals {
		results.AppendInstruction(ir.Instruction{Op: ir.Store, Index: inputCount + k, Operands: []int{total}})
	}
	return append(pass, results...)
}

func TestRandomPassesMatchTheInterpreter(t *testing.T) {
	if runtime.GOOS == "linux" && cpu.X86.HasAVX2 && cpu.X86.HasFMA && !slices.Contains(x86.ListTargets(), x86.AVX2) {
		t.Fatal("the processor has AVX2, but ListTargets omits it")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		pass, initial := makeRandomPass(random, 2+trial), newRandomMemory(random)
		widthMultiple := isa.LaneCount << (trial % 2)
		expected := runPass(t, isa.Interpret, pass, widthMultiple, widthMultiple, *initial)
		for _, target := range x86.ListTargets() {
			if actual := runPass(t, target.Compile, pass, widthMultiple, widthMultiple, *initial); *actual != *expected {
				t.Fatalf("%s differs from the interpreter in trial %d; the sums are %v, expected %v", target.Name, trial, actual.sums, expected.sums)
			}
		}
	}
}

func TestFunctionsAreAccurateToFloat32(t *testing.T) {
	compilers := map[string]isa.Compiler{"interpreter": isa.Interpret}
	for _, target := range x86.ListTargets() {
		compilers[target.Name] = target.Compile
	}
	for _, c := range []struct {
		op        ir.Op
		function  func(float64) float64
		argument  func(fraction float64) float64
		tolerance float64 // relative
	}{
		{ir.Log, math.Log, func(f float64) float64 { return math.Pow(10, 60*f-30) }, 3e-7},
		{ir.Log, math.Log, func(f float64) float64 { return 0.5 + f }, 3e-7},
		{ir.Exp, math.Exp, func(f float64) float64 { return 150*f - 75 }, 5e-6},
		{ir.Exp, math.Exp, func(f float64) float64 { return 2*f - 1 }, 3e-7},
		{ir.Rsqrt, func(v float64) float64 { return 1 / math.Sqrt(v) }, func(f float64) float64 { return math.Pow(10, 60*f-30) }, 3e-7},
		{ir.Round, math.RoundToEven, func(f float64) float64 { return width * (f - 0.5) / 4 }, 0},
	} {
		var initial memory
		inputs := initial.rows[rowRadius*imageCount][halo:][:width]
		for x := range inputs {
			inputs[x] = float32(c.argument(float64(x) / width))
		}
		pass := ir.Pass{{Op: ir.Load}, {Op: c.op, Operands: []int{0}}, {Op: ir.Store, Operands: []int{1}}}
		for name, compile := range compilers {
			for x, actual := range runPass(t, compile, pass, isa.LaneCount, 0, initial).rows[rowRadius*imageCount][halo:][:width] {
				if expected := c.function(float64(inputs[x])); !(math.Abs(float64(actual)-expected) <= c.tolerance*math.Abs(expected)) {
					t.Errorf("%s: operation %d gives %g at %g, expected %g", name, c.op, actual, inputs[x], expected)
				}
			}
		}
	}
}
