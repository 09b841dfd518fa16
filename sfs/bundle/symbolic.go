package bundle

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
)

// factorSymbolically returns the pattern of the Cholesky factor for a symmetric matrix, and the column that
// each vertex of its graph gets. It gives up once the factor exceeds maxPositions blocks.
func factorSymbolically(neighbors [][]int32, maxPositions int64) (pattern kernel.Pattern, columns []int32, fits bool) {
	order, fits := orderByMinimumDegree(neighbors, maxPositions)
	if !fits {
		return pattern, nil, false
	}
	// Any order that has children before parents gives the same fill.
	parents, heights := buildEliminationTree(neighbors, order), make([]int32, len(order))
	for _, vertex := range order {
		if parent := parents[vertex]; parent >= 0 {
			heights[parent] = max(heights[parent], heights[vertex]+1)
		}
	}
	order = groupByKey(heights, len(order)).Items
	columns = make([]int32, len(order))
	for column, vertex := range order {
		columns[vertex] = int32(column)
	}

	// The blocks of a row are the tree paths from its entries up to the diagonal.
	var entryColumns, entryRows []int32
	marks := slices.Repeat([]int32{-1}, len(order))
	for i, vertex := range order {
		row := int32(i)
		marks[vertex] = row
		entryColumns, entryRows = append(entryColumns, row), append(entryRows, row)
		for _, other := range neighbors[vertex] {
			for ; columns[other] < row && marks[other] != row; other = parents[other] {
				marks[other] = row
				entryColumns, entryRows = append(entryColumns, columns[other]), append(entryRows, row)
			}
		}
		if int64(len(entryRows)) > maxPositions {
			return pattern, nil, false
		}
	}
	pattern.Columns, pattern.PositionColumns = groupByKey(entryColumns, len(order)), make([]int32, len(entryRows))
	offDiagonalRows := make([]int32, len(entryRows))
	for position, entry := range pattern.Columns.Items {
		row, column := entryRows[entry], entryColumns[entry]
		pattern.Columns.Items[position], pattern.PositionColumns[position], offDiagonalRows[position] = row, column, row
		if row == column {
			offDiagonalRows[position] = -1
		}
	}
	pattern.Rows = groupByKey(offDiagonalRows, len(order))
	return pattern, columns, true
}

// buildEliminationTree returns each vertex's parent, or -1 for a root, by Liu's algorithm.
func buildEliminationTree(neighbors [][]int32, order []int32) []int32 {
	const unvisited = -2
	parents, ancestors := slices.Repeat([]int32{-1}, len(order)), slices.Repeat([]int32{unvisited}, len(order))
	for _, vertex := range order {
		for _, other := range neighbors[vertex] {
			for other >= 0 && ancestors[other] != unvisited && ancestors[other] != vertex {
				next := ancestors[other]
				if ancestors[other] = vertex; next < 0 {
					parents[other] = vertex
				}
				other = next
			}
		}
		ancestors[vertex] = -1
	}
	return parents
}
