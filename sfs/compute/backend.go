package compute

import (
	"errors"

	"github.com/chiaro/chiaro/sfs/compiler/ir"

	"github.com/chiaro/chiaro/sfs/prior/network"
)

var (
	// ErrBackend marks a failure of the back end, not of the input: another back end may succeed.
	ErrBackend = errors.New("the back end failed")
	// ErrNotShared means that layers cannot be copied directly into a GL buffer.
	ErrNotShared = errors.New("buffers are not shared")
)

// Backend is a processor that runs programs. It is safe for concurrent use.
type Backend interface {
	// Name describes the back end to users, and starts with "cpu" or "cuda".
	Name() string
	// Open returns a device for buffers of one layout. The active tiles are in row-major order.
	Open(layout Layout, tiles []RowTile) (Device, error)
	// Share lets devices write to a GL buffer of the calling thread's context.
	Share(glBuffer uint32) (SharedBuffer, error)
}

// SharedBuffer is a GL buffer that a back end can fill.
type SharedBuffer interface {
	// Close ends the sharing. Call it on the GL thread, before the buffer is deleted or resized.
	Close()
}

// Buffer is the handle of one image-sized allocation on a [Device]. The zero value is no buffer.
type Buffer int

// Device holds the buffers of one workspace. One goroutine uses it at a time. Work may be queued:
// Read and Finish wait for it.
type Device interface {
	// Alloc returns a zeroed buffer.
	Alloc() (Buffer, error)
	Free(Buffer)
	Write(b Buffer, values []float32) error
	// Read fills values with whole rows: firstRow and every rowStep-th after it.
	Read(b Buffer, values []float32, firstRow, rowStep int) error
	Copy(to, from Buffer) error
	// Export copies buffers, consecutively and without padding, into a shared buffer.
	Export(to SharedBuffer, from []Buffer) error
	// Run runs a program. sums must be zeroed, and is valid after the next Finish.
	Run(p *Program, args *Args, sums []float64) error
	// Infer runs a network, and writes every pixel of the outputs.
	Infer(n *network.Network, inputs, outputs []Buffer) error
	// Finish waits for queued work.
	Finish() error
	// Close frees the device and all its buffers.
	Close()
}

// FusedMinimiser is an optional interface of a [Device] that runs whole jobs without returning to the
// host between steps. Package optimize drives any other device through Run.
type FusedMinimiser interface {
	// CanMinimise reports whether the device has a fused minimiser for the energy.
	CanMinimise(*Energy) bool
	// Minimise runs the job to its end, and updates its state, work buffers and records.
	Minimise(*Job) error
}

// Preloader is an optional interface of a [Device] on which the first run of a program is slow.
type Preloader interface {
	// Preload compiles or loads a program's code ahead of its first run.
	Preload(*Program) error
}

// ScratchOwner is an optional interface of a [Device] that keeps a program's intermediate values in
// memory of its own, so that [Args] needs no scratch buffers.
type ScratchOwner interface {
	// OwnsScratch marks such a device.
	OwnsScratch()
}

// Program describes a compiled program.
type Program struct {
	// Name identifies the generated code of a built-in program.
	Name string
	// IR is the code of a program that was compiled at run time, and nil for a built-in one.
	IR *ir.Program
	// The buffers in Args are the inputs, the outputs, then scratch.
	OutputCount, ScratchCount int
	PassCount, SumCount       int
	// SumPassMask has bit i set if pass i contributes to the sums.
	SumPassMask uint32
	// Dense means that the program covers the whole image, not only the active tiles.
	Dense bool
}

// Limits of a program.
const (
	MaxBuffers = 96
	MaxParams  = 160
	MaxSums    = 64
	MaxPasses  = 31
)

// Args holds the arguments of one run of a program.
type Args struct {
	Buffers []Buffer
	Uniforms
	// Coefficients are set by a minimiser between runs.
	Coefficients [WorkBufferCount]float32
}

// Uniforms are a program's arguments that are the same at every pixel.
type Uniforms struct {
	// RawParams holds the spec's declared parameters. Programs read only Params, which are derived
	// from them on the host.
	RawParams []float64
	Params    []float32
	Stride    int
}
