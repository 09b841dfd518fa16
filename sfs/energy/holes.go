package energy

import (
	"image"
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/raster"
)

var neighbourOffsets = [4]image.Point{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}

// fillHoles returns the depth with a harmonic interpolant in each hole of up to maxPixels pixels that lies
// inside one surface. Holes at the border of the map or on a depth discontinuity stay.
func fillHoles(depth *raster.Map, intrinsics camera.Pinhole, maxPixels int) *raster.Map {
	if maxPixels == 0 {
		return depth
	}
	filled := &raster.Map{Width: depth.Width, Height: depth.Height, Channels: 1, Values: slices.Clone(depth.Values)}
	visited := make([]bool, len(depth.Values))
	for i, z := range depth.Values {
		if raster.IsDepth(z) || visited[i] {
			continue
		}
		if hole := collectHole(depth, image.Pt(i%depth.Width, i/depth.Width), visited); len(hole) <= maxPixels && isEnclosed(depth, intrinsics, hole) {
			interpolateHole(filled, hole)
		}
	}
	return filled
}

// collectHole returns the pixels of the hole around p, and marks them as visited.
func collectHole(depth *raster.Map, p image.Point, visited []bool) []image.Point {
	bounds, hole := image.Rect(0, 0, depth.Width, depth.Height), []image.Point{p}
	visited[p.Y*depth.Width+p.X] = true
	for next := 0; next < len(hole); next++ {
		for _, offset := range neighbourOffsets {
			q := hole[next].Add(offset)
			if i := q.Y*depth.Width + q.X; q.In(bounds) && !visited[i] && !raster.IsDepth(depth.Values[i]) {
				visited[i], hole = true, append(hole, q)
			}
		}
	}
	return hole
}

// isEnclosed reports whether the boundary of a hole is closed and has no depth discontinuity.
func isEnclosed(depth *raster.Map, intrinsics camera.Pinhole, hole []image.Point) bool {
	ring := [9]image.Point{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}, {1, 0}}
	inner := image.Rect(1, 1, depth.Width-1, depth.Height-1)
	for _, p := range hole {
		if depth.Width < 3 || depth.Height < 3 || !p.In(inner) {
			return false
		}
		for k := range len(ring) - 1 {
			a, b := depth.At(p.X+ring[k].X, p.Y+ring[k].Y, 0), depth.At(p.X+ring[k+1].X, p.Y+ring[k+1].Y, 0)
			if raster.IsDepth(a) && raster.IsDepth(b) && !intrinsics.Linked(a, b) {
				return false
			}
		}
	}
	return true
}

// interpolateHole solves Laplace's equation for the inverse depth in a hole, which continues a plane exactly.
func interpolateHole(depth *raster.Map, hole []image.Point) {
	// The first pixel was found in row-major order, so the one above it is on the boundary.
	start := depth.At(hole[0].X, hole[0].Y-1, 0)
	for _, p := range hole {
		depth.Set(p.X, p.Y, 0, start)
	}
	// Over-relaxation at its best rate needs a number of sweeps in proportion to the hole's width.
	width := math.Sqrt(float64(len(hole))) + 1
	rate := float32(2 / (1 + math.Sin(math.Pi/width)))
	for range int(3 * width) {
		for _, p := range hole {
			var mean float32
			for _, offset := range neighbourOffsets {
				mean += 0.25 / depth.At(p.X+offset.X, p.Y+offset.Y, 0)
			}
			own := 1 / depth.At(p.X, p.Y, 0)
			depth.Set(p.X, p.Y, 0, 1/max(own+rate*(mean-own), mean/2))
		}
	}
}
