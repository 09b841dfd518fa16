package export

import (
	"math/bits"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// A speck is a set of faces, connected by their edges, that is small in all of these ways. At 640x480 it has
// fewer than 122 faces within 16 pixels; the limit on its extent keeps thin ribs.
const (
	speckFrameDivisor   = 2500 // fewer faces than the frame's pixels divided by this
	speckSurfaceDivisor = 100  // fewer faces than all faces divided by this
	speckExtentDivisor  = 40   // a smaller width and height than the frame's longer side divided by this
)

// The triangles of a square's code that have each of its edges.
const topEdge, bottomEdge, leftEdge, rightEdge = 0b1100, 0b0011, 0b1010, 0b0101

// speckFinder searches the codes of a triangulation. Each goroutine has its own.
type speckFinder struct {
	codes                      []uint8
	width, maxFaces, maxExtent int
	queue                      []square
	visited                    []bool // of the squares within maxExtent of the seed, from its row down
}

// square is an offset from the seed.
type square struct{ x, y int }

// removeSpecks clears the codes of all specks, unless they have most of the faces. faceStarts must still hold
// each row's count.
func (t *triangulation) removeSpecks(faceCount int) {
	width, height := t.depth.Width, t.depth.Height
	maxFaces, maxExtent := min(width*height/speckFrameDivisor, faceCount/speckSurfaceDivisor), max(width, height)/speckExtentDivisor
	found := make([][]int, parallel.Count(height, rowSpan))
	parallel.Spans(height, rowSpan, func(begin, end int) {
		f := speckFinder{codes: t.codes, width: width, maxFaces: maxFaces, maxExtent: maxExtent}
		for i := max(begin, 1) * width; i < end*width; i++ {
			// A component's first square has no neighbour above it or to its left.
			if t.codes[i] != 0 && !f.sharesEdge(i, i-1, leftEdge, rightEdge) && !f.sharesEdge(i, i-width, topEdge, bottomEdge) && f.searchSpeck(i) {
				for _, s := range f.queue {
					found[begin/rowSpan] = append(found[begin/rowSpan], i+s.y*width+s.x)
				}
			}
		}
	})
	squares, speckFaceCount := slices.Concat(found...), 0
	for _, i := range squares {
		speckFaceCount += bits.OnesCount8(t.codes[i])
	}
	if 2*speckFaceCount > faceCount {
		return
	}
	for _, i := range squares {
		t.faceStarts[i/width+1] -= bits.OnesCount8(t.codes[i])
		t.codes[i] = 0
	}
}

func (f *speckFinder) sharesEdge(a, b int, edgeOfA, edgeOfB uint8) bool {
	return f.codes[a]&edgeOfA != 0 && f.codes[b]&edgeOfB != 0
}

// searchSpeck reports whether seed is the first square of a speck, and leaves that in f.queue. The search
// ends as soon as the component is too large, or has an earlier square.
func (f *speckFinder) searchSpeck(seed int) bool {
	if f.visited == nil {
		f.visited = make([]bool, (2*f.maxExtent+1)*(f.maxExtent+1))
	}
	getVisited := func(s square) *bool { return &f.visited[s.y*(2*f.maxExtent+1)+s.x+f.maxExtent] }
	for _, s := range f.queue {
		*getVisited(s) = false
	}
	f.queue, *getVisited(square{}) = append(f.queue[:0], square{}), true
	faceCount, left, right := 0, 0, 0
	for next := 0; next < len(f.queue); next++ {
		s := f.queue[next]
		i := seed + s.y*f.width + s.x
		faceCount, left, right = faceCount+bits.OnesCount8(f.codes[i]), min(left, s.x), max(right, s.x)
		if faceCount >= f.maxFaces || max(right-left, s.y)+1 >= f.maxExtent {
			return false
		}
		for _, side := range [...]struct {
			x, y           int
			edge, opposite uint8
		}{{0, -1, topEdge, bottomEdge}, {-1, 0, leftEdge, rightEdge}, {1, 0, rightEdge, leftEdge}, {0, 1, bottomEdge, topEdge}} {
			other, neighbor := i+side.y*f.width+side.x, square{s.x + side.x, s.y + side.y}
			if !f.sharesEdge(i, other, side.edge, side.opposite) {
				continue
			}
			if other < seed {
				return false
			}
			if visited := getVisited(neighbor); !*visited {
				f.queue, *visited = append(f.queue, neighbor), true
			}
		}
	}
	return true
}
