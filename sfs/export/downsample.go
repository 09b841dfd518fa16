package export

import (
	"math"
)

// DownsampleVoxels returns one point for each voxel, of side voxelSize, that holds vertices: their mean, with
// their mean normal, colour and scalars. The grid has a corner at the origin, and the points come in
// the order of each voxel's first vertex.
func (m *Mesh) DownsampleVoxels(voxelSize float64) *Mesh {
	voxels := map[[3]int64]int32{}
	voxel := make([]int32, len(m.Positions))
	var previousKey [3]int64
	for i, p := range m.Positions {
		var key [3]int64
		for k, v := range p {
			key[k] = int64(math.Floor(float64(v) / voxelSize))
		}
		if i > 0 && key == previousKey { // neighbours mostly share a voxel
			voxel[i] = voxel[i-1]
			continue
		}
		index, found := voxels[key]
		if !found {
			index = int32(len(voxels))
			voxels[key] = index
		}
		voxel[i], previousKey = index, key
	}

	sums, counts := make([]float64, len(voxels)), make([]int32, len(voxels))
	// mean leaves out NaN, and gives it for a voxel that has nothing else.
	mean := func(value func(vertex int) float32, store func(voxel int, mean float32)) {
		clear(sums)
		clear(counts)
		for i, c := range voxel {
			if v := float64(value(i)); !math.IsNaN(v) {
				sums[c] += v
				counts[c]++
			}
		}
		for c, sum := range sums {
			store(c, float32(sum/float64(counts[c])))
		}
	}
	downsampled := &Mesh{Axes: m.Axes, Positions: averageVectors(m.Positions, len(voxels), mean, 0), Normals: averageVectors(m.Normals, len(voxels), mean, 0), Colours: averageVectors(m.Colours, len(voxels), mean, 0.5)}
	for i, n := range downsampled.Normals {
		downsampled.Normals[i][0], downsampled.Normals[i][1], downsampled.Normals[i][2] = normalise(n[0], n[1], n[2])
	}
	for _, s := range m.Scalars {
		values := make([]float32, len(voxels))
		mean(func(i int) float32 { return s.Values[i] }, func(c int, v float32) { values[c] = v })
		downsampled.Scalars = append(downsampled.Scalars, Scalar{s.Name, s.Unit, values})
	}
	return downsampled
}

// averageVectors applies mean to each component of an attribute, which may be empty.
func averageVectors[T float32 | uint8](vectors [][3]T, voxels int, mean func(func(int) float32, func(int, float32)), rounding float32) [][3]T {
	if len(vectors) == 0 {
		return nil
	}
	out := make([][3]T, voxels)
	for k := range 3 {
		mean(func(i int) float32 { return float32(vectors[i][k]) }, func(c int, v float32) { out[c][k] = T(v + rounding) })
	}
	return out
}

// normalise returns a vector at length 1. Where it has no direction, it returns the normal of a facing wall.
func normalise(x, y, z float32) (unitX, unitY, unitZ float32) {
	length := float32(math.Sqrt(float64(x*x + y*y + z*z)))
	if length > 1e-6 {
		return x / length, y / length, z / length
	}
	return 0, 0, -1
}
