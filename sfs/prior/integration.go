package prior

import (
	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// WithNormals moves the slopes by share toward those of a normal map, whose expected error is
// normalError radians. Pixels whose normal is zero or does not face the camera keep theirs.
func (p Prediction) WithNormals(s *compute.Scope, view View, intrinsics camera.Pinhole, normals [3]*compute.DeviceImage, share, normalError float64) Prediction {
	mixed := kernel.PriorUseNormals{
		Depth: view.Depth, Camera: intrinsics.Array(), Normal: normals, Slopes: p.Slopes, SlopeError: p.SlopeError, NormalError: p.NormalError, Share: share, Error: normalError,
	}.Run(s)
	p.Slopes, p.SlopeError, p.NormalError = mixed.Slopes, mixed.SlopeError, mixed.NormalError
	p.GivenShare = share * mixed.KnownCount / max(mixed.Count, 1)
	return p
}

// WithConfidence discounts the prediction where the sensor's confidence is below 1.
func (p Prediction) WithConfidence(s *compute.Scope, view View, confidence *compute.DeviceImage) Prediction {
	filled := kernel.PriorUseConfidence{Depth: view.Depth, Confidence: confidence, Slopes: p.Slopes, DepthError: p.DepthError, Stride: wideStride}.Run(s)
	p.Slopes, p.DepthError = filled.Slopes, filled.DepthError
	return p
}

// FillUnreliable continues a log depth from its reliable pixels into the others, without a network.
// ones is 1 at the pixels that have depth.
func FillUnreliable(s *compute.Scope, links [2]*compute.DeviceImage, logDepth, ones, confidence *compute.DeviceImage, stepCount int) *compute.DeviceImage {
	slopes := kernel.PriorSlopes{Links: links, LogDepth: logDepth}.Run(s).Slopes
	exact := Prediction{Slopes: slopes, LogDepth: logDepth, SlopeError: [2]*compute.DeviceImage{ones, ones}, DepthError: ones, Noise: ones}
	return exact.WithConfidence(s, View{Depth: ones}, confidence).Integrate(s, links, Integration{Screening: 10, StepCount: stepCount})
}

// Integration holds the settings of [Prediction.Integrate].
type Integration struct {
	// Screening is the weight of the predicted log depth.
	Screening float64
	// Exponent is the power by which a slope's weight falls with its expected error.
	Exponent float64
	// StepCount is rounded up to an even number.
	StepCount int
}

// Integrate moves the predicted log depth toward the one that best fits the slopes, by the
// Jacobi-preconditioned Chebyshev iteration, which needs no dot products.
func (p Prediction) Integrate(s *compute.Scope, links [2]*compute.DeviceImage, settings Integration) *compute.DeviceImage {
	system := kernel.PriorSystem{
		Links: links, Slopes: p.Slopes, SlopeError: p.SlopeError, LogDepth: p.LogDepth, DepthError: p.DepthError,
		Noise: p.Noise, Screening: settings.Screening, Exponent: settings.Exponent,
	}.Run(s)
	relax := kernel.PriorRelax{
		Weights: system.Weights, RightSide: system.RightSide, InverseDiagonal: system.InverseDiagonal, Offset: system.Zero, Previous: system.Zero,
	}
	// The eigenvalues lie in (0, 2). Those above minEigenvalue are damped by a factor of about 200.
	minEigenvalue := min(18/float64(settings.StepCount*settings.StepCount), 1)
	centre, radius := 1+minEigenvalue/2, 1-minEigenvalue/2
	rho, step, momentum := radius/centre, 1/centre, 0.0
	for first := 0; first < settings.StepCount; first += len(relax.Steps) {
		for i := range relax.Steps {
			nextRho := 1 / (2*centre/radius - rho)
			relax.Steps[i], relax.Momenta[i] = step, momentum
			rho, step, momentum = nextRho, 2*nextRho/radius, nextRho*rho
		}
		result := relax.Run(s)
		s.Drop(relax.Previous, relax.Offset)
		relax.Previous, relax.Offset = result.Previous, result.Offset
	}
	logDepth := kernel.PriorSum{LogDepth: p.LogDepth, Offset: relax.Offset}.Run(s).LogDepth
	s.Drop(system.Weights[0], system.Weights[1], system.RightSide, system.InverseDiagonal, relax.Previous, relax.Offset)
	return logDepth
}
