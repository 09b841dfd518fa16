package energy

import (
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// Layer describes a per-pixel quantity that a snapshot can give, at the snapshot's size. Its name
// identifies it. Where the surface has no depth, a depth is 0 and every other layer but the image is NaN.
type Layer struct {
	Name  string // as --layer takes it
	Label string
	Help  string
	Unit  string
	Kind  Kind
	// NeedsTruth says that it exists only for a frame with a true depth.
	NeedsTruth bool
}

// Kind says what a layer's values mean, and so how to show them.
type Kind int

// The kinds.
const (
	DepthKind     Kind = iota // z in metres
	SignedKind                // zero is neutral
	MagnitudeKind             // never negative
	FractionKind              // from 0 to 1
	GreyKind                  // linear light
	ColourKind                // linear RGB, three channels
	NormalKind                // unit vectors in the camera's frame, three channels
)

// Channels returns the number of values that the layer has at each pixel.
func (l *Layer) Channels() int {
	if l.Kind == ColourKind || l.Kind == NormalKind {
		return 3
	}
	return 1
}

// LayerSource says how an energy computes a layer.
type LayerSource struct {
	*Layer
	// Stage names the stage that must have run once before the layer exists.
	Stage string
	// IsAvailable, if set, is a further condition.
	IsAvailable func(Context) bool
	// Compute returns the channels. The solver overwrites the pixels without depth.
	Compute func(Context) []*compute.DeviceImage
}

// The layers that several energies have.
var (
	ShadingLayer = &Layer{Name: "shading", Label: "Predicted shading", Help: "The surface under the fitted light.", Kind: GreyKind}
	AlbedoLayer  = &Layer{Name: "albedo", Label: "Albedo", Help: "The image divided by the shading.", Kind: ColourKind}
	TrustLayer   = &Layer{Name: "trust", Label: "Trust", Help: "How far shading may shape the surface.", Kind: FractionKind}
	EdgesLayer   = &Layer{Name: "edges", Label: "Edge masks", Help: "1 where a depth or albedo edge cuts the shading term.", Kind: FractionKind}
)

// ComputeShading computes [ShadingLayer]: the unknown's surface under the pipeline's light, in the
// image's units.
func ComputeShading(c Context) []*compute.DeviceImage {
	normals := c.Inputs.ComputeNormals(c.Scope, c.Pipeline.ComputeDepth(c.Scope, c.Unknown))
	return []*compute.DeviceImage{kernel.Shade{Normal: normals, Light: c.Pipeline.Status().Light}.Run(c.Scope).Shading}
}

// ComputeAlbedo computes [AlbedoLayer].
func ComputeAlbedo(c Context) []*compute.DeviceImage {
	albedo := c.Inputs.ComputeAlbedo(c.Scope, ComputeShading(c)[0])
	return albedo[:]
}

// FromPipeline adapts a method that computes a one-channel layer to [LayerSource.Compute].
func FromPipeline[P Pipeline](method func(P, Context) *compute.DeviceImage) func(Context) []*compute.DeviceImage {
	return func(c Context) []*compute.DeviceImage { return []*compute.DeviceImage{method(c.Pipeline.(P), c)} }
}
