package voxel

import (
	"math"
	"math/bits"
	"sync"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

func (s *cpuStore) Integrate(table *Table, jobs []Job, view []Pixel, in Integration) error {
	s.table = table
	s.blocks = append(s.blocks, make([]*Block, len(table.Keys)-len(s.blocks))...)
	parallel.Spans(len(jobs), 32, func(from, to int) {
		scratch := projectionPool.Get().(*blockProjection)
		defer projectionPool.Put(scratch)
		for _, job := range jobs[from:to] {
			block := &s.blocks[job.SlotNumber-1]
			if *block == nil {
				*block = new(Block)
			}
			in.integrateBlock(*block, scratch, job.Corner, view)
		}
	})
	return nil
}

const blockVoxels = BlockSide * BlockSide * BlockSide

// blockProjection holds the projection of a block's voxels into a view, and the depths there.
type blockProjection struct {
	// u and v are measured from the image's corner, so that truncation gives the pixel.
	u, v, z [blockVoxels]float32
	// pixelIndices is 0 for a voxel outside the view, and its z is then the largest float32.
	pixelIndices [blockVoxels]int32
	depths       [blockVoxels]float32 // of those pixels
	free, near   voxelSet             // the voxels far in front of the surface, and those close to it
}

// voxelSet has a bit for each voxel of a block.
type voxelSet [blockVoxels / 64]uint64

var projectionPool = sync.Pool{New: func() any { return new(blockProjection) }}

// project sets u, v, z and pixelIndices, and classify sets free and near. SIMD variants replace them
// at start-up where the processor supports them.
var project, classify = (*Integration).projectScalar, (*Integration).classifyScalar

// toHomogeneous returns a point's u and v times its z, and z.
func (in *Integration) toHomogeneous(p [3]float32) vector {
	return vector{in.Fx*p[0] + (in.Cx+0.5)*p[2], in.Fy*p[1] + (in.Cy+0.5)*p[2], p[2]}
}

func (in *Integration) projectScalar(s *blockProjection, corner [3]float32) {
	origin, x, y, z := in.toHomogeneous(corner), in.toHomogeneous(in.Steps[0]), in.toHomogeneous(in.Steps[1]), in.toHomogeneous(in.Steps[2])
	right, bottom := float32(in.Width), float32(in.Height)
	for line := range BlockSide * BlockSide {
		start := origin.addScaled(y, float32(line%BlockSide)).addScaled(z, float32(line/BlockSide))
		for step := range BlockSide {
			i, p := line*BlockSide+step, start.addScaled(x, float32(step))
			u, v := p.x/p.z, p.y/p.z
			s.u[i], s.v[i], s.z[i], s.pixelIndices[i] = u, v, math.MaxFloat32, 0
			if p.z > 0 && u >= 0 && u < right && v >= 0 && v < bottom {
				s.z[i], s.pixelIndices[i] = p.z, int32(v)*in.Width+int32(u)
			}
		}
	}
}

func (in *Integration) classifyScalar(s *blockProjection) {
	s.free, s.near = voxelSet{}, voxelSet{}
	for i, depth := range &s.depths {
		switch distance := depth - s.z[i]; {
		case distance >= in.Truncation:
			s.free[i/64] |= 1 << (i % 64)
		case depth > 0 && distance > -in.Truncation:
			s.near[i/64] |= 1 << (i % 64)
		}
	}
}

// integrateBlock runs as several short loops, since one loop over the voxels would be dominated by
// mispredicted branches.
func (in *Integration) integrateBlock(b *Block, s *blockProjection, corner [3]float32, view []Pixel) {
	project(in, s, corner)
	for i, pixel := range &s.pixelIndices {
		s.depths[i] = view[pixel].Depth
	}
	classify(in, s)
	for word, set := range &s.free {
		for ; set != 0; set &= set - 1 {
			i := word*64 + bits.TrailingZeros64(set)%64
			b[i].add(1, view[s.pixelIndices[i]])
		}
	}
	perTruncation := 1 / in.Truncation
	for word, set := range &s.near {
		for ; set != 0; set &= set - 1 {
			i := word*64 + bits.TrailingZeros64(set)%64
			pixel := view[s.pixelIndices[i]]
			distance := (in.interpolateDepth(view, s.u[i]-0.5, s.v[i]-0.5, pixel.Depth) - s.z[i]) * perTruncation
			if distance > 1 {
				distance = 1
			}
			if b[i].add(distance, pixel); pixel.HasColour() {
				b[i].addColour(pixel.Colour)
			}
		}
	}
}

func (v *Voxel) add(distance float32, from Pixel) {
	weight := float32(from.Colour[3] >> 1)
	v.Weight += weight
	v.Distance += (distance - v.Distance) * (weight / v.Weight)
}

// interpolateDepth is bilinear where the four pixels around (u, v) lie on one surface, and otherwise
// returns nearest.
func (in *Integration) interpolateDepth(view []Pixel, u, v, nearest float32) float32 {
	x, y, width := int(u), int(v), int(in.Width)
	if u < 0 || v < 0 || x+1 >= width || y+1 >= int(in.Height) {
		return nearest
	}
	above, below := view[y*width+x:][:2], view[(y+1)*width+x:][:2]
	a, b, c, d := above[0].Depth, above[1].Depth, below[0].Depth, below[1].Depth
	limit := nearest * in.MaxSlope
	if !((b-a)*(b-a)+(d-c)*(d-c)+(c-a)*(c-a)+(d-b)*(d-b) < 2*limit*limit) {
		return nearest
	}
	u, v = u-float32(x), v-float32(y)
	a, c = a+(b-a)*u, c+(d-c)*u
	return a + (c-a)*v
}

// colourWeights[n] is 2^15 / n: the weight of the nth colour in the running mean.
var colourWeights = func() (s [256]int32) {
	for n := 1; n < len(s); n++ {
		s[n] = 1 << 15 / int32(n)
	}
	return s
}()

func (v *Voxel) addColour(colour [4]uint8) {
	v.ColourCount = min(v.ColourCount+1, MaxColourCount)
	weight := colourWeights[uint8(v.ColourCount)]
	v.Colour[0] += uint16(((int32(colour[0])<<8-int32(v.Colour[0]))*weight + 1<<14) >> 15)
	v.Colour[1] += uint16(((int32(colour[1])<<8-int32(v.Colour[1]))*weight + 1<<14) >> 15)
	v.Colour[2] += uint16(((int32(colour[2])<<8-int32(v.Colour[2]))*weight + 1<<14) >> 15)
}
