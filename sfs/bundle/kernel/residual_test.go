package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chiaro/chiaro/sfs/pose"
)

func TestJacobiansMatchFiniteDifferences(t *testing.T) {
	const delta = 1e-6
	random := rand.New(rand.NewPCG(1, 2))
	sample := func() [3]float64 { return [3]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()} }
	for trial := range 300 {
		camera := Camera{Fx: 500, Fy: 520, Cx: 320, Cy: 240, K1: -0.1, K2: 0.03, Bf: 40, Free: FreeFocal | FreeAspect | FreePrincipalPoint | FreeDistortion}
		cameraToWorld, point := pose.FromRotationVector(sample()), sample()
		cameraToWorld.T, point[2] = sample(), math.Copysign(3, point[2])+point[2] // in front of the camera or behind it
		o := Observation{Kind: Kind(trial % 3), Measurement: sample(), Information: 0.7, DepthInformation: 90}
		// linearize takes the steps of the pose, the camera and the landmark.
		linearize := func(steps [3]Vector) (j Jacobian, byCamera [6]Vec3) {
			s := System{Current: Estimate{[]Camera{camera}, []Pose{{CameraToWorld: cameraToWorld}}, []Landmark{{Position: cameraToWorld.Apply(point)}}}}
			MovePose(&s.Current.Poses[0], &steps[0])
			MoveCamera(&s.Current.Cameras[0], &steps[1])
			for i := range 3 {
				s.Current.Landmarks[0].Position[i] += steps[2][i]
			}
			var projection Projection
			Linearize(&j, &projection, &s, &o)
			LinearizeCamera(&byCamera, &j, &projection, &s.Current.Cameras[0], o.Kind)
			return j, byCamera
		}
		j, byCamera := linearize([3]Vector{})
		for vertex, derivatives := range [][]Vec3{j.Pose[:], byCamera[:], j.Landmark[:]} {
			for i, derivative := range derivatives {
				var forward, backward [3]Vector
				forward[vertex][i], backward[vertex][i] = delta, -delta
				after, _ := linearize(forward)
				before, _ := linearize(backward)
				expected := scaleVec3(0.5/delta, addScaled(before.Residual, -1, after.Residual))
				if difference := addScaled(derivative, -1, expected); !(dot(difference, difference) < 1e-12*(1+dot(expected, expected))) {
					t.Fatalf("kind %d, vertex %d, unknown %d: derivative %v, expected %v", o.Kind, vertex, i, derivative, expected)
				}
			}
		}
	}
}

func TestLossSlopesMatchFiniteDifferences(t *testing.T) {
	for _, loss := range []Loss{Squared, Huber, Tukey} {
		p := Parameters{Loss: loss, LossScale: 2}
		for _, chi2 := range []float64{0.01, 1, 3.9, 4, 4.1, 100} {
			expected := (ApplyLoss(&p, chi2+1e-6) - ApplyLoss(&p, chi2-1e-6)) / 2e-6
			if slope := ComputeLossSlope(&p, chi2); !(math.Abs(slope-expected) < 1e-6) {
				t.Errorf("loss %d at %g: slope %g, expected %g", loss, chi2, slope, expected)
			}
		}
	}
}
