//go:build cuda

package gpu

import (
	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compute"
)

// patchState is what a device's minimisers share when each block holds one patch.
type patchState struct {
	compute.Patches
	// unplanned holds the active tiles until a minimiser needs the patches.
	unplanned []compute.RowTile
	mailboxes cuda.Pointer
	round     uint32 // the last round of communication
}

// getMailboxLength counts words of 8 bytes.
func (d *device) getMailboxLength() int { return sumWordCount + d.tileCount*compute.TileWidth }

// preparePatches returns the launch of the named minimiser on patches, if it has such a kernel and they fit.
func (d *device) preparePatches(name string, j *compute.Job) (l minimiserLaunch, err error) {
	s, module := &d.patches, d.backend.minimisers
	if !module.HasKernel(name + "_patches") {
		return l, nil
	}
	if s.unplanned != nil {
		s.Patches, s.unplanned = d.PlanPatches(s.unplanned, d.backend.multiprocessors), nil
	}
	trial := j.Energy.Evaluate
	if j.LinearIterations > 0 {
		trial = j.Energy.Linearise
	}
	// A buffer has its halo, and a guard before it.
	l.blockCount, l.residentFloatCount = len(s.Origins), (s.RowCount+2*compute.PatchHalo)*patchPitch+compute.PatchHalo
	for _, variant := range []struct {
		name               string
		residentInputCount int
	}{{name + "_patches", j.Energy.InputCount}, {name + "_large_patches", 0}} {
		if l.blockCount == 0 || !module.HasKernel(variant.name) {
			break
		}
		if l.kernel, err = module.Kernel(variant.name); err != nil {
			return l, err
		}
		l.kernel.Shared = 4 * ((compute.WorkBufferCount+variant.residentInputCount+trial.ScratchCount)*l.residentFloatCount + compute.PatchHalo)
		// Gauss-Newton's threads each hold the matrix of one group of pixels.
		hasEnoughThreads := j.LinearIterations == 0 || s.RowCount*compute.TileWidth <= l.kernel.MaxThreads*pixelsPerThread
		if l.hasPatches = hasEnoughThreads && l.kernel.Shared <= min(l.kernel.MaxShared, d.backend.maxSharedBytes); l.hasPatches {
			break
		}
	}
	if l.hasPatches && s.mailboxes == 0 {
		s.mailboxes, err = d.Stream.Alloc(8 * mailboxCount * d.getMailboxLength())
	}
	return l, err
}
