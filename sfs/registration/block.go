package registration

import (
	"cmp"
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

const (
	blockSide    = 8 // cells
	featureCount = 3
)

// block is a square of cells with the regressors that its depth gives.
type block struct {
	x, y   int        // of its first cell
	centre [2]float64 // in pixels from the depth map's centre
	cells  [blockSide * blockSide]cell
}

type cell struct {
	// features holds the x and y components of orthonormal vector fields over the block, which span the
	// gradients of the normal's x and y and the depth discontinuities.
	features [featureCount][2]float32
	weight   float32 // 1 at and beside cells with depth, and otherwise 0
}

// candidate is the position of a block.
type candidate struct {
	x, y     int
	variance float32
}

// listCandidates returns the level's blocks in which the surface's orientation varies most, in that order.
func (l *level) listCandidates() (candidates []candidate) {
	const minSeparateCount = 128 // a level with fewer blocks gets overlapping ones
	stride := blockSide
	if l.width*l.height < minSeparateCount*blockSide*blockSide {
		stride /= 2
	}
	for y := 1; y+blockSide < l.height; y += stride {
		for x := 1; x+blockSide < l.width; x += stride {
			candidates = append(candidates, candidate{x: x, y: y})
		}
	}
	parallel.Spans(len(candidates), 128, func(from, to int) {
		for i := from; i < to; i++ {
			candidates[i].variance = l.sampleNormalVariance(candidates[i].x, candidates[i].y)
		}
	})
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !(c.variance > 1e-4) })
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.variance, a.variance) })
	return candidates
}

// sampleNormalVariance sums the squared deviations of a quarter of a block's normals.
func (l *level) sampleNormalVariance(left, top int) float32 {
	var sumX, sumY, squares, count float32
	for y := top; y < top+blockSide; y += 2 {
		for x := left; x < left+blockSide; x += 2 {
			if px, py, ok := l.computeSlope(x, y); ok {
				scale := 1 / sqrt(1+px*px+py*py)
				sumX, sumY, squares, count = sumX+px*scale, sumY+py*scale, squares+(px*px+py*py)*scale*scale, count+1
			}
		}
	}
	return squares - (sumX*sumX+sumY*sumY)/count
}

func (b *block) initialise(l *level, left, top int) {
	const (
		side          = blockSide + 2
		discontinuity = 3 // the slope at which a cell counts half as a discontinuity
	)
	b.x, b.y = left, top
	b.centre = [2]float64{l.origin[0] + l.cellSize*(float64(left)+(blockSide-1)/2.0), l.origin[1] + l.cellSize*(float64(top)+(blockSide-1)/2.0)}
	var normals, steps [side][side][2]float32
	var valid, occupied [side][side]float32
	for y := range side {
		for x := range side {
			if l.depth[(top+y-1)*l.width+left+x-1] > 0 {
				occupied[y][x] = 1
			}
			if px, py, ok := l.computeSlope(left+x-1, top+y-1); ok {
				squared := px*px + py*py
				share := squared / (squared + discontinuity*discontinuity)
				share *= share
				normalScale, stepScale := (1-share)/sqrt(1+squared), share/sqrt(1+squared)
				normals[y][x], steps[y][x], valid[y][x] = [2]float32{px * normalScale, py * normalScale}, [2]float32{px * stepScale, py * stepScale}, 1
			}
		}
	}
	for i := range b.cells {
		x, y, c := i%blockSide+1, i/blockSide+1, &b.cells[i]
		c.weight = max(occupied[y][x], occupied[y][x-1], occupied[y][x+1], occupied[y-1][x], occupied[y+1][x])
		// A hole counts as far away, so that its outline is a discontinuity too.
		c.features[0] = [2]float32{steps[y][x][0] + occupied[y][x-1] - occupied[y][x+1], steps[y][x][1] + occupied[y-1][x] - occupied[y+1][x]}
		for k := range 2 {
			// The Sobel operator, over the pairs of cells that have normals.
			for offset, weight := range [...]float32{0.25, 0.5, 0.25} {
				row, column := y+offset-1, x+offset-1
				c.features[k+1][0] += weight * valid[row][x-1] * valid[row][x+1] * (normals[row][x+1][k] - normals[row][x-1][k])
				c.features[k+1][1] += weight * valid[y-1][column] * valid[y+1][column] * (normals[y+1][column][k] - normals[y-1][column][k])
			}
		}
	}
	b.orthonormalise()
}

// orthonormalise applies Gram-Schmidt with a ridge, which shrinks a feature that is nearly absent.
func (b *block) orthonormalise() {
	const ridge = 0.3
	dot := func(j, k int) (sum float32) {
		for i := range b.cells {
			f := &b.cells[i].features
			sum += f[j][0]*f[k][0] + f[j][1]*f[k][1]
		}
		return sum
	}
	for k := range featureCount {
		for j := range k {
			projection := dot(j, k)
			for i := range b.cells {
				f := &b.cells[i].features
				f[k] = [2]float32{f[k][0] - projection*f[j][0], f[k][1] - projection*f[j][1]}
			}
		}
		scale := 1 / sqrt(dot(k, k)+ridge)
		for i := range b.cells {
			f := &b.cells[i].features
			f[k] = [2]float32{f[k][0] * scale, f[k][1] * scale}
		}
	}
}

// scoreMap holds one block's similarity at a square of integer displacements.
type scoreMap struct {
	centre [2]float64 // the block's
	first  [2]float64 // the displacement of the first score, in cells
	side   int
	scores []float32
}

// computeScores compares the block with the image within radius cells of where the transform puts it.
// It overwrites the window.
func (b *block) computeScores(l *level, t Transform, radius int, logEpsilon float32, window *gradientWindow) scoreMap {
	d := t.computeDisplacement(b.centre)
	left, top := int(math.Round(d[0]/l.cellSize))-radius, int(math.Round(d[1]/l.cellSize))-radius
	m := scoreMap{centre: b.centre, first: [2]float64{float64(left), float64(top)}, side: 2*radius + 1}
	m.scores = make([]float32, m.side*m.side)
	window.load(l, b.x+left, b.y+top, logEpsilon)
	correlate(b, window, m.scores)
	return m
}

// interpolate returns the score under a transform by a quadratic B-spline, whose maxima are not drawn
// to integer displacements. Beyond the map it is that of the nearest edge.
func (m *scoreMap) interpolate(t Transform, cellSize float64) float64 {
	x, left, middle, right := m.computeTaps(((t.Scale-1)*m.centre[0]+t.ShiftX)/cellSize - m.first[0])
	y, upper, central, lower := m.computeTaps(((t.Scale-1)*m.centre[1]+t.ShiftY)/cellSize - m.first[1])
	filterRow := func(y int) float64 {
		row := m.scores[y*m.side+x-1:][:3]
		return left*float64(row[0]) + middle*float64(row[1]) + right*float64(row[2])
	}
	return upper*filterRow(y-1) + central*filterRow(y) + lower*filterRow(y+1)
}

// computeTaps returns the index nearest to a position along an axis, and the weights of it and its neighbours.
func (m *scoreMap) computeTaps(position float64) (index int, before, at, after float64) {
	if last := float64(m.side) - 1.501; position > last {
		position = last
	} else if position < 0.5 {
		position = 0.5
	}
	index = int(position + 0.5)
	f := position - float64(index)
	return index, (0.5 - f) * (0.5 - f) / 2, 0.75 - f*f, (0.5 + f) * (0.5 + f) / 2
}
