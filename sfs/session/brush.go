package session

import "github.com/chiaro/chiaro/sfs"

// NewSelectionMask returns a new mask of the depth's size that keeps what the frame's mask keeps.
func NewSelectionMask(frame *sfs.Frame) *sfs.Map {
	all := sfs.NewMap(frame.Depth.Width, frame.Depth.Height, 1)
	for i := range all.Values {
		all.Values[i] = 1
	}
	return all.Masked(frame.Mask)
}

// DrawStroke sets the pixels of a mask that lie within radius of the line between two points.
func DrawStroke(mask *sfs.Map, from, to [2]float64, radius float64, value float32) {
	span := func(axis, size int) (first, last int) {
		clamp := func(v float64) int { return int(min(max(v, 0), float64(size-1))) }
		return clamp(min(from[axis], to[axis]) - radius), clamp(max(from[axis], to[axis]) + radius)
	}
	x0, x1 := span(0, mask.Width)
	y0, y1 := span(1, mask.Height)
	dx, dy := to[0]-from[0], to[1]-from[1]
	for y := y0; y <= y1; y++ {
		for x := x0; x <= x1; x++ {
			px, py := float64(x)-from[0], float64(y)-from[1]
			t := min(max((px*dx+py*dy)/max(dx*dx+dy*dy, 1e-12), 0), 1)
			if px, py = px-t*dx, py-t*dy; px*px+py*py <= radius*radius {
				mask.Set(x, y, 0, value)
			}
		}
	}
}
