package robust

import (
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/prior"
	"github.com/chiaro/chiaro/sfs/raster"
)

// adoptSensorPass takes over the surface and the light of the pass at the sensor's size. What is left
// to solve is then as local as it is at that size, however large the image.
func (p *pipeline) adoptSensorPass() {
	coarse, depth := p.GetSensorPass()
	p.lighting, p.status.Notes = coarse.(pipeline).lighting, coarse.Status().Notes
	p.logImage, p.chromaWeight = nil, [2]*compute.DeviceImage{}
	p.coarseLogDepth = p.convertSensorDepth(depth)
}

// convertSensorDepth returns the log depth of a depth of the sensor's size, in footprints of the result's
// pixels and with NaN in holes.
func (p *pipeline) convertSensorDepth(depth *raster.Map) *raster.Map {
	in, logDepth := p.Inputs, raster.New(depth.Width, depth.Height, 1)
	parallel.For(depth.Height, func(y int) {
		for i := y * depth.Width; i < (y+1)*depth.Width; i++ {
			if logDepth.Values[i] = float32(math.NaN()); raster.IsDepth(depth.Values[i]) {
				logDepth.Values[i] = float32(in.Camera.Fx * math.Log(float64(depth.Values[i])/in.Distance))
			}
		}
	})
	return logDepth
}

// correctCoarseShape returns the upsampled prior with its mean over each of the sensor's pixels moved to the
// pass at that size. A large difference comes from a mixed pixel at a depth step, and is rejected.
func (p *pipeline) correctCoarseShape(s *compute.Scope, key priorKey) *compute.DeviceImage {
	coarse, t := p.coarseLogDepth, p.parameters
	// That pass knows more than the prior only where its light explains the image and the sensor is blurred.
	share := float32((1 - ramp(p.unexplained, t.CorrectionUnexplained, 1.5*t.CorrectionUnexplained)) * ramp(p.prior.Blur/p.zoom, t.AreaBlur, 1.3*t.AreaBlur))
	if share == 0 || p.getImageWeight() == 0 {
		return p.prior.integral
	}
	means := energy.Cached(p.Inputs, "prior means", key, func(s *compute.Scope) *raster.Map {
		values := kernel.Blank{Depth: p.Inputs.Depth, Value: p.prior.integral, Fill: math.NaN()}.Run(s).Value.Values()
		integral := raster.Map{Width: s.Width, Height: s.Height, Channels: 1, Values: values}
		return integral.ResampleAxes(coarse.Width, coarse.Height, averageArea)
	})
	correction, limit := raster.New(coarse.Width, coarse.Height, 1), float32(t.CorrectionLimit*p.zoom)
	for i, mean := range means.Values {
		if difference := coarse.Values[i] - mean; !math.IsNaN(float64(difference)) {
			squared := difference * difference / (limit * limit)
			correction.Values[i] = share * difference / (1 + squared*squared)
		}
	}
	return kernel.PriorSum{LogDepth: p.prior.integral, Offset: prior.Interpolate(s, correction)}.Run(s).LogDepth
}

// averageArea is a [raster.LineFilter] that weighs each sample by the length that it shares with the pixel.
func averageArea(line []float32, stride, count, i, n int) (mean float32) {
	for k := i * count / n; k*n < (i+1)*count; k++ {
		mean += line[k*stride] * float32(min((k+1)*n, (i+1)*count)-max(k*n, i*count))
	}
	return mean / float32(count)
}
