//go:build goexperiment.simd && amd64

package voxel

import (
	"math"
	"simd/archsimd"
)

func init() {
	if archsimd.X86.AVX2() {
		project, classify = (*Integration).projectVector, (*Integration).classifyVector
	}
}

var laneIndices = [BlockSide]float32{0, 1, 2, 3, 4, 5, 6, 7}

// projectVector is projectScalar for a row of voxels at a time.
func (in *Integration) projectVector(s *blockProjection, corner [3]float32) {
	// Scalar arithmetic comes first: between vector instructions it is very slow on some processors.
	origin, x, y, z := in.toHomogeneous(corner), in.toHomogeneous(in.Steps[0]), in.toHomogeneous(in.Steps[1]), in.toHomogeneous(in.Steps[2])
	var starts [BlockSide * BlockSide]vector
	for line := range starts {
		starts[line] = origin.addScaled(y, float32(line%BlockSide)).addScaled(z, float32(line/BlockSide))
	}
	columns, rows := float32(in.Width), float32(in.Height)

	steps := archsimd.LoadFloat32x8Array(&laneIndices)
	dx, dy, dz := archsimd.BroadcastFloat32x8(x.x).Mul(steps), archsimd.BroadcastFloat32x8(x.y).Mul(steps), archsimd.BroadcastFloat32x8(x.z).Mul(steps)
	zero, right, bottom, infinity, width := archsimd.BroadcastFloat32x8(0), archsimd.BroadcastFloat32x8(columns), archsimd.BroadcastFloat32x8(rows), archsimd.BroadcastFloat32x8(math.MaxFloat32), archsimd.BroadcastInt32x8(in.Width)
	for line := range starts {
		start, i := &starts[line], line*BlockSide
		depth := archsimd.BroadcastFloat32x8(start.z).Add(dz)
		u, v := archsimd.BroadcastFloat32x8(start.x).Add(dx).Div(depth), archsimd.BroadcastFloat32x8(start.y).Add(dy).Div(depth)
		inside := depth.Greater(zero).And(u.GreaterEqual(zero)).And(u.Less(right)).And(v.GreaterEqual(zero)).And(v.Less(bottom))
		u.Store(s.u[i:])
		v.Store(s.v[i:])
		depth.IfElse(inside, infinity).Store(s.z[i:])
		v.ConvertToInt32().Mul(width).Add(u.ConvertToInt32()).Masked(inside).Store(s.pixelIndices[i:])
	}
	archsimd.ClearAVXUpperBits()
}

func (in *Integration) classifyVector(s *blockProjection) {
	ahead, behind := in.Truncation, -in.Truncation
	zero, front, back := archsimd.BroadcastFloat32x8(0), archsimd.BroadcastFloat32x8(ahead), archsimd.BroadcastFloat32x8(behind)
	for word := range s.free {
		var free, seen uint64
		for bit := 0; bit < 64; bit += BlockSide {
			depth := archsimd.LoadFloat32x8(s.depths[word*64+bit:])
			distance := depth.Sub(archsimd.LoadFloat32x8(s.z[word*64+bit:]))
			free |= uint64(distance.GreaterEqual(front).ToBits()) << bit
			seen |= uint64(depth.Greater(zero).And(distance.Greater(back)).ToBits()) << bit
		}
		s.free[word], s.near[word] = free, seen&^free
	}
	archsimd.ClearAVXUpperBits()
}
