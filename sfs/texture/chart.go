package texture

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs/export"
)

const (
	// minChartCosine bounds the angle between a face's normal and its chart's.
	minChartCosine = 0.3
	// maxChartRadius, in texels, bounds the unused area of a chart's rectangle.
	maxChartRadius = 160
	// padding is the number of texels around a chart that filtering may read.
	padding = 2
)

// chart is a connected set of faces that projects one-to-one onto a plane.
type chart struct {
	faces []int32
	// origin and axes define the chart's frame. axes[2] is the normal.
	origin r3.Vec
	axes   [3]r3.Vec
	// low and high bound the vertices in that frame, in metres.
	low, high r3.Vec

	left, top, width, height int // in the atlas, with the padding
	// heights holds the surface's coordinate along the normal by texel, NaN outside the chart, and
	// scores that of the view that coloured the texel.
	heights, scores []float32
}

func toVec(p [3]float32) r3.Vec { return r3.Vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])} }

func (c *chart) toLocal(p r3.Vec) r3.Vec {
	p = r3.Sub(p, c.origin)
	return r3.Vec{X: r3.Dot(p, c.axes[0]), Y: r3.Dot(p, c.axes[1]), Z: r3.Dot(p, c.axes[2])}
}

// toTexel returns a position in the chart's rectangle, in which texel centres are at integers. Z is
// the height in metres.
func (c *chart) toTexel(p [3]float32, texelSize float64) r3.Vec {
	local := c.toLocal(toVec(p))
	return r3.Vec{X: (local.X-c.low.X)/texelSize + padding, Y: (local.Y-c.low.Y)/texelSize + padding, Z: local.Z}
}

// segmenter grows charts over faces that share a vertex.
type segmenter struct {
	mesh      *export.Mesh
	maxRadius float64
	// The faces of vertex v are vertexFaces[offsets[v]:offsets[v+1]].
	offsets, vertexFaces []int32
	normals              []r3.Vec // by face, twice as long as its area
	isAssigned           []bool
	visitedBy            []int32 // by vertex: 1 + the seed face of the last chart that expanded it
}

func buildCharts(mesh *export.Mesh, texelSize float64) (charts []*chart) {
	s := segmenter{
		mesh: mesh, maxRadius: maxChartRadius * texelSize, offsets: make([]int32, len(mesh.Positions)+2), vertexFaces: make([]int32, 3*len(mesh.Faces)),
		normals: make([]r3.Vec, len(mesh.Faces)), isAssigned: make([]bool, len(mesh.Faces)), visitedBy: make([]int32, len(mesh.Positions)),
	}
	for i, face := range mesh.Faces {
		s.normals[i] = s.getTriangle(int32(i)).Normal()
		for _, v := range face {
			s.offsets[v+2]++
		}
	}
	for v := 1; v < len(s.offsets); v++ {
		s.offsets[v] += s.offsets[v-1]
	}
	for i, face := range mesh.Faces {
		for _, v := range face {
			s.vertexFaces[s.offsets[v+1]] = int32(i)
			s.offsets[v+1]++
		}
	}
	for seed := range int32(len(mesh.Faces)) {
		if !s.isAssigned[seed] {
			charts = append(charts, s.growChart(seed))
		}
	}
	return charts
}

func (s *segmenter) getTriangle(face int32) r3.Triangle {
	f, p := s.mesh.Faces[face], s.mesh.Positions
	return r3.Triangle{toVec(p[f[0]]), toVec(p[f[1]]), toVec(p[f[2]])}
}

func (s *segmenter) getFaces(vertex uint32) []int32 {
	return s.vertexFaces[s.offsets[vertex]:s.offsets[vertex+1]]
}

// chooseAxes returns a frame around the mean normal of the free faces at the seed, or around the
// seed's own where that differs much.
func (s *segmenter) chooseAxes(seed int32) [3]r3.Vec {
	var normal r3.Vec
	for _, v := range s.mesh.Faces[seed] {
		for _, face := range s.getFaces(v) {
			if !s.isAssigned[face] {
				normal = r3.Add(normal, s.normals[face])
			}
		}
	}
	if !(r3.Cos(normal, s.normals[seed]) > 2*minChartCosine) {
		normal = s.normals[seed]
	}
	if r3.Norm2(normal) == 0 {
		normal = r3.Vec{Z: 1}
	}
	normal = r3.Unit(normal)
	across := r3.Vec{Y: 1}
	if math.Abs(normal.Y) > 0.8 {
		across = r3.Vec{Z: 1}
	}
	right := r3.Unit(r3.Cross(normal, across))
	return [3]r3.Vec{right, r3.Cross(right, normal), normal}
}

// growChart collects faces breadth first. A surface that winds over itself, as a spiral ramp does,
// is cut by a coarse map of the heights taken so far.
func (s *segmenter) growChart(seed int32) *chart {
	c := &chart{faces: []int32{seed}, origin: s.getTriangle(seed).Centroid(), axes: s.chooseAxes(seed)}
	s.isAssigned[seed] = true
	cellSize := s.maxRadius / 40
	cellHeights := map[[2]int32]float64{}
	for next := 0; next < len(c.faces); next++ {
		for _, v := range s.mesh.Faces[c.faces[next]] {
			if s.visitedBy[v] == seed+1 {
				continue
			}
			s.visitedBy[v] = seed + 1
			p := c.toLocal(toVec(s.mesh.Positions[v]))
			c.low = r3.Vec{X: min(c.low.X, p.X), Y: min(c.low.Y, p.Y), Z: min(c.low.Z, p.Z)}
			c.high = r3.Vec{X: max(c.high.X, p.X), Y: max(c.high.Y, p.Y), Z: max(c.high.Z, p.Z)}
			if max(math.Abs(p.X), math.Abs(p.Y)) > s.maxRadius {
				continue
			}
			cell := [2]int32{int32(math.Floor(p.X / cellSize)), int32(math.Floor(p.Y / cellSize))}
			if height, ok := cellHeights[cell]; !ok {
				cellHeights[cell] = p.Z
			} else if math.Abs(height-p.Z) > cellSize*math.Sqrt2/minChartCosine {
				continue
			}
			for _, face := range s.getFaces(v) {
				if normal := s.normals[face]; !s.isAssigned[face] && r3.Dot(normal, c.axes[2]) >= minChartCosine*math.Sqrt(r3.Norm2(normal)) {
					s.isAssigned[face], c.faces = true, append(c.faces, face)
				}
			}
		}
	}
	return c
}
