package voxel

import (
	"math"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

func (s *cpuStore) Raycast(rays Rays, ranges []DepthRange, hits []Hit) error {
	width, height := int(rays.Width), int(rays.Height)
	across := parallel.Count(width, TileSide)
	parallel.Spans(len(ranges), 4, func(from, to int) {
		w := rayMarcher{store: s, rays: &rays}
		for tile := from; tile < to; tile++ {
			left, top := tile%across*TileSide, tile/across*TileSide
			for y := top; y < min(top+TileSide, height); y++ {
				for x := left; x < min(left+TileSide, width); x++ {
					hits[y*width+x] = w.castRay(x, y, ranges[tile])
				}
			}
		}
	})
	return nil
}

type vector struct{ x, y, z float32 }

func (a vector) addScaled(b vector, factor float32) vector {
	return vector{a.x + b.x*factor, a.y + b.y*factor, a.z + b.z*factor}
}

func (a vector) dot(b vector) float32 { return a.x*b.x + a.y*b.y + a.z*b.z }

func (a vector) length() float32 { return float32(math.Sqrt(float64(a.dot(a)))) }

func (a vector) floor() (x, y, z int32) {
	return int32(math.Floor(float64(a.x))), int32(math.Floor(float64(a.y))), int32(math.Floor(float64(a.z)))
}

func newVector(v [3]float32) vector { return vector{v[0], v[1], v[2]} }

func (a vector) rotate(r *[3][3]float32) vector {
	return vector{a.dot(newVector(r[0])), a.dot(newVector(r[1])), a.dot(newVector(r[2]))}
}

// rayMarcher steps rays through the grid, with a direct-mapped cache of block lookups.
type rayMarcher struct {
	store  *cpuStore
	rays   *Rays
	recent [64]struct {
		x, y, z int32
		known   bool
		block   *Block
	}
}

// block returns the block that holds a voxel, or nil.
func (w *rayMarcher) findBlock(x, y, z int32) *Block {
	x, y, z = x>>3, y>>3, z>>3
	r := &w.recent[x&3|y&3<<2|z&3<<4]
	if !r.known || r.x != x || r.y != y || r.z != z {
		r.x, r.y, r.z, r.known, r.block = x, y, z, true, nil
		base := &w.rays.Base
		if slot := w.store.table.Slot(Key{base[0] + x, base[1] + y, base[2] + z}); slot >= 0 {
			r.block = w.store.blocks[slot]
		}
	}
	return r.block
}

func (b *Block) getVoxel(x, y, z int32) *Voxel { return &b[x&7|y&7<<3|z&7<<6] }

// cell is the eight voxels around a point, and the point's fractional position among them.
type cell struct {
	corners  [8]*Voxel
	fraction vector
}

// findCell sets c to the cell around p and reports whether all its voxels are observed.
func (w *rayMarcher) findCell(c *cell, p vector) bool {
	x, y, z := p.floor()
	c.fraction = vector{p.x - float32(x), p.y - float32(y), p.z - float32(z)}
	b, straddles := w.findBlock(x, y, z), x&7 == 7 || y&7 == 7 || z&7 == 7
	for i := range int32(8) {
		cx, cy, cz := x+i&1, y+i>>1&1, z+i>>2
		if straddles {
			b = w.findBlock(cx, cy, cz)
		}
		if b == nil {
			return false
		}
		v := b.getVoxel(cx, cy, cz)
		if v.Weight == 0 {
			return false
		}
		c.corners[i] = v
	}
	return true
}

func lerp(a, b, weight float32) float32 { return a + (b-a)*weight }

func (c *cell) interpolateDistance() float32 {
	v, t := &c.corners, c.fraction
	return lerp(
		lerp(lerp(v[0].Distance, v[1].Distance, t.x), lerp(v[2].Distance, v[3].Distance, t.x), t.y),
		lerp(lerp(v[4].Distance, v[5].Distance, t.x), lerp(v[6].Distance, v[7].Distance, t.x), t.y), t.z)
}

func (c *cell) hasDiscontinuity() bool {
	for i, v := range c.corners {
		for axis := 1; axis < 8; axis *= 2 {
			if v.Distance-c.corners[i^axis].Distance >= DiscontinuityThreshold {
				return true
			}
		}
	}
	return false
}

func (c *cell) interpolateColour() [4]uint8 {
	var sum vector
	var total float32
	for i, v := range c.corners {
		if v.ColourCount > 0 {
			t := c.fraction
			weight := lerp(1-t.x, t.x, float32(i&1)) * lerp(1-t.y, t.y, float32(i>>1&1)) * lerp(1-t.z, t.z, float32(i>>2))
			sum = sum.addScaled(vector{float32(v.Colour[0]), float32(v.Colour[1]), float32(v.Colour[2])}, weight)
			total += weight
		}
	}
	if total < 1e-6 {
		return [4]uint8{}
	}
	sum = vector{0.5, 0.5, 0.5}.addScaled(sum, 1/(256*total))
	return [4]uint8{uint8(sum.x), uint8(sum.y), uint8(sum.z), 1}
}

// castRay follows one pixel's ray to the first surface that faces it.
func (w *rayMarcher) castRay(x, y int, depthRange DepthRange) Hit {
	r := w.rays
	origin := newVector(r.Origin)
	ray := vector{(float32(x) - r.Cx) / r.Fx, (float32(y) - r.Cy) / r.Fy, 1}.rotate(&r.Rotation)
	perVoxel := 1 / ray.length()
	var c cell
	var last, lastT float32 // the last distance, if it was in front of a surface, and its depth
	for t := depthRange.Near; t < depthRange.Far; {
		p := origin.addScaled(ray, t)
		i, j, k := p.floor()
		var distance, step float32
		switch b := w.findBlock(i, j, k); {
		case b == nil:
			step = min(getExitDistance(p.x, i, ray.x), getExitDistance(p.y, j, ray.y), getExitDistance(p.z, k, ray.z)) + 0.01
		case b.getVoxel(i, j, k).Distance == 1:
			distance = 1
		case w.findCell(&c, p):
			distance = c.interpolateDistance()
			if last > 0 && distance <= 0 {
				if hit := w.refineHit(origin, ray, lastT, last, t, distance); hit.Depth > 0 {
					return hit
				}
			}
		}
		if step == 0 {
			step = max(0.6*distance*r.Truncation, 0.8) * perVoxel
		}
		last, lastT = distance, t
		t += step + t*1e-6 // the last term exceeds the rounding error of t
	}
	return Hit{}
}

// getExitDistance returns the depth that a ray covers before it leaves its block along one axis.
func getExitDistance(p float32, voxel int32, ray float32) float32 {
	face := float32(voxel &^ 7)
	switch {
	case ray > 0:
		return (face + BlockSide - p) / ray
	case ray < 0:
		return (face - p) / ray
	}
	return math.MaxFloat32
}

// refineHit finds the surface between the depths t0 and t1, where the distances are d0 > 0 and d1 <= 0.
func (w *rayMarcher) refineHit(origin, ray vector, t0, d0, t1, d1 float32) Hit {
	var c, neighbour cell
	t := lerp(t0, t1, d0/(d0-d1))
	if !w.findCell(&c, origin.addScaled(ray, t)) || c.hasDiscontinuity() {
		return Hit{}
	}
	p, d := origin.addScaled(ray, t), c.interpolateDistance()
	slope := func(axis vector) float32 {
		ahead, behind, stepCount := d, d, float32(0)
		if w.findCell(&neighbour, p.addScaled(axis, 1)) {
			ahead, stepCount = neighbour.interpolateDistance(), stepCount+1
		}
		if w.findCell(&neighbour, p.addScaled(axis, -1)) {
			behind, stepCount = neighbour.interpolateDistance(), stepCount+1
		}
		return (ahead - behind) / max(stepCount, 1)
	}
	n := vector{slope(vector{x: 1}), slope(vector{y: 1}), slope(vector{z: 1})}
	if !(n.dot(ray) < -1e-6) {
		return Hit{}
	}
	if d > 0 {
		t = lerp(t, t1, d/(d-d1))
	} else {
		t = lerp(t0, t, d0/(d0-d))
	}
	r, scale := &w.rays.Rotation, 1/n.length()
	n = vector{}.addScaled(newVector(r[0]), n.x*scale).addScaled(newVector(r[1]), n.y*scale).addScaled(newVector(r[2]), n.z*scale)
	return Hit{Pixel{t * w.rays.Size, c.interpolateColour()}, [3]float32{n.x, n.y, n.z}}
}
