package sfs

import "time"

// Stop is the reason why a run ended, and empty while it has not.
type Stop string

// The reasons.
const (
	Running        Stop = ""
	IterationLimit Stop = "iteration limit"
	TargetReached  Stop = "target energy reached"
	Converged      Stop = "converged"
)

// Progress says how far a run has come.
type Progress struct {
	Next Stage // the stage that runs next
	// Preparing is true while there is no objective: until the first outer iteration's last stage has
	// run, and between the stages of a later one.
	Preparing  bool
	Iteration  int
	LinearStep int // CG steps taken toward the next Gauss-Newton step
	// Records has an entry k for the depth after k steps, once there has been an objective.
	Records []Record
	Stop    Stop
	// SolveTime is the minimiser's time alone, on the host's clock; StageTimes includes it.
	SolveTime time.Duration
	// StageTimes follows [Options.Stages].
	StageTimes []StageTime
}

// StageTime is the time that a stage has taken, over all outer iterations.
type StageTime struct {
	Stage Stage
	Time  time.Duration
}

// Time is that of all stages together.
func (p Progress) Time() (total time.Duration) {
	for _, stage := range p.StageTimes {
		total += stage.Time
	}
	return total
}

// Accuracy returns the latest error against the truth, or nil.
func (p Progress) Accuracy() *Accuracy {
	if len(p.Records) == 0 {
		return nil
	}
	return p.Records[len(p.Records)-1].Error
}
