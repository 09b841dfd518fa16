// Package bundletest generates problems, and holds the tests and benchmarks that every back end of package
// bundle runs.
package bundletest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Route describes a drive around a circle, with a pose every metre and a last stretch that sees the first
// one's landmarks.
type Route struct {
	PoseCount, LandmarksPerPose int
	Kinds                       []bundle.Kind // each observation has a random one of them
	PixelNoise                  float64       // the standard deviation of the measurements
	Seed                        uint64
}

// Generate returns the route's true vertices, with pose 0 fixed, and their observations. Tracks have 4.2
// observations on average and up to 40, as in KITTI 00.
func (r Route) Generate() *bundle.Problem {
	random := rand.New(rand.NewPCG(r.Seed, 1))
	camera := bundle.Camera{Fx: 700, Fy: 710, Cx: 600, Cy: 180, K1: -0.05, K2: 0.01, Bf: 380}
	p := &bundle.Problem{Cameras: []bundle.Camera{camera}}
	radius := float64(max(r.PoseCount, 200)) / (2 * math.Pi)
	for i := range r.PoseCount {
		sine, cosine := math.Sincos(float64(i) / radius)
		cameraToWorld := pose.FromRotationVector([3]float64{0, float64(i) / radius, 0})
		cameraToWorld.T = [3]float64{radius * (1 - cosine), 0.2 * random.NormFloat64(), radius * sine}
		jitter := pose.FromRotationVector([3]float64{0.05 * random.NormFloat64(), 0, 0.05 * random.NormFloat64()})
		p.Poses = append(p.Poses, bundle.Pose{CameraToWorld: cameraToWorld.Mul(jitter), Fixed: i == 0})
	}
	for i := range r.PoseCount * r.LandmarksPerPose {
		last, z := i/r.LandmarksPerPose, 5+25*random.Float64()
		position := p.Poses[last].CameraToWorld.Apply([3]float64{z * (random.Float64() - 0.5), z * (random.Float64() - 0.5) / 2, z})
		p.Landmarks = append(p.Landmarks, bundle.Landmark{Position: position})
		// Half of the tracks are short; the others have a long tail.
		trackLength := 2 + random.IntN(2)*min(38, int(4.9*random.ExpFloat64()))
		for age := range min(trackLength, r.PoseCount) {
			index := (last - age + r.PoseCount) % r.PoseCount
			point := p.Poses[index].CameraToWorld.Inverse().Apply(position)
			if point[2] < 2 || math.Abs(point[0]) > point[2] {
				continue
			}
			o := Observe(camera, point, r.Kinds[random.IntN(len(r.Kinds))])
			o.Pose, o.Landmark = int32(index), int32(i)
			for k, information := range [3]float64{o.Information, o.Information, max(o.Information, o.DepthInformation)} {
				o.Measurement[k] += r.PixelNoise * random.NormFloat64() / math.Sqrt(information)
			}
			p.Observations = append(p.Observations, o)
		}
	}
	return p
}

// Observe returns the exact observation of a point in the camera frame. It is the tests' own statement of
// the camera model.
func Observe(c bundle.Camera, point [3]float64, kind bundle.Kind) bundle.Observation {
	x, y := point[0]/point[2], point[1]/point[2]
	distortion := 1 + c.K1*(x*x+y*y) + c.K2*(x*x+y*y)*(x*x+y*y)
	o := bundle.Observation{Kind: kind, Measurement: [3]float64{c.Fx*distortion*x + c.Cx, c.Fy*distortion*y + c.Cy}, Information: 1}
	switch kind {
	case bundle.Stereo:
		o.Measurement[2] = o.Measurement[0] - c.Bf/point[2]
	case bundle.Depth:
		o.Measurement[2], o.DepthInformation = point[2], 400
	}
	return o
}

// Clone returns a deep copy.
func Clone(p *bundle.Problem) *bundle.Problem {
	return &bundle.Problem{
		Cameras: slices.Clone(p.Cameras), Poses: slices.Clone(p.Poses),
		Landmarks: slices.Clone(p.Landmarks), Observations: slices.Clone(p.Observations),
	}
}

// Perturb returns a copy whose free poses and landmarks are off by about 5 cm and 0.3 degrees.
func Perturb(p *bundle.Problem) *bundle.Problem {
	random := rand.New(rand.NewPCG(2, 3))
	sample := func(sigma float64) [3]float64 {
		return [3]float64{sigma * random.NormFloat64(), sigma * random.NormFloat64(), sigma * random.NormFloat64()}
	}
	p = Clone(p)
	for i := range p.Poses {
		if v := &p.Poses[i]; !v.Fixed {
			offset := pose.FromRotationVector(sample(0.003))
			offset.T = sample(0.03)
			v.CameraToWorld = v.CameraToWorld.Mul(offset)
		}
	}
	for i := range p.Landmarks {
		if v := &p.Landmarks[i]; !v.Fixed {
			v.Position = pose.FromTranslation(sample(0.03)).Apply(v.Position)
		}
	}
	return p
}
