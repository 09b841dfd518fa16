package session

import (
	"context"
	"math"
	"time"

	"github.com/chiaro/chiaro/sfs"
)

// DefaultPreviewTime leaves as long again for drawing in software, within a response time of 0.1 s.
const DefaultPreviewTime = 50 * time.Millisecond

// maxPreviewIterations keeps a long run's preview short.
const maxPreviewIterations = 72

// minPreviewSize is the longer side below which a preview would show nothing useful.
const minPreviewSize = 128

// previewer solves jobs at a reduced size, on a solver of its own, so that it cannot affect a result.
type previewer struct {
	targetTime time.Duration
	solver     *sfs.Solver
	// sizeLimit is the previews' longer side, or 0 while full solves are fast enough. It changes
	// rarely, since a change uploads the frame again.
	sizeLimit int
	// lastSizeLimit is that of the last preview.
	lastSizeLimit int
}

// recordFullSolve chooses the size from the time that a full solve took.
func (p *previewer) recordFullSolve(s *sfs.Snapshot) {
	switch {
	case p.targetTime == 0 || s.Time() < 2*p.targetTime:
		p.sizeLimit = 0
	case p.sizeLimit == 0:
		p.fitSize(max(s.Width, s.Height), s.Time())
	}
}

// fitSize scales a size whose solve took the given time, as time grows with the area.
func (p *previewer) fitSize(size int, elapsed time.Duration) {
	p.sizeLimit = max(minPreviewSize, int(float64(size)*math.Sqrt(float64(p.targetTime)/float64(elapsed)))/16*16)
}

// isUseful reports whether a preview of the job would be much smaller than its result.
func (p *previewer) isUseful(job Job) bool {
	if p.sizeLimit == 0 || job.Options.Validate() != nil {
		return false
	}
	width, height := sfs.ResultSize(job.Frame, job.Options)
	return 5*p.sizeLimit <= 4*max(width, height)
}

// solve returns iteration 0 and the end of the reduced job, which the caller releases.
func (p *previewer) solve(job Job, backend sfs.Backend) (start, end *sfs.Snapshot, err error) {
	options := job.Options
	options.SizeLimit, options.StopAtEnergy = p.sizeLimit, 0
	options.Iterations = min(options.Iterations, maxPreviewIterations)
	if p.solver == nil {
		p.solver, err = sfs.NewSolver(job.Frame, options, backend)
	} else {
		err = p.solver.Load(job.Frame, options)
	}
	if err == nil {
		err = p.solver.Step(0)
	}
	if err == nil {
		start, err = p.solver.Snapshot()
	}
	if err == nil {
		err = p.solver.Run(context.Background())
	}
	if err == nil {
		end, err = p.solver.Snapshot()
	}
	if err != nil {
		start.Release()
		return nil, nil, err
	}
	// The first preview at a size also fills the energy's cache, so its time is not typical.
	isTypical := p.lastSizeLimit == p.sizeLimit
	if p.lastSizeLimit = p.sizeLimit; isTypical && (end.Time() > 3*p.targetTime/2 || end.Time() < p.targetTime/2) {
		p.fitSize(p.sizeLimit, end.Time())
	}
	return start, end, nil
}

func (p *previewer) close() {
	if p.solver != nil {
		p.solver.Close()
	}
	p.solver, p.sizeLimit, p.lastSizeLimit = nil, 0, 0
}
