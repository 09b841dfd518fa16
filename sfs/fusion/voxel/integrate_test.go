package voxel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSIMDMatchesScalar(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	point := func(size float64) (p [3]float32) {
		for a := range p {
			p[a] = float32(size * random.NormFloat64())
		}
		return p
	}
	var actual, expected blockProjection
	inside, differing := 0, 0
	for range 300 {
		in, corner := Integration{Intrinsics: Intrinsics{40, 45, 30, 20, 61, 43}, Steps: [3][3]float32{point(0.1), point(0.1), point(0.1)}}, point(0.5)
		project(&in, &actual, corner)
		in.projectScalar(&expected, corner)
		for i, pixel := range actual.pixelIndices {
			if pixel < 0 || pixel >= in.Width*in.Height {
				t.Fatalf("pixel %d is outside the view", pixel)
			}
			if expected.z[i] < math.MaxFloat32 {
				inside++
			}
			if pixel != expected.pixelIndices[i] || math.Abs(float64(actual.z[i]-expected.z[i])) > 1e-5 {
				differing++
			}
			actual.depths[i] = max(0, point(1)[0])
		}
		in.Truncation, expected = 0.3, actual
		classify(&in, &actual)
		if in.classifyScalar(&expected); actual.free != expected.free || actual.near != expected.near {
			t.Fatal("the voxels are classified differently")
		}
	}
	// A compiler may fuse the scalar variant's products and sums, which moves a rare voxel by a pixel.
	if inside < 5000 || differing > inside/1000 {
		t.Errorf("%d voxels are in the view, and %d differ", inside, differing)
	}
}
