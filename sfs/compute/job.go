package compute

// Energy holds the compiled programs of one energy.
type Energy struct {
	Name string
	// Terms names the entries of Record.Terms, and Inspect's costs.
	Terms []string
	// Evaluate computes the gradient at the trial, and L-BFGS's sums.
	Evaluate *Program
	// Linearise starts a linear solve at the trial, and Product is one CG step of it.
	Linearise, Product *Program
	// Inspect reads an unknown and the inputs, and outputs the gradient and each term's cost.
	Inspect *Program
	// InputCount and CachedBufferCount are the numbers of input images, and of buffers in the linearisation.
	InputCount, CachedBufferCount int
}

// Objective is an energy with its inputs.
type Objective struct {
	Energy *Energy
	Inputs []*DeviceImage
	Uniforms
}

// Record describes the unknown after a step. Its layout is that of Record in gpu/abi.h.
type Record struct {
	Terms          [MaxTerms]float64 // 0 beyond the energy's terms
	Step           float64           // the squared norm of the step
	BacktrackCount int64
}

// Energy is the sum of the terms.
func (r Record) Energy() (sum float64) {
	for _, t := range r.Terms {
		sum += t
	}
	return sum
}

// Status is the reason why a job ended.
type Status int32

// The statuses.
const (
	Running       Status = iota // all requested steps were taken
	TargetReached               // the energy is at or below the target
	Stalled                     // no step lowers the energy
)

// State is a minimiser's scalar state. Its layout is that of State in gpu/abi.h.
type State struct {
	Energy float64
	// Scale is L-BFGS's estimate of the inverse curvature, and 0 before the first evaluation.
	Scale float32
	// Rho is 1 / s·y for each pair, newest first, and 0 for a pair that is not used.
	Rho    [HistorySize]float32
	SG, YG [HistorySize]float32
	// SY[i][j] is s[i]·y[j] where pair i is the older, and YY[i][j] is y[i]·y[j].
	SY, YY [HistorySize][HistorySize]float32
	// StepExponent makes the initial length of L-BFGS's next step 2^-StepExponent.
	StepExponent int32
	// LinearIteration counts the CG steps taken toward the next Gauss-Newton step.
	LinearIteration int32
	// Alpha and Beta are the coefficients of the next CG step.
	Alpha, Beta float32
	// ResidualFloor is the squared residual below which CG pauses until its next restart.
	ResidualFloor float32
	Status        Status
}

// Job is a request for some steps of a minimiser.
type Job struct {
	Energy *Energy
	Args   Args
	State  State

	// LinearIterations is the number of CG steps in a Gauss-Newton step, and 0 for L-BFGS.
	LinearIterations int
	// Start means that the objective is new. It is evaluated at the current unknown and recorded
	// before any step, and the history is cleared.
	Start bool
	// FirstStep is the norm of L-BFGS's very first trial step.
	FirstStep float64
	Steps     int
	// SingleLinearIteration limits a Gauss-Newton job to one CG step.
	SingleLinearIteration bool
	Target                float64
	// Cancel, once closed, ends the job early.
	Cancel <-chan struct{}
	// IterateBuffers, if not empty, has a buffer for each step, which receives the unknown after it.
	IterateBuffers []Buffer

	Records []Record
	// Sums is the host-driven minimiser's scratch space, so that a step allocates nothing.
	Sums [EvaluateSumCount + MaxTerms]float64
}

// IsRunning reports whether the job may take another step.
func (j *Job) IsRunning() bool {
	select {
	case <-j.Cancel:
		return false
	default:
		return j.State.Status == Running
	}
}

// RotateHistory makes an accepted trial the current unknown.
func (j *Job) RotateHistory() {
	b := j.Args.Buffers
	if j.LinearIterations > 0 {
		b[CurrentSlot], b[TrialSlot] = b[TrialSlot], b[CurrentSlot]
		return
	}
	for _, ring := range [...][]Buffer{b[:GradientSlot], b[GradientSlot:RawGradientSlot], b[RawGradientSlot:WorkBufferCount]} {
		newest := ring[len(ring)-1]
		copy(ring[1:], ring)
		ring[0] = newest
	}
}

// ResetHistory clears the state but for its scale, and makes the current unknown the trial, so that a
// new objective can be evaluated there.
func (j *Job) ResetHistory() {
	j.State = State{Scale: j.State.Scale}
	rotations := HistorySize
	if j.LinearIterations > 0 {
		rotations = 1
	}
	for range rotations {
		j.RotateHistory()
	}
}
