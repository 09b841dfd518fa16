package compute

// MaxTerms bounds the terms of an energy.
const MaxTerms = 16

// Constants of the minimisers.
const (
	// HistorySize is the number of (s, y) pairs that L-BFGS keeps. More save no steps.
	HistorySize = 2
	// MaxBacktracks is how often a step is halved before it is rejected.
	MaxBacktracks = 24
	// StepRecovery makes L-BFGS's initial step length grow by 2^StepRecovery after an accepted step,
	// capped at 1. Near a discontinuity of the energy every step is short, and would backtrack again.
	StepRecovery = 2
	// RestartInterval is the number of CG steps after which CG restarts from its residual. In float32
	// its recurrences drift, and it would diverge after a few hundred steps.
	RestartInterval = 64
	// LinearTolerance is the relative squared residual at which CG pauses until its next restart.
	LinearTolerance = 1e-7
	// MaxIterates bounds the length of Job.IterateBuffers.
	MaxIterates = 16
	// MinCurvature is the smallest s·y, y·y or p·Ap that is used.
	MinCurvature = 1e-30
	// ScaleSmoothing is the newest pair's weight in L-BFGS's initial scale. At the usual 1, the scale
	// fluctuates, and a rounding difference soon grows to the size of a step.
	ScaleSmoothing = 0.2
)

// The programs of an energy and of the minimisers index their buffers alike: the work buffers, the
// energy's inputs, Gauss-Newton's linearisation, then scratch.
const (
	// L-BFGS holds its latest unknowns, newest first, in the slots from CurrentSlot to TrialSlot,
	// and their preconditioned gradients likewise from GradientSlot. A trial overwrites the oldest.
	// With a preconditioner, the raw gradients of the current unknown and the trial have slots too.
	CurrentSlot         = 0
	TrialSlot           = HistorySize
	GradientSlot        = HistorySize + 1
	RawGradientSlot     = 2 * (HistorySize + 1)
	NextRawGradientSlot = RawGradientSlot + 1
	WorkBufferCount     = RawGradientSlot + 2

	// Gauss-Newton uses CurrentSlot, TrialSlot and these. Its CG updates the matrix's products with
	// the residual and the direction by recurrence (Ghysels and Vanroose's pipelining), so that a step
	// is one program and one reduction. That program reads ProductSlot and writes NextProductSlot,
	// which are then swapped.
	DeltaSlot           = CurrentSlot + 1 // separate from the unknown, whose rounding would absorb small steps
	ResidualSlot        = GradientSlot
	DirectionSlot       = GradientSlot + 1
	ResidualProductSlot = GradientSlot + 2
	ProductSlot         = RawGradientSlot
	NextProductSlot     = NextRawGradientSlot
)

// The first sums of Evaluate and Linearise; one for each term follows. g is the new gradient, and s
// and y are the changes of unknown and gradient in each step, newest first. Products of g or y with
// either are taken through the preconditioner, as are those in State.
const (
	StepSum           = iota // s[0]·s[0]
	GradientSum              // the squared norm of the preconditioned g
	SYSum                    // s[0]·y[0]
	YYSum                    // y[0]·y[0]
	SGSum                    // s[k]·g, for each pair
	YGSum             = SGSum + HistorySize
	EvaluateSumCount  = YGSum + HistorySize
	LineariseSumCount = GradientSum + 1
)

// The sums of Product, for CG's residual r, direction p and product q.
const (
	RRSum = iota
	PQSum
	RQSum
	QQSum
	ProductSumCount
)

// Constant is a constant that device code shares.
type Constant[T int | float64] struct {
	Name  string
	Value T
}

// ListConstants returns the constants from which gpu/constants_gen.h is generated.
func ListConstants() ([]Constant[int], []Constant[float64]) {
	integers := []Constant[int]{
		{"MaxBuffers", MaxBuffers}, {"MaxParams", MaxParams}, {"MaxTerms", MaxTerms}, {"TileWidth", TileWidth},
		{"PatchHalo", PatchHalo}, {"MaxPatches", MaxPatches}, {"MaxPatchRows", MaxPatchRows},
		{"HistorySize", HistorySize}, {"MaxBacktracks", MaxBacktracks}, {"StepRecovery", StepRecovery},
		{"RestartInterval", RestartInterval}, {"MaxIterates", MaxIterates},
		{"CurrentSlot", CurrentSlot}, {"TrialSlot", TrialSlot}, {"GradientSlot", GradientSlot},
		{"RawGradientSlot", RawGradientSlot}, {"NextRawGradientSlot", NextRawGradientSlot}, {"WorkBufferCount", WorkBufferCount},
		{"DeltaSlot", DeltaSlot}, {"ResidualSlot", ResidualSlot}, {"ProductSlot", ProductSlot}, {"NextProductSlot", NextProductSlot},
		{"StepSum", StepSum}, {"GradientSum", GradientSum}, {"SYSum", SYSum}, {"YYSum", YYSum}, {"SGSum", SGSum}, {"YGSum", YGSum},
		{"EvaluateSumCount", EvaluateSumCount}, {"LineariseSumCount", LineariseSumCount},
		{"RRSum", RRSum}, {"PQSum", PQSum}, {"RQSum", RQSum}, {"QQSum", QQSum},
		{"Running", int(Running)}, {"TargetReached", int(TargetReached)}, {"Stalled", int(Stalled)},
	}
	floats := []Constant[float64]{{"LinearTolerance", LinearTolerance}, {"MinCurvature", MinCurvature}, {"ScaleSmoothing", ScaleSmoothing}}
	return integers, floats
}
