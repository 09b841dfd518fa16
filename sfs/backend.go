package sfs

import (
	"errors"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/cpu"
)

// Backend is a device to compute on: [CPU], or a GPU from package gpu. Any number of solvers may share
// one.
type Backend = compute.Backend

// SharedBuffer is a GL buffer into which a snapshot's layers go without touching the host.
type SharedBuffer = compute.SharedBuffer

var (
	// ErrBackend marks a failure of the back end, such as a GPU that is out of memory. The same
	// frame and options may well succeed on another.
	ErrBackend = compute.ErrBackend
	// ErrNotShared says that layers cannot go straight into GL buffers; read them instead.
	ErrNotShared = compute.ErrNotShared
)

// CPU returns the back end that runs on all cores.
func CPU() Backend { return cpu.Variants()[0] }

func isCPU(backend Backend) bool {
	_, ok := backend.(*cpu.Backend)
	return ok
}

// FindFallback returns the back end on which to repeat work that failed on another with err: the CPU,
// if err is a failure of a back end other than the CPU.
func FindFallback(failed Backend, err error) (Backend, bool) {
	if !errors.Is(err, ErrBackend) || isCPU(failed) {
		return nil, false
	}
	return CPU(), true
}
