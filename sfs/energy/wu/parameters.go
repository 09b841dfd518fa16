package wu

import "github.com/chiaro/chiaro/sfs/energy"

// parameters holds every constant of the energy. Lengths are in footprints and luminance is in units
// of the exposure, so that the defaults hold at any distance and exposure.
type parameters struct {
	Fit              float64 `name:"wu-fit" default:"0.006" range:"0,10" help:"Strength of the fit term, unless an Opt input set gives it."`
	Smooth           float64 `name:"wu-smooth" default:"0.04" range:"0,10" help:"Strength of the smoothness term, unless an Opt input set gives it."`
	Shading          float64 `name:"wu-shading" default:"1" range:"0,1000" help:"Strength of the shading term, unless an Opt input set gives it."`
	Discontinuity    float64 `name:"wu-discontinuity" default:"8" range:"0.1,1000" help:"Depth difference, in footprints, from which a pixel has no smoothness term."`
	OptDiscontinuity float64 `name:"wu-opt-discontinuity" default:"0.01" range:"0.0001,10" help:"The same threshold for an Opt input set, in metres."`

	stageParameters
}

// stageParameters holds the constants of the stages.
type stageParameters struct {
	FilterRange       float64 `name:"wu-filter-range" default:"8" range:"0.01,100" help:"Depth difference, in footprints, at which the depth filter's weight reaches 0."`
	LightRidge        float64 `name:"wu-light-ridge" default:"1e-5" range:"0,1" help:"Ridge regularisation of the light's non-constant coefficients."`
	MinNormalVariance float64 `name:"wu-min-normal-variance" default:"0.008" range:"0,1" help:"Variance of the normals below which no light is fitted; 0.008 is about 5 degrees."`
	MinAlbedo         float64 `name:"wu-min-albedo" default:"0.02" range:"0.0001,1" help:"Lower clamp on a known albedo's luminance, before the image is divided by it."`
	BrightnessEdge    float64 `name:"wu-brightness-edge" default:"0.2" range:"0,100" help:"Relative change of the albedo's brightness that masks a shading difference."`
	ChromaEdge        float64 `name:"wu-chroma-edge" default:"0.04" range:"0,1" help:"Change of the albedo's chromaticity that masks a shading difference."`
	AlbedoEpsilon     float64 `name:"wu-albedo-epsilon" default:"0.05" range:"0.0001,10" help:"Added to the albedo's channel sum before edges are detected."`
}

var parameterStruct = energy.DeclareParameters[parameters]()
