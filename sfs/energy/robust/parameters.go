package robust

import "github.com/chiaro/chiaro/sfs/energy"

// parameters holds every constant of the energy, except the stencil sizes in package spec, which are
// compiled into the kernels. Log depths are in footprints, the fit term has the weight 1, and the
// image is the logarithm of a luminance whose mean is 1.
type parameters struct {
	DeblurSteps int `name:"deblur-steps" default:"12" range:"1,1000" help:"Steps of the first outer iteration, which has no shading term unless the prior is on."`
	RefitSteps  int `name:"refit-steps" default:"8" range:"1,1000" help:"Steps of each later outer iteration but the last."`
	RefitCount  int `name:"refit-count" default:"1" range:"0,100" help:"Outer iterations after the first with a shading term; the last takes all remaining steps."`

	// The prior. Its strengths replace those without it as its weight rises to 1.
	PriorStrength         float64 `name:"prior-strength" default:"5.5" range:"0,10000" help:"Strength of the prior's slopes at reference-normal-error."`
	ReferenceNormalError  float64 `name:"reference-normal-error" default:"4" range:"0.1,90" help:"Expected error of the prior, in degrees, for which the strengths are given."`
	MinNormalError        float64 `name:"min-normal-error" default:"0.7" range:"0.01,90" help:"Expected error, in degrees, below which the prior's weight stops rising."`
	PriorWeightPower      float64 `name:"prior-weight-power" default:"1.3" range:"0,2" help:"Exponent by which the prior's weight falls with its expected error."`
	PriorSlopePower       float64 `name:"prior-slope-power" default:"0.3" range:"0,4" help:"Exponent by which the prior's weight falls on a slope."`
	PriorFitStrength      float64 `name:"prior-fit-strength" default:"1.6" range:"0,100" help:"Strength of the fit term with the prior."`
	HalfFitNoise          float64 `name:"half-fit-noise" default:"0.58" range:"0.001,1000" help:"Mean noise of the frame, in the sensor's footprints, that halves that strength."`
	PriorSmoothStrength   float64 `name:"prior-smooth-strength" default:"130" range:"0,10000" help:"Strength of the smoothness term with the prior."`
	SmoothNoisePower      float64 `name:"smooth-noise-power" default:"1" range:"0,4" help:"Exponent by which it rises with the frame's mean noise beyond half-fit-noise."`
	PriorShadingStrength  float64 `name:"prior-shading-strength" default:"1050" range:"0,100000" help:"Strength of the shading term with the prior."`
	PriorTemporalStrength float64 `name:"prior-temporal-strength" default:"12" range:"0,10000" help:"Strength of the temporal term with the prior."`
	IntegrationScreening  float64 `name:"integration-screening" default:"0.01" range:"0.0001,100" help:"Weight of the network's depth when its slopes are integrated."`
	IntegrationSteps      int     `name:"integration-steps" default:"24" range:"1,1000" help:"Chebyshev steps of that integration at the sensor's size."`
	IntegrationPower      float64 `name:"integration-power" default:"1.6" range:"0,4" help:"Exponent by which a slope's weight in it falls with its expected error."`
	ReferenceAlbedoChange float64 `name:"reference-albedo-change" default:"0.013" range:"0.0001,100" help:"Predicted change of the log albedo from which the shading's weight falls."`
	AlbedoTrustPower      float64 `name:"albedo-trust-power" default:"0.19" range:"0,4" help:"Exponent by which it falls with the square of that change."`
	AlbedoCutPower        float64 `name:"albedo-cut-power" default:"0.24" range:"0,4" help:"A further exponent, which also applies where the light is fitted."`
	NormalsShare          float64 `name:"normals-share" default:"1" range:"0,1" help:"Share of a given normal map in the prior's slopes."`
	NormalsError          float64 `name:"normals-error" default:"2" range:"0.01,90" help:"Expected error of a given normal map, in degrees."`

	// Sharp inputs, and the sensor without the prior.
	SharpBlur             float64 `name:"sharp-blur" default:"1.1" range:"0,4" help:"Measured blur, in pixels, up to which an input may count as sharp."`
	AssumedBlur           float64 `name:"assumed-blur" default:"2.3" range:"0,4" help:"Blur of a noisy sensor, in its pixels, where the prior does not measure it."`
	InitialBlur           float64 `name:"initial-blur" default:"1.5" range:"0,4" help:"Blur of the initial surface of such a sensor."`
	UnblurredFitFactor    float64 `name:"unblurred-fit-factor" default:"10" range:"1,1000" help:"Factor on the fit of a noisy input whose measured blur is below sharp-blur."`
	SharpRoughness        float64 `name:"sharp-roughness" default:"0.15" range:"0.001,10" help:"Pixel-to-pixel noise, in footprints, up to which an input counts as free of blur."`
	BlurredRoughness      float64 `name:"blurred-roughness" default:"0.2" range:"0.001,10" help:"That noise from which it has the assumed blur and the normal fit weight."`
	RoughnessPower        float64 `name:"roughness-power" default:"5" range:"0,16" help:"Exponent by which the weight of a sharp input's fit rises as that noise falls."`
	UnitFitRoughness      float64 `name:"unit-fit-roughness" default:"0.235" range:"0.001,10" help:"That noise at which the weight is 1."`
	MaxFitStrength        float64 `name:"max-fit-strength" default:"100000" range:"1,1000000" help:"Upper bound on that weight."`
	CorrectionUnexplained float64 `name:"correction-unexplained" default:"0.55" range:"0,10" help:"Unexplained share of the image up to which an upsampled prior follows the pass at the sensor's size."`
	AreaBlur              float64 `name:"area-blur" default:"0.48" range:"0,4" help:"Measured blur, in the sensor's pixels, up to which they count as exact means over their area."`
	CorrectionLimit       float64 `name:"correction-limit" default:"3" range:"0.01,1000" help:"Difference from that pass, in the sensor's footprints, beyond which a pixel counts as mixed."`

	// The fit and temporal terms.
	SensorBlur       float64 `name:"sensor-blur" default:"4" range:"0,4" group:"Input" label:"Sensor blur" help:"The most blur to undo in the depth, as a standard deviation in its pixels."`
	Sharpen          float64 `name:"sharpen" default:"0.13" range:"0,0.5" help:"Half the share of the blur's variance that is removed from the input by unsharp masking."`
	CurvatureShare   float64 `name:"curvature-share" default:"0.55" range:"0,2" help:"Share of the prior's curvature that is the smoothness term's target at a larger image's size."`
	NoiseFloor       float64 `name:"noise-floor" default:"0.4" range:"0.001,100" help:"Noise, in footprints, up to which the fit has its full weight."`
	NoisePower       float64 `name:"noise-power" default:"3" range:"0,8" help:"Exponent by which the fit's weight falls beyond noise-floor."`
	NoiseStride      int     `name:"noise-stride" default:"4" range:"1,16" help:"Pixels between the taps that average the noise estimate."`
	NoiseDepthRange  float64 `name:"noise-depth-range" default:"60" range:"1,10000" help:"Depth difference, in footprints, within which such a tap counts."`
	BorderSlopeRatio float64 `name:"border-slope-ratio" default:"0.68" range:"0,2" help:"Ratio of border slope to inner slope below which the border is deblurred too."`
	BorderMaxSlope   float64 `name:"border-max-slope" default:"2" range:"0.1,100" help:"Slope beyond which a row or column gains no weight in that ratio."`
	CoarseFitBlur    float64 `name:"coarse-fit-blur" default:"2.5" range:"0,4" help:"Standard deviation of the fit's blur at a larger image's size without the prior, in its pixels."`
	TemporalStrength float64 `name:"temporal-strength" default:"2" range:"0,100" help:"Strength of the temporal term relative to the fit."`
	MotionThreshold  float64 `name:"motion-threshold" default:"3" range:"0.1,1000" help:"Misfit of the previous surface, in units of the noise, that halves the temporal weight."`

	// The smoothness term.
	SmoothStrength          float64 `name:"smooth-strength" default:"190" range:"0.01,10000" help:"Strength of the smoothness term with an image."`
	DepthOnlySmoothStrength float64 `name:"depth-only-smooth-strength" default:"80" range:"0,10000" help:"Its strength without an image."`
	DeblurSmoothStrength    float64 `name:"deblur-smooth-strength" default:"30" range:"0,10000" help:"Its strength in the first outer iteration."`
	SmoothLossScale         float64 `name:"smooth-loss-scale" default:"0.28" range:"0.001,100" help:"Weighted curvature beyond which its Charbonnier loss is linear."`
	CreaseAnisotropy        float64 `name:"crease-anisotropy" default:"250" range:"0,10000" help:"How far the surface's creases reduce smoothing across them."`
	EdgeAnisotropy          float64 `name:"edge-anisotropy" default:"2500" range:"0,10000" help:"How far the image's edges reduce smoothing across them."`
	DeblurEdgeShare         float64 `name:"deblur-edge-share" default:"0.5" range:"0,1" help:"Share of edge-anisotropy in the first outer iteration."`
	EdgeCurvatureLimit      float64 `name:"edge-curvature-limit" default:"1700" range:"0,100000" help:"Upper bound on an edge's effect, per squared curvature of the depth."`
	ContrastPower           float64 `name:"contrast-power" default:"0.7" range:"0,2" help:"Exponent by which a low-contrast image's edges are amplified."`
	ReferenceContrast       float64 `name:"reference-contrast" default:"0.06" range:"0.001,1" help:"Contrast of the log image at which they are not amplified."`
	MinContrast             float64 `name:"min-contrast" default:"0.01" range:"0.0001,1" help:"Contrast of the log image below which it counts as noise."`

	// The shading term.
	ShadingStrength       float64 `name:"shading-strength" default:"410" range:"0,100000" help:"Weight of a uniform albedo, for a light of strength 1."`
	ShadingLossScale      float64 `name:"shading-loss-scale" default:"1.35" range:"0.01,1000" help:"Weighted change of log albedo beyond which the Cauchy loss saturates."`
	DominantShadingWeight float64 `name:"dominant-shading-weight" default:"6500" range:"1,1000000000" help:"Weight of a frame's shading from which that scale rises, and the prior's strength falls, in proportion."`
	WideWeight            float64 `name:"wide-weight" default:"0.14" range:"0,10" help:"Weight of the albedo's differences over four pixels."`
	LogEpsilon            float64 `name:"log-epsilon" default:"0.07" range:"0.001,1" help:"Added to image and shading before their logarithms, so that dark noise is not contrast."`
	ShadingSoftness       float64 `name:"shading-softness" default:"0.05" range:"0.001,1" help:"Width of the soft clamp that keeps the shading positive."`
	MinLightStrength      float64 `name:"min-light-strength" default:"0.06" range:"0.001,10" help:"Light strength below which the shading weight stops rising."`
	ExplainedPower        float64 `name:"explained-power" default:"1.2" range:"0,4" help:"Exponent by which the weight rises as the light explains more of the image."`
	ReferenceUnexplained  float64 `name:"reference-unexplained" default:"0.6" range:"0.01,2" help:"Unexplained share of the image's gradient for which shading-strength is given."`
	MinUnexplained        float64 `name:"min-unexplained" default:"0.05" range:"0.001,2" help:"Lower clamp on that share."`
	MaxUnexplained        float64 `name:"max-unexplained" default:"1.2" range:"0.001,10" help:"Upper clamp on that share."`
	HalfTrustCorrelation  float64 `name:"half-trust-correlation" default:"0.33" range:"0,1" help:"Correlation of shading and image that halves the weight."`
	TrustAttenuation      float64 `name:"trust-attenuation" default:"17000" range:"0,1000000" help:"How fast trust falls with the blurred albedo's squared gradient."`
	DarkLevel             float64 `name:"dark-level" default:"0.13" range:"1e-6,10" help:"Luminance that halves a pixel's weight."`
	DimShading            float64 `name:"dim-shading" default:"1" range:"0,10" help:"Predicted shading that halves a pixel's weight."`
	ClipFraction          float64 `name:"clip-fraction" default:"0.9999" range:"0.1,2" help:"Fraction of the image's maximum from which a pixel counts as clipped."`
	ChromaSigma           float64 `name:"chroma-sigma" default:"0.08" range:"0.001,100" help:"Change of chromaticity that quarters a difference's weight."`
	MinAlbedo             float64 `name:"min-albedo" default:"0.01" range:"0.0001,1" help:"Luminance of a known albedo below which the pixel is not used."`
	DenoiseWeight         float64 `name:"denoise-weight" default:"25" range:"0,1000" help:"How strongly the image's excess of fine contrast is removed."`
	ShadingFineContrast   float64 `name:"shading-fine-contrast" default:"0.2" range:"0,10" help:"Ratio of fine to wide contrast that shading alone can have."`

	// The light.
	LightRidge           float64 `name:"light-ridge" default:"0.07" range:"0,10" help:"Ridge regularisation of the light's second order."`
	FirstOrderRidgeShare float64 `name:"first-order-ridge-share" default:"0.01" range:"0,1" help:"Share of light-ridge that applies to the first order."`
	KnownAlbedoWeight    float64 `name:"known-albedo-weight" default:"0.5" range:"0,100" help:"Weight of the shading's level, beside its differences, where the albedo is known."`
	LightMemory          float64 `name:"light-memory" default:"5" range:"0,1000" help:"Weight of the previous frame's light as a prior."`
	LightChange          float64 `name:"light-change" default:"0.3" range:"0.001,10" help:"Relative change of the first order that halves light-memory."`
	MinNormalVariance    float64 `name:"min-normal-variance" default:"0.008" range:"0,1" help:"Variance of the normals below which no light is fitted; 0.008 is about 5 degrees."`
	MinCorrelation       float64 `name:"min-correlation" default:"0.035" range:"0,1" help:"Correlation of shading and image below which a fitted light is rejected."`
}

var parameterStruct = energy.DeclareParameters[parameters]()
