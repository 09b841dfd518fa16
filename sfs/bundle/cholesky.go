package bundle

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
)

// positionsPerWorker is the size of factor that keeps one more core busy.
const positionsPerWorker = 4096

// subtreesPerWorker is the least number of subtrees for each core, which balances their load.
const subtreesPerWorker = 8

// scheduleColumns splits the factorisation into tasks, each of which depends only on earlier ones. The first
// are subtrees of the elimination tree with up to maxSubtreeSize columns, in postorder, which keeps the
// columns that they read in the cache. Every column above those is a task of its own.
func scheduleColumns(columns *kernel.Lists, maxSubtreeSize int32) (tasks [][]int32) {
	count := int32(len(columns.Starts) - 1)
	parents, sizes := slices.Repeat([]int32{-1}, int(count)), slices.Repeat([]int32{1}, int(count))
	for column := range count {
		if rows := getList(columns, column); len(rows) > 1 {
			parents[column] = rows[1]
			sizes[rows[1]] += sizes[column]
		}
	}
	// Each subtree fills a range of order from its end. ends[c] is where the next child of c goes.
	order, ends, usedCount := make([]int32, count), make([]int32, count), int32(0)
	for column := count - 1; column >= 0; column-- {
		switch parent := parents[column]; {
		case sizes[column] > maxSubtreeSize:
			continue
		case parent < 0 || sizes[parent] > maxSubtreeSize:
			tasks = append(tasks, order[usedCount:][:sizes[column]])
			usedCount += sizes[column]
			ends[column] = usedCount - 1
		default:
			ends[column] = ends[parent] - 1
			ends[parent] -= sizes[column]
		}
		order[ends[column]] = column
	}
	for column, size := range sizes {
		if size > maxSubtreeSize {
			order[usedCount] = int32(column)
			tasks, usedCount = append(tasks, order[usedCount:][:1]), usedCount+1
		}
	}
	return tasks
}

// solveReducedSystem factorises Work.Factor in place and replaces Work.Solution by the step. Workers take
// the tasks in order and wait for the columns that they depend on, which have all been taken before.
func (s *cpuStepper) solveReducedSystem() {
	clear(s.factored)
	blockCount, workerCount := len(s.factored), min(runtime.GOMAXPROCS(0), 1+len(s.Work.Factor)/positionsPerWorker)
	tasks := scheduleColumns(&s.Structure.Pattern.Columns, int32(blockCount/(subtreesPerWorker*workerCount)))
	forEachWithScratch(len(tasks), workerCount, blockCount, func(task int32, positions []int32) {
		for _, column := range tasks[task] {
			s.factorColumn(column, positions)
		}
	})
	columns, work := &s.Structure.Pattern.Columns, &s.Work
	for column := blockCount - 1; column >= 0; column-- {
		step := &work.Solution[column]
		for position := columns.Starts[column] + 1; position < columns.Starts[column+1]; position++ {
			for c := range 6 {
				step[c] -= kernel.Dot(&work.Factor[position][c], &work.Solution[columns.Items[position]])
			}
		}
		kernel.SubstituteBackward(&work.Diagonals[column], step)
	}
}

// factorColumn computes one column of the factor, left-looking, and its part of the forward substitution.
func (s *cpuStepper) factorColumn(column int32, positions []int32) {
	pattern, work := &s.Structure.Pattern, &s.Work
	begin, end := s.mapRows(column, positions)
	rightSide := work.Solution[column]
	for _, position := range getList(&pattern.Rows, column) {
		source := pattern.PositionColumns[position]
		for !s.factored[source].Load() {
			runtime.Gosched()
		}
		sourceEnd := pattern.Columns.Starts[source+1]
		panels, solved := viewAsPanels(work.Factor[position:sourceEnd]), &work.Solution[source]
		for half := range s.widths[source] / 3 {
			s.subtractProducts(work.Factor, positions, pattern.Columns.Items[position:sourceEnd], panels[half:], 2, s.widths[column])
			kernel.SubtractPanelVector(&rightSide, &panels[half], kernel.Vec3{X: solved[3*half], Y: solved[3*half+1], Z: solved[3*half+2]})
		}
	}
	diagonal := work.Factor[begin]
	kernel.FactorBlock(&diagonal)
	kernel.SubstituteForward(&diagonal, &rightSide)
	work.Diagonals[column], work.Solution[column] = diagonal, rightSide
	for position := begin + 1; position < end; position++ {
		b := &work.Factor[position]
		for r := range 6 {
			row := kernel.Vector{b[0][r], b[1][r], b[2][r], b[3][r], b[4][r], b[5][r]}
			kernel.SubstituteForward(&diagonal, &row)
			b[0][r], b[1][r], b[2][r], b[3][r], b[4][r], b[5][r] = row[0], row[1], row[2], row[3], row[4], row[5]
		}
	}
	s.factored[column].Store(true)
}

// viewAsPanels returns the left and right halves of each block.
func viewAsPanels(blocks []kernel.Block) []kernel.Panel {
	return unsafe.Slice((*kernel.Panel)(unsafe.Pointer(unsafe.SliceData(blocks))), 2*len(blocks))
}

// productFunc subtracts panels[i*stride] panels[0]ᵀ from blocks[positions[rows[i]]], for each i. It is the
// inner loop of both the Schur complement and the factorisation. The rows of panels[0] from width on are zero.
type productFunc func(blocks []kernel.Block, positions, rows []int32, panels []kernel.Panel, stride, width int)

func subtractProductsScalar(blocks []kernel.Block, positions, rows []int32, panels []kernel.Panel, stride, _ int) {
	for i, row := range rows {
		kernel.SubtractPanelProduct(&blocks[positions[row]], &panels[i*stride], &panels[0])
	}
}
