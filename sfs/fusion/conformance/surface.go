package conformance

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/pose"
)

// ballErrors collects how far points with normals and colours are from those of the ball.
type ballErrors struct{ distance, length, angle, colour []float64 }

func (e *ballErrors) add(point, normal, colour r3.Vec) {
	e.distance = append(e.distance, math.Abs(ball.Solids[0].Shape(point)))
	e.length = append(e.length, math.Abs(r3.Norm(normal)-1))
	e.angle = append(e.angle, measureAngle(normal, r3.Sub(point, centre)))
	e.colour = append(e.colour, r3.Norm(r3.Sub(colour, toVec(albedo))))
}

func (e *ballErrors) expectSmall(f fixture) {
	f.Helper()
	f.expectQuantile("distance from the ball", e.distance, 0.5, 0.1*voxelSize)
	f.expectQuantile("distance from the ball", e.distance, 1, 0.3*voxelSize)
	f.expectQuantile("error of a normal's length", e.length, 1, 1e-5)
	f.expectQuantile("error of the normals in degrees", e.angle, 0.5, 2.5)
	f.expectQuantile("error of the normals in degrees", e.angle, 1, 12)
	f.expectQuantile("error of the colour", e.colour, 1, 0.01)
}

func testExtraction(f fixture) {
	s := f.extractSurface(f.fuseBall(pose.Identity()))
	var errs ballErrors
	for i, p := range s.Positions {
		errs.add(toVec(p), toVec(s.Normals[i]), toVec(s.Colours[i]))
	}
	errs.expectSmall(f)

	edges, volume := map[[2]uint32]int{}, 0.0
	for _, face := range s.Faces {
		for i := range face {
			edges[[2]uint32{face[i], face[(i+1)%3]}]++
		}
		volume += r3.Dot(toVec(s.Positions[face[0]]), r3.Cross(toVec(s.Positions[face[1]]), toVec(s.Positions[face[2]]))) / 6
	}
	for e, n := range edges {
		if n != 1 || edges[[2]uint32{e[1], e[0]}] != 1 {
			f.Fatalf("the mesh is not closed at the edge %v", e)
		}
	}
	if euler := len(s.Positions) - len(edges)/2 + len(s.Faces); euler != 2 {
		f.Errorf("the mesh has the Euler number %d, not that of a sphere", euler)
	}
	if expected := 4 * math.Pi / 3 * radius * radius * radius; math.Abs(volume/expected-1) > 0.02 {
		f.Errorf("the faces enclose %g cubic metres, expected %g", volume, expected)
	}
}

func testRaycast(f fixture) {
	v := f.fuseBall(pose.Identity())
	for _, from := range []pose.Pose{
		pose.LookAt([3]float64{0.5, 0.3, -0.8}, [3]float64{}, [3]float64{0, -1, 0}),
		pose.FromTranslation([3]float64{0, 0, -0.27}), // among the blocks, and along an axis
	} {
		p, truth := f.raycast(v, from), ball.Render(viewport.Width, viewport.Height, viewport.Camera, from).Frame.Truth
		var errs ballErrors
		seen, wrong := 0, 0
		for i, z := range p.Depth.Values {
			x, y := i%viewport.Width, i/viewport.Width
			if (z > 0) != (truth.Values[i] > 0) {
				wrong++
			}
			if z > 0 {
				seen++
				normal := [3]float64{float64(p.Normals.At(x, y, 0)), float64(p.Normals.At(x, y, 1)), float64(p.Normals.At(x, y, 2))}
				errs.add(toVec(from.Apply(viewport.Point(float64(x), float64(y), float64(z)))), toVec(from.Rotate(normal)),
					toVec([3]float32{p.Image.At(x, y, 0), p.Image.At(x, y, 1), p.Image.At(x, y, 2)}))
			}
		}
		errs.expectSmall(f)
		if wrong > seen/50 {
			f.Errorf("%d pixels show the ball, and %d are on the wrong side of its outline", seen, wrong)
		}
	}
}

func (f fixture) expectSameDepths(a, b *fusion.RaycastResult) {
	f.Helper()
	var differences []float64
	for i, z := range a.Depth.Values {
		if other := b.Depth.Values[i]; z > 0 || other > 0 {
			differences = append(differences, math.Abs(float64(z-other)))
		}
	}
	f.expectQuantile("difference of the depths", differences, 0.99, 0.01*voxelSize)
}

func testAgreesWithCPU(f fixture) {
	if f.device == nil {
		f.Skip("this is the CPU")
	}
	cpu := fixture{f.T, nil}
	from := pose.LookAt([3]float64{0.5, 0.3, -0.8}, [3]float64{}, [3]float64{0, -1, 0})
	f.expectSameDepths(f.raycast(f.fuseBall(pose.Identity()), from), cpu.raycast(cpu.fuseBall(pose.Identity()), from))
}
