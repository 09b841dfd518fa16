package sfs

import (
	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/raster"
)

// The value types of the API. They are defined in packages that the energies import too, and are
// named here so that a program needs only this one.
type (
	// Map is a raster of floats on the host.
	Map = raster.Map
	// Camera is a pinhole camera without distortion, in pixels.
	Camera = camera.Pinhole
	// Frame is one view to refine.
	Frame = energy.Frame
	// Light holds the coefficients of second-order spherical harmonics.
	Light = energy.Light
	// Term declares one summand of an energy.
	Term = energy.Term
	// Layer describes a per-pixel quantity that a [Snapshot] can give.
	Layer = energy.Layer
	// Kind says what a layer's values mean.
	Kind = energy.Kind
	// Group is a section of the settings.
	Group = energy.Group
)

// The limits on the size of a map, and the depth discontinuity threshold in footprints.
const (
	MaxSide   = raster.MaxSide
	MaxPixels = raster.MaxPixels
	StepSlope = camera.StepSlope
)

// The kinds of layer.
const (
	DepthKind     = energy.DepthKind
	SignedKind    = energy.SignedKind
	MagnitudeKind = energy.MagnitudeKind
	FractionKind  = energy.FractionKind
	GreyKind      = energy.GreyKind
	ColourKind    = energy.ColourKind
	NormalKind    = energy.NormalKind
)

// The groups of settings.
const (
	InputGroup      = energy.InputGroup
	LightGroup      = energy.LightGroup
	WeightsGroup    = energy.WeightsGroup
	SolverGroup     = energy.SolverGroup
	ParametersGroup = energy.ParametersGroup
)

// LightBasis names the functions of the unit normal that the coefficients of a [Light] multiply.
var LightBasis = energy.LightBasis

// NewMap returns a map of zeros.
func NewMap(width, height, channels int) *Map { return raster.New(width, height, channels) }

// IsDepth reports whether a value is a depth, and not one of the markers of a hole.
func IsDepth(z float32) bool { return raster.IsDepth(z) }
