package segment

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// plane is a flat surface as a sensor sees it: a slab whose normal points to the sensor's side.
type plane struct {
	normal, point r3.Vec
	thickness     float64 // on each side
}

func newPlane(normal, point r3.Vec, thickness float64) plane {
	if r3.Dot(normal, point) > 0 {
		normal = r3.Scale(-1, normal)
	}
	return plane{r3.Unit(normal), point, thickness}
}

func (p plane) signedDistance(position r3.Vec) float64 {
	return r3.Dot(r3.Sub(position, p.point), p.normal)
}
func (p plane) isInlier(position r3.Vec) bool {
	return math.Abs(p.signedDistance(position)) < p.thickness
}

const (
	// With this many random triples, a plane that holds minClusterFraction of the points is rarely missed.
	ransacTrialCount = 1200
	// ransacSampleCount is the number of cells on which each trial is scored.
	ransacSampleCount = 600
)

// findLargestPlane returns the plane that holds most points of the cells, and their number.
func (g *voxelGrid) findLargestPlane(cells []int32) (best plane, pointCount float64) {
	if len(cells) < 3 {
		return best, 0
	}
	// Cells are sampled in proportion to their points, or a far wall would outweigh the table.
	sample := make([]r3.Vec, 0, ransacSampleCount+1)
	spacing, accumulated := g.countPoints(cells)/ransacSampleCount, 0.0
	for _, c := range cells {
		for accumulated += g.cells[c].pointCount; accumulated >= spacing; accumulated -= spacing {
			sample = append(sample, g.cells[c].centre)
		}
	}
	random, maxInlierCount := rand.New(rand.NewPCG(1, 1)), 0
	drawPoint := func() r3.Vec { return sample[random.IntN(len(sample))] }
	for range ransacTrialCount {
		a := drawPoint()
		p, inlierCount := newPlane(r3.Cross(r3.Sub(drawPoint(), a), r3.Sub(drawPoint(), a)), a, g.cellSize/2), 0
		for _, position := range sample {
			if p.isInlier(position) {
				inlierCount++
			}
		}
		if inlierCount > maxInlierCount {
			best, maxInlierCount = p, inlierCount
		}
	}
	if maxInlierCount == 0 {
		return best, 0
	}
	var inliers []int32
	for range 3 {
		inliers = slices.DeleteFunc(append(inliers[:0], cells...), func(c int32) bool { return !best.isInlier(g.cells[c].centre) })
		if len(inliers) < 3 {
			return best, 0
		}
		best = g.fitPlane(inliers)
	}
	return best, g.countPoints(inliers)
}

// isSupportingSurface reports whether a plane with inlierCount points of the cells is a real surface. A slice
// through a curved object has about as many points just in front of it, and some just behind.
func (g *voxelGrid) isSupportingSurface(p plane, inlierCount float64, cells []int32) bool {
	var front, behind float64
	for _, c := range cells {
		switch h := p.signedDistance(g.cells[c].centre) / p.thickness; {
		case h >= 1 && h < 3:
			front += g.cells[c].pointCount
		case h <= -3 && h > -9:
			behind += g.cells[c].pointCount
		}
	}
	return front < 0.4*inlierCount && behind < 0.25*inlierCount
}

// fitPlane returns the least-squares plane of the cells, thick enough for their scatter.
func (g *voxelGrid) fitPlane(cells []int32) plane {
	var mean r3.Vec
	pointCount := g.countPoints(cells)
	for _, c := range cells {
		mean = r3.Add(mean, r3.Scale(g.cells[c].pointCount/pointCount, g.cells[c].centre))
	}
	scatter := make([]float64, 9)
	for _, c := range cells {
		d := r3.Sub(g.cells[c].centre, mean)
		v := [3]float64{d.X, d.Y, d.Z}
		for i := range scatter {
			scatter[i] += g.cells[c].pointCount / pointCount * v[i/3] * v[i%3]
		}
	}
	var eigen mat.EigenSym
	var axes mat.Dense
	if !eigen.Factorize(mat.NewSymDense(3, scatter), true) {
		return plane{} // which has no inliers
	}
	eigen.VectorsTo(&axes)
	deviation := math.Sqrt(max(0, eigen.Values(nil)[0]))
	return newPlane(r3.Vec{X: axes.At(0, 0), Y: axes.At(1, 0), Z: axes.At(2, 0)}, mean, min(max(3.5*deviation, g.cellSize/2), g.cellSize))
}
