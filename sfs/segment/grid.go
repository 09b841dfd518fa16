package segment

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
)

// noCell is the index of a pixel that is in no cell.
const noCell = -1

// voxelGrid bins points in cubic cells, whose number does not grow with the resolution.
type voxelGrid struct {
	pointCloud
	cellSize    float64
	cells       []cell
	index       map[int64]int32
	cellIndices []int32 // by pixel
	pointCount  float64
}

type cell struct {
	key        int64
	centre     r3.Vec // the mean of its points
	pointCount float64
	// neighbours lists the occupied cells around it, once they have been looked up.
	neighbours []int32
}

// A key packs a cell's three coordinates into keyBits each. Points beyond, which are thousands of
// times farther away than the click, belong to no cell.
const keyBits = 21

func newVoxelGrid(f pointCloud, cellSize float64) *voxelGrid {
	g := &voxelGrid{pointCloud: f, cellSize: cellSize, index: map[int64]int32{}, cellIndices: make([]int32, len(f.depth.Plane(0)))}
	last := int32(noCell)
	for i, z := range f.depth.Plane(0) {
		g.cellIndices[i] = noCell
		p := f.point(i%f.depth.Width, i/f.depth.Width)
		q := r3.Scale(1/cellSize, p)
		if !sfs.IsDepth(z) || math.Abs(q.X)+math.Abs(q.Y)+q.Z > 1<<(keyBits-2) {
			continue
		}
		key := int64(math.Floor(q.X))<<(2*keyBits) + int64(math.Floor(q.Y))<<keyBits + int64(q.Z)
		if last == noCell || g.cells[last].key != key {
			var known bool
			if last, known = g.index[key]; !known {
				last, g.cells = int32(len(g.cells)), append(g.cells, cell{key: key})
				g.index[key] = last
			}
		}
		c := &g.cells[last]
		g.cellIndices[i], c.centre, c.pointCount = last, r3.Add(c.centre, p), c.pointCount+1
	}
	for i := range g.cells {
		c := &g.cells[i]
		c.centre, g.pointCount = r3.Scale(1/c.pointCount, c.centre), g.pointCount+c.pointCount
	}
	return g
}

// visitNeighbours visits the cells that touch c and whose points are near its own, c among them.
func (g *voxelGrid) visitNeighbours(c int32, visit func(int32)) {
	current := &g.cells[c]
	if current.neighbours == nil {
		current.neighbours = make([]int32, 0, 12)
		for i := range int64(27) {
			n, ok := g.index[current.key+(i/9-1)<<(2*keyBits)+(i/3%3-1)<<keyBits+i%3-1]
			if ok && r3.Norm2(r3.Sub(g.cells[n].centre, current.centre)) < 3*g.cellSize*g.cellSize {
				current.neighbours = append(current.neighbours, n)
			}
		}
	}
	for _, n := range current.neighbours {
		visit(n)
	}
}

// floodFill returns the cells that can be reached from start through those whose centres are accepted.
func (g *voxelGrid) floodFill(start int32, accepts func(r3.Vec) bool) []int32 {
	visited, found := make([]bool, len(g.cells)), []int32{start}
	visited[start] = true
	for i := 0; i < len(found); i++ {
		g.visitNeighbours(found[i], func(n int32) {
			if !visited[n] && accepts(g.cells[n].centre) {
				found = append(found, n)
			}
			visited[n] = true
		})
	}
	return found
}

// countPoints returns the number of points in the cells.
func (g *voxelGrid) countPoints(cells []int32) (pointCount float64) {
	for _, c := range cells {
		pointCount += g.cells[c].pointCount
	}
	return pointCount
}
