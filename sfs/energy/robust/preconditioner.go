package robust

import (
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// getPreconditionerTaps returns a wide blur, which narrows for a sharp input, whose noise lies in the finest
// modes. Either keeps about a tenth of the finest stripes.
func (p *pipeline) getPreconditionerTaps() [3]float64 {
	return [...]float64{0.58 - 0.17*p.sharpness, 0.28 * (1 - p.sharpness), 0.1 * (1 - p.sharpness)}
}

func (p *pipeline) computeUnknownScale(s *compute.Scope) *compute.DeviceImage {
	t := p.parameters
	k := kernel.RobustUnknownScale{
		Links: p.links, Depth: p.Inputs.Depth, LogDepth: p.logDepth, Camera: p.Inputs.Camera.Array(),
		Trust: p.trust, Light: p.light, LogEpsilon: t.LogEpsilon, ShadingSoftness: t.ShadingSoftness, DiffusionTensor: p.diffusionTensor,
		Shading: p.getImageWeight(), Smooth: p.Values.Weight(energy.SmoothTerm),
		Fit: max(1, p.Values.Weight(energy.FitTerm)*p.fitStrength), // where the fit is weak, the prior holds the surface
	}
	return k.Run(s).Scale
}
