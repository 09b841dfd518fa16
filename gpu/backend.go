//go:build cuda

package gpu

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
)

// Built reports whether this build has the CUDA back end.
const Built = true

type backend struct {
	context                              *cuda.Context
	stages, energies, minimisers, volume *cuda.Module
	networks                             *networkStore
	// multiprocessors sizes every grid of blocks. Tests lower it to act as a small GPU.
	multiprocessors int
	// These have their defaults, except in tests.
	maxLaunchTiles, maxSharedBytes int

	mu         sync.Mutex
	idleQueues []*queue
	idleTimer  *time.Timer
}

// Open returns the CUDA back end, or why there is none.
func Open() (sfs.Backend, error) { return open() }

var open = sync.OnceValues(func() (sfs.Backend, error) {
	b, err := newBackend(loadEmbeddedCode)
	if err != nil {
		return nil, err
	}
	return b, nil
})

func newBackend(code func(name string) cuda.Code) (*backend, error) {
	context, err := cuda.Open()
	if err != nil {
		return nil, err
	}
	b := &backend{
		context: context, multiprocessors: context.Multiprocessors, maxLaunchTiles: defaultMaxLaunchTiles, maxSharedBytes: math.MaxInt,
		energies: context.Load(code("energies")), networks: newNetworkStore(context.Load(code("network"))),
		stages: context.Load(code("stages")), minimisers: context.Load(code("minimisers")), volume: context.Load(code("volume")),
	}
	b.idleTimer = time.AfterFunc(cuda.IdleTimeout, func() { b.trimIdleQueues(1) })
	// Loading one kernel checks that the driver accepts the code.
	if _, err := b.stages.Kernel("CleanDepth_0"); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *backend) Name() string { return "cuda (" + b.context.Name + ")" }

// String describes the GPU for chiaro info.
func (b *backend) String() string {
	c := b.context
	return fmt.Sprintf("%s, %d multiprocessors, %.0f GiB, driver for CUDA %s", c.Name, c.Multiprocessors, float64(c.Memory)/(1<<30), c.Driver())
}

func (b *backend) Share(glBuffer uint32) (compute.SharedBuffer, error) {
	buffer, err := b.context.Register(glBuffer)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", compute.ErrNotShared, err)
	}
	return buffer, nil
}
