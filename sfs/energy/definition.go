package energy

import (
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/raster"
)

// Definition declares an energy. It is read-only.
type Definition struct {
	// Name is the value of --energy.
	Name string
	// Terms is in the order of records and tables.
	Terms []Term
	// Stages run in order before the first outer iteration, and again before each later one.
	Stages     []Stage
	Inputs     []Input
	Layers     []LayerSource
	Parameters []Parameter
	// DefaultIterations is the default of --iterations, if it is not the general one.
	DefaultIterations int
	// Upsamples allows the result to have the size of a larger image. Such a run has two passes, each
	// with a pipeline of its own: at the size of the depth, and then at the result's.
	Upsamples bool
	// RegistersImage lets the solver estimate and undo a shift and a scale of the image.
	RegistersImage bool
	// PeakImageCount bounds the device images that a solve holds at once, with either minimiser. Frames
	// that would exceed the memory limit are refused by it.
	PeakImageCount int

	// New returns the pipeline of a run in which no stage has run.
	New func(Config) Pipeline
	// ExtendObjective, if set, replaces the pipeline's objective after the last stage of each outer
	// iteration. The solver retains the inputs of the objective that it returns.
	ExtendObjective func(Context, compute.Objective) (compute.Objective, error)
	Extensibility   Extensibility
}

// Term declares one summand of an energy. It yields the setting NAME-weight, a curve, the layer
// NAME-residual, a CSV column and a key in each record of run.json.
type Term struct {
	// Name is the term's name in the energy's kernel specification.
	Name  string
	Label string
	// Help describes the effect of the weight.
	Help string
	// SliderOrder sorts the weights among the settings, lowest first.
	SliderOrder int
	// AppliesTo, if set, reports whether a frame has the input that the term needs.
	AppliesTo func(*Frame) bool
}

// Weight returns the parameter that multiplies the term's calibrated strength: 1 suits any unit,
// distance, resolution and exposure, and 0 switches the term off.
func (t Term) Weight() Parameter {
	return Parameter{Name: t.Name + "-weight", Label: t.Label, Help: t.Help, Group: WeightsGroup, Default: 1, Max: 100}
}

// The terms that several energies have. Their weights keep their values when the energy changes.
var (
	FitTerm     = Term{Name: "fit", Label: "Fit to depth", Help: "More keeps the surface closer to the sensor's depth.", SliderOrder: -1}
	SmoothTerm  = Term{Name: "smooth", Label: "Smoothness", Help: "More removes noise and terraces, and then detail.", SliderOrder: -2}
	ShadingTerm = Term{Name: "shading", Label: "Shading", Help: "More draws more detail from the image; 0 uses the depth alone.", SliderOrder: -3}
)

// Input declares an optional entry of [Frame.Extra].
type Input struct {
	Name, Help string
	// Channels lists the channel counts that are accepted.
	Channels []int
	// MatchesDepthSize rejects a map whose size is not the depth's.
	MatchesDepthSize bool
	// Validate, if set, checks the values.
	Validate func(*raster.Map) error
}

// Stage declares one step of a pipeline, which users can run on its own.
type Stage struct {
	Name string
	// Once omits the stage from all outer iterations but the first.
	Once bool
	// Run returns the pipeline as it is after the stage.
	Run func(Context) Pipeline
}

// NewStage returns a stage that applies run to a copy of the pipeline in every outer iteration.
func NewStage[P Pipeline](name string, run func(*P, Context)) Stage {
	return Stage{Name: name, Run: func(c Context) Pipeline {
		pipeline := c.Pipeline.(P)
		run(&pipeline, c)
		return pipeline
	}}
}

// NewSetupStage is [NewStage] for a stage that runs in the first outer iteration only.
func NewSetupStage[P Pipeline](name string, run func(*P, Context)) Stage {
	stage := NewStage(name, run)
	stage.Once = true
	return stage
}

// Config holds what is constant during a run.
type Config struct {
	Inputs *Inputs
	Values Values
	// FixedLight, if set, is used in place of a fitted light.
	FixedLight *Light
	// GetSensorPass is set in the pass at a larger image's size. It returns the outcome of the pass
	// before, at the size of the depth. The device images of that pipeline have been released.
	GetSensorPass func() (Pipeline, *raster.Map)
}

// Context is the argument of a stage and of a layer's computation.
type Context struct {
	Config
	// Scope owns the images that are allocated during the call.
	Scope    *compute.Scope
	Pipeline Pipeline
	// Unknown is the minimiser's current iterate, or the pipeline's Status.Start before there is one.
	Unknown        *compute.DeviceImage
	OuterIteration int
}

// Pipeline is the state of an energy between stages. It must be a struct value, since a snapshot
// keeps a copy of it. The device images in its fields are retained for as long as such a copy lives;
// see [RetainImages].
type Pipeline interface {
	Status() Status
	// CountSteps returns the minimiser's steps in an outer iteration, or [Unlimited] for the last.
	CountSteps(outerIteration int) int
	// Objective binds the energy to its inputs. It is called after the last stage.
	Objective() compute.Objective
	// ComputeDepth converts an unknown to metres.
	ComputeDepth(s *compute.Scope, unknown *compute.DeviceImage) *compute.DeviceImage
}

// Unlimited is the step count of the outer iteration that takes all remaining steps.
const Unlimited = math.MaxInt32

// Status is what the solver reads from a pipeline.
type Status struct {
	// Start is the initial unknown, and nil until a stage has computed it.
	Start *compute.DeviceImage
	// Unit is the change of the unknown that moves the surface by one footprint.
	Unit  float64
	Light Light
	// Notes are sentences for the user, such as why no light could be fitted.
	Notes []string
}
