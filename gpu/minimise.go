//go:build cuda

package gpu

import (
	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compute"
)

// defaultMaxLaunchTiles bounds the active tiles times the evaluations (gradients and CG products) of
// one launch, which keeps a small GPU well within the two seconds of a display's watchdog. A launch
// exceeds it by at most one line search.
const defaultMaxLaunchTiles = 1 << 23

// maxResidentBytes bounds the shared memory for tiles of the work buffers, which is taken from the L1 cache.
const maxResidentBytes = 160 << 10

// CanMinimise implements compute.FusedMinimiser.
func (d *device) CanMinimise(e *compute.Energy) bool {
	return e.Evaluate.IR == nil && d.backend.minimisers.HasKernel(e.Name+"_lbfgs")
}

// minimiserLaunch is a fused minimiser's kernel with its grid.
type minimiserLaunch struct {
	kernel             cuda.Kernel
	blockCount         int
	residentFloatCount int // for each buffer in shared memory, or 0
	hasPatches         bool
}

// prepareMinimiser chooses the fastest kernel whose buffers fit in shared memory: one that holds patches, one
// that holds its tiles of the work buffers, or one that holds nothing.
func (d *device) prepareMinimiser(j *compute.Job) (l minimiserLaunch, err error) {
	module, name := d.backend.minimisers, j.Energy.Name+"_lbfgs"
	if j.LinearIterations > 0 {
		name = j.Energy.Name + "_gauss_newton"
	}
	if l, err = d.preparePatches(name, j); l.hasPatches || err != nil {
		return l, err
	}
	if l.kernel, err = module.Kernel(name + "_resident"); err != nil {
		return l, err
	}
	l.blockCount = d.countBlocks(d.tileCount, l.kernel.MaxThreads, 1)
	l.residentFloatCount = (d.tileCount + l.blockCount - 1) / l.blockCount * compute.TileWidth
	if l.kernel.Shared = 4 * l.residentFloatCount * compute.WorkBufferCount; l.kernel.Shared > min(l.kernel.MaxShared, d.backend.maxSharedBytes, maxResidentBytes) {
		l.residentFloatCount = 0
		l.kernel, err = module.Kernel(name)
	}
	return l, err
}

// Minimise implements compute.FusedMinimiser. A launch that has spent its evaluations ends between two
// steps or two CG steps, and the next one resumes there.
func (d *device) Minimise(j *compute.Job) error {
	l, err := d.prepareMinimiser(j)
	if err != nil {
		return err
	}
	l.kernel.Cooperative = true
	recordCount := j.Steps
	if j.Start {
		j.ResetHistory()
		recordCount++
	}
	for start := j.Start; start || len(j.Records) < recordCount && j.IsRunning(); start = false {
		bound := d.bindJob(j, start, min(recordCount-len(j.Records), j.Steps, maxRecords-1), l)
		if err := d.Launch(l.kernel, l.blockCount, l.kernel.MaxThreads, &bound); err != nil {
			return err
		}
		if err := d.Finish(); err != nil {
			return err
		}
		if d.applyReport(j, l); j.SingleLinearIteration {
			break
		}
	}
	return nil
}
