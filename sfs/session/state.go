package session

import (
	"github.com/chiaro/chiaro/sfs"
)

// Activity is what the solver is doing.
type Activity int

// The activities.
const (
	Idle    Activity = iota
	Solving          // at full speed, to the end
	Playing          // slowly enough to watch
	Seeking          // replaying to an iteration
)

// Run is a solve, seen at one point.
type Run struct {
	// Snapshot is the point, or nil where there is no run.
	Snapshot *sfs.Snapshot
	// Records reach as far as the job has been solved, which may be past the snapshot.
	Records []sfs.Record
	// Stop is why the records end, and empty where the job has not been solved to its end.
	Stop sfs.Stop
}

// State is what a session has to show.
type State struct {
	Shown Run
	// Start is iteration 0 of the shown run, or nil before its stages have run.
	Start *sfs.Snapshot
	// Preview says that Shown and Start are of the newest job at a reduced size, and that its result will replace them.
	Preview  bool
	Activity Activity
	// Pending is set while commands are waiting or being carried out.
	Pending bool
	Backend sfs.Backend
	// FallbackCause is the failure of the first back end, once the session has moved to the CPU.
	FallbackCause error
	// Err is why the newest job could not be solved.
	Err error
	// SeekIteration is the iteration that a slow seek has reached.
	SeekIteration int
	// TimelineBytes is the memory that the timeline holds, in bytes.
	TimelineBytes int64
}

// Release gives up the state's snapshots.
func (s State) Release() {
	s.Shown.Snapshot.Release()
	s.Start.Release()
}
