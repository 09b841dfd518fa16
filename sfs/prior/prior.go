// Package prior is the learned surface prior. Two small networks, trained on procedural scenes by the
// program in the directory train, run once for a frame. The outline network gives each pixel of an
// upsampled depth to one side of a depth step. The surface network predicts slopes, their expected
// error, and the sensor's blur and noise.
//
// A log depth is fx log(z) up to a constant, so its unit is the footprint and its differences are slopes.
package prior

import (
	_ "embed"
	"sync"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/prior/network"
)

// LinkThreshold is the difference of log depth beyond which the networks take neighbours for different surfaces.
const LinkThreshold = 12

var (
	//go:embed surface.weights
	surfaceWeights []byte
	//go:embed outline.weights
	outlineWeights []byte

	loadSurfaceNetwork = sync.OnceValues(func() (*network.Network, error) { return network.Parse(surfaceWeights) })
	loadOutlineNetwork = sync.OnceValues(func() (*network.Network, error) { return network.Parse(outlineWeights) })
)

// View is what both networks see besides the log depth, at the size of the result.
type View struct {
	// Depth is positive at the pixels that have depth.
	Depth *compute.DeviceImage
	Image [3]*compute.DeviceImage
	// Known is 1 where Image has a colour.
	Known *compute.DeviceImage
	// Exposure is the image's mean luminance. With 0 the networks work without the image.
	Exposure float64
	// Zoom is the number of the result's pixels along one of the sensor's.
	Zoom float64
}

// maxZoom is the largest zoom in training.
const maxZoom = 8

func (v View) computeColour(s *compute.Scope) [3]*compute.DeviceImage {
	k := kernel.PriorColour{Image: v.Image, Depth: v.Depth, Known: v.Known}
	if v.Exposure > 0 {
		k.Scale = 1 / max(v.Exposure, 1e-20)
	}
	return k.Run(s).Colour
}

// infer runs a network, drops its features, and copies its output images into outputs.
func infer(s *compute.Scope, load func() (*network.Network, error), features, outputs []*compute.DeviceImage) {
	n, err := load()
	if err != nil {
		s.Fail(err)
		return
	}
	copy(outputs, s.Infer(n, features))
	s.Drop(features...)
}
