package bundle

import (
	"math"
	"slices"
)

// degreeQueue holds vertices in one doubly linked list for each degree.
type degreeQueue struct {
	heads, next, previous, degrees []int32
	lowest                         int32 // no list before it has a vertex
}

func (q *degreeQueue) insert(vertex, degree int32) {
	q.degrees[vertex], q.previous[vertex], q.next[vertex] = degree, -1, q.heads[degree]
	if head := q.heads[degree]; head >= 0 {
		q.previous[head] = vertex
	}
	q.heads[degree], q.lowest = vertex, min(q.lowest, degree)
}

func (q *degreeQueue) remove(vertex int32) {
	previous, next := q.previous[vertex], q.next[vertex]
	if next >= 0 {
		q.previous[next] = previous
	}
	if previous >= 0 {
		q.next[previous] = next
	} else {
		q.heads[q.degrees[vertex]] = next
	}
}

func (q *degreeQueue) popMinimum() int32 {
	for q.heads[q.lowest] < 0 {
		q.lowest++
	}
	vertex := q.heads[q.lowest]
	q.remove(vertex)
	return vertex
}

// quotientGraph is a graph under elimination, in which each eliminated vertex that has not been absorbed
// is an element: the clique of its remaining neighbours.
type quotientGraph struct {
	queue     degreeQueue
	neighbors [][]int32 // of each vertex: the vertices that no element covers
	elements  [][]int32 // of each vertex
	members   [][]int32 // of each element; nil once it is absorbed
	// marks[v] is the last pivot in whose clique v was. outside[e] counts the members of e that are not
	// in the clique of the pivot outsideMarks[e].
	marks, outside, outsideMarks []int32
}

// orderByMinimumDegree returns the vertices of a graph in an elimination order with little fill, by the
// approximate degrees of Amestoy, Davis and Duff. It gives up once the factor exceeds maxPositions blocks.
func orderByMinimumDegree(neighbors [][]int32, maxPositions int64) (order []int32, fits bool) {
	n := len(neighbors)
	newMarks := func() []int32 { return slices.Repeat([]int32{-1}, n) }
	g := quotientGraph{
		queue:     degreeQueue{heads: newMarks(), next: newMarks(), previous: newMarks(), degrees: newMarks()},
		neighbors: make([][]int32, n), elements: make([][]int32, n), members: make([][]int32, n),
		marks: newMarks(), outside: newMarks(), outsideMarks: newMarks(),
	}
	// A vertex that is adjacent to much of the graph, such as a shared camera, would be in every clique and
	// make the time quadratic. It goes last.
	denseDegree := int(10 * math.Sqrt(float64(n)))
	isDense := func(vertex int32) bool { return len(neighbors[vertex]) > denseDegree }
	var dense []int32
	for vertex := range int32(n) {
		if isDense(vertex) {
			dense = append(dense, vertex)
			continue
		}
		g.neighbors[vertex] = slices.DeleteFunc(slices.Clone(neighbors[vertex]), isDense)
		g.queue.insert(vertex, int32(len(g.neighbors[vertex])))
	}
	positionCount := int64(0)
	for remaining := n - len(dense); remaining > 0; remaining-- {
		pivot := g.queue.popMinimum()
		order = append(order, pivot)
		if positionCount += 1 + int64(g.eliminate(pivot, int32(remaining-1))); positionCount > maxPositions {
			return nil, false
		}
	}
	return append(order, dense...), true
}

// eliminate turns the pivot into an element, updates the degrees of its members and returns their number.
func (g *quotientGraph) eliminate(pivot, remaining int32) int {
	g.marks[pivot] = pivot
	clique := appendUnmarked(make([]int32, 0, g.queue.degrees[pivot]), g.neighbors[pivot], g.marks, pivot)
	for _, element := range g.elements[pivot] {
		clique = appendUnmarked(clique, g.members[element], g.marks, pivot)
		g.members[element] = nil
	}
	g.members[pivot], g.neighbors[pivot], g.elements[pivot] = clique, nil, nil
	for _, vertex := range clique {
		for _, element := range g.elements[vertex] {
			if g.outsideMarks[element] != pivot {
				g.outsideMarks[element], g.outside[element] = pivot, int32(len(g.members[element]))
			}
			g.outside[element]--
		}
	}
	for _, vertex := range clique {
		degree := int32(len(clique) - 1)
		elements := g.elements[vertex][:0]
		for _, element := range g.elements[vertex] {
			if g.outside[element] > 0 {
				degree += g.outside[element]
				elements = append(elements, element)
			} else {
				g.members[element] = nil // the new element covers it
			}
		}
		g.elements[vertex] = append(elements, pivot)
		g.neighbors[vertex] = slices.DeleteFunc(g.neighbors[vertex], func(other int32) bool { return g.marks[other] == pivot })
		g.queue.remove(vertex)
		g.queue.insert(vertex, min(degree+int32(len(g.neighbors[vertex])), remaining-1))
	}
	return len(clique)
}

// appendUnmarked appends the vertices that do not have the mark, and gives it to them.
func appendUnmarked(list, vertices, marks []int32, mark int32) []int32 {
	for _, vertex := range vertices {
		if marks[vertex] != mark {
			marks[vertex] = mark
			list = append(list, vertex)
		}
	}
	return list
}
