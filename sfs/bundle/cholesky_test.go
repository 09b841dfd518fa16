package bundle

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
)

func TestProductFuncsMatchDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	panels := make([]kernel.Panel, 3)
	for i := range 3 * 18 {
		panels[i/18][i/6%3][i%6] = random.NormFloat64()
	}
	for variant, subtractProducts := range listProductFuncs() {
		blocks := make([]kernel.Block, 5) // 0, 2 and 4 must stay zero
		subtractProducts(blocks, []int32{3, 1}, []int32{1, 0}, panels, 2, 6)
		for i := range 5 * 36 {
			block, c, r, expected := i/36, i/6%6, i%6, 0.0
			for k := range 3 * (block % 2) {
				expected -= panels[block-1][k][r] * panels[0][k][c]
			}
			if math.Abs(blocks[block][c][r]-expected) > 1e-14 {
				t.Fatalf("variant %d, block %d, column %d, row %d: %g, expected %g", variant, block, c, r, blocks[block][c][r], expected)
			}
		}
	}
}

func connect(neighbors [][]int32, a, b int) {
	if a != b && !slices.Contains(neighbors[a], int32(b)) {
		neighbors[a], neighbors[b] = append(neighbors[a], int32(b)), append(neighbors[b], int32(a))
	}
}

func drawGraph(t *rapid.T) (neighbors [][]int32) {
	n := rapid.IntRange(1, 40).Draw(t, "n")
	neighbors = make([][]int32, n)
	for _, pair := range rapid.SliceOfN(rapid.IntRange(0, n*n-1), 0, 4*n).Draw(t, "edges") {
		connect(neighbors, pair/n, pair%n)
	}
	return neighbors
}

func TestScheduleHasEachColumnOnceAfterItsDependencies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		neighbors := drawGraph(t)
		pattern, _, _ := factorSymbolically(neighbors, math.MaxInt32)
		order := slices.Concat(scheduleColumns(&pattern.Columns, rapid.Int32Range(0, 41).Draw(t, "maxSubtreeSize"))...)
		if len(order) != len(neighbors) {
			t.Fatalf("the schedule %v does not have %d columns", order, len(neighbors))
		}
		for i, column := range order {
			for _, row := range getList(&pattern.Columns, column) {
				if slices.Contains(order[:i], row) {
					t.Fatalf("column %d precedes column %d in %v", row, column, order)
				}
			}
		}
	})
}

func TestPatternMatchesDenseElimination(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		neighbors := drawGraph(t)
		n := len(neighbors)
		pattern, columns, _ := factorSymbolically(neighbors, math.MaxInt32)
		filled := make([]bool, n*n)
		for vertex, list := range neighbors {
			for _, other := range append(list, int32(vertex)) {
				filled[int(columns[vertex])*n+int(columns[other])] = true
			}
		}
		for column := range n {
			var expected []int32
			for row := column; row < n; row++ {
				if filled[column*n+row] {
					expected = append(expected, int32(row))
					for _, other := range expected {
						filled[int(other)*n+row] = true
					}
				}
			}
			if rows := getList(&pattern.Columns, int32(column)); !slices.Equal(rows, expected) {
				t.Fatalf("column %d has rows %v, expected %v", column, rows, expected)
			}
		}
	})
}

func TestOrderingAvoidsFillInShuffledBandWithHub(t *testing.T) {
	const n, bandwidth = 2000, 4
	labels, neighbors := rand.New(rand.NewPCG(1, 2)).Perm(n), make([][]int32, n)
	for i := 1; i < n; i++ {
		connect(neighbors, labels[i], labels[0])
		for j := max(1, i-bandwidth); j < i; j++ {
			connect(neighbors, labels[i], labels[j])
		}
	}
	if pattern, _, _ := factorSymbolically(neighbors, math.MaxInt32); len(pattern.Columns.Items) > n*(bandwidth+2) {
		t.Errorf("the factor has %d blocks, and the matrix fewer than %d", len(pattern.Columns.Items), n*(bandwidth+2))
	}
}
