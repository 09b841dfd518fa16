package registration

import "math"

const (
	// noiseEnergy keeps the noise of a uniform image from scoring.
	noiseEnergy = 0.3
	// laneCount is the number of displacements that the SIMD variant scores at a time.
	laneCount = 8
)

// gradientWindow holds the image's gradients and their squared lengths in a square around a block.
// Each plane is padded by laneCount values.
type gradientWindow struct {
	side         int
	x, y, energy []float32
}

func newGradientWindow(radius int) *gradientWindow {
	side := blockSide + 2*radius
	size := side*side + laneCount
	return &gradientWindow{side, make([]float32, size), make([]float32, size), make([]float32, size)}
}

// load fills the window from the cell (left, top) on with the gradients of the log luminance. They are
// softly limited in length so that albedo edges do not dominate, and 0 where they are unknown.
func (w *gradientWindow) load(l *level, left, top int, logEpsilon float32) {
	const limit = 0.25 // relative change over two cells
	clear(w.x)
	clear(w.y)
	clear(w.energy)
	from := max(left, 1)
	count := min(left+w.side, l.width-1) - from
	for y := max(top, 1); y < min(top+w.side, l.height-1) && count > 0; y++ {
		i, j := y*l.width+from, (y-top)*w.side+from-left
		before, after, above, below := l.luminance[i-1:][:count], l.luminance[i+1:][:count], l.luminance[i-l.width:][:count], l.luminance[i+l.width:][:count]
		xs, ys, energies := w.x[j:][:count], w.y[j:][:count], w.energy[j:][:count]
		for x := range count {
			gx, gy := after[x]-before[x], below[x]-above[x]
			reference := limit * ((before[x]+after[x]+above[x]+below[x])/4 + logEpsilon)
			if squaredLength := gx*gx + gy*gy + reference*reference; squaredLength > 0 && squaredLength < math.MaxFloat32 {
				scale := 1 / sqrt(squaredLength)
				gx, gy = gx*scale, gy*scale
				xs[x], ys[x], energies[x] = gx, gy, gx*gx+gy*gy
			}
		}
	}
}

// correlate sets the block's score at each of its positions in the window, by rows. A SIMD variant with
// the same result replaces it at start-up where the processor supports that.
var correlate = correlateScalar

func correlateScalar(b *block, w *gradientWindow, scores []float32) {
	side := w.side - blockSide + 1
	for i := range scores {
		var p0, p1, p2, total float32
		for y := range blockSide {
			first := (i/side+y)*w.side + i%side
			cells, gx, gy, energy := b.cells[y*blockSide:][:blockSide], w.x[first:][:blockSide], w.y[first:][:blockSide], w.energy[first:][:blockSide]
			for x := range blockSide {
				f := &cells[x].features
				p0 += float32(f[0][0]*gx[x]) + float32(f[0][1]*gy[x])
				p1 += float32(f[1][0]*gx[x]) + float32(f[1][1]*gy[x])
				p2 += float32(f[2][0]*gx[x]) + float32(f[2][1]*gy[x])
				total += float32(cells[x].weight * energy[x])
			}
		}
		// The conversions prevent fused multiply-adds, which the SIMD variant does not use.
		scores[i] = sqrt((float32(p0*p0) + float32(p1*p1) + float32(p2*p2)) / (total + noiseEnergy))
	}
}
