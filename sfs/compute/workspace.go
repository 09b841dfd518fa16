package compute

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// Workspace holds device images of one size on a back end. It is safe for concurrent use. After its
// first error it runs nothing more, and Err returns that error. It frees its memory once it has been
// closed and its last image released.
type Workspace struct {
	Layout
	isFull bool // every tile is active

	mu          sync.Mutex
	device      Device
	err         error
	references  int      // the owner and each live image
	freeList    []Buffer // zero outside the active tiles
	bufferCount int
}

// maxFreeBuffers bounds the released buffers that a workspace keeps for reuse.
const maxFreeBuffers = 48

var openWorkspaces atomic.Int64

// OpenWorkspaceCount counts the workspaces that hold memory. Tests detect leaked images with it,
// which the garbage collector hides on the CPU but not on a GPU.
func OpenWorkspaceCount() int { return int(openWorkspaces.Load()) }

// NewWorkspace returns a workspace whose active tiles are those in which depth has a positive value.
func NewWorkspace(backend Backend, width, height int, depth []float32) (*Workspace, error) {
	layout := Layout{width, height}
	tiles := layout.RowTiles(depth)
	device, err := backend.Open(layout, tiles)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBackend, err)
	}
	openWorkspaces.Add(1)
	return &Workspace{Layout: layout, device: device, references: 1, isFull: len(tiles) == height*(layout.Pitch()/TileWidth-1)}, nil
}

// Close drops the owner's reference.
func (w *Workspace) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dropReference()
}

func (w *Workspace) dropReference() {
	if w.references--; w.references == 0 {
		w.device.Close()
		openWorkspaces.Add(-1)
	}
}

// Err returns the workspace's first error.
func (w *Workspace) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Fail records err as a failure of the back end, unless there is an earlier error.
func (w *Workspace) Fail(err error) { w.WithDevice(func(Device) error { return err }) }

// Wait waits for queued work.
func (w *Workspace) Wait() { w.WithDevice(Device.Finish) }

// Finish waits for queued work and returns the workspace's first error.
func (w *Workspace) Finish() error {
	w.Wait()
	return w.Err()
}

// ImageBytes is the size of one device image.
func (w *Workspace) ImageBytes() int64 { return 4 * int64(w.Size()) }

// Bytes is the memory that the workspace holds.
func (w *Workspace) Bytes() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return int64(w.bufferCount) * w.ImageBytes()
}

// WithDevice calls f under the workspace's lock and records its error, unless there is an earlier one.
// f must not call the workspace.
func (w *Workspace) WithDevice(f func(Device) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.setError(f(w.device))
	}
}

// WithScratch is WithDevice, with count temporary buffers appended to args during the call.
func (w *Workspace) WithScratch(args *Args, count int, f func(Device) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, ok := w.device.(ScratchOwner); ok {
		count = 0
	}
	first := len(args.Buffers)
	for range count {
		args.Buffers = append(args.Buffers, w.acquireBuffer())
	}
	if w.err == nil {
		w.setError(f(w.device))
	}
	for _, b := range args.Buffers[first:] {
		w.releaseBuffer(b, true)
	}
	args.Buffers = args.Buffers[:first]
}

func (w *Workspace) setError(err error) {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("%w: %w", ErrBackend, err)
	}
}

// acquireBuffer returns a buffer that is zero outside the active tiles, or none after an error.
func (w *Workspace) acquireBuffer() (b Buffer) {
	if last := len(w.freeList) - 1; last >= 0 {
		b, w.freeList = w.freeList[last], w.freeList[:last]
		return b
	}
	if w.err == nil {
		var err error
		if b, err = w.device.Alloc(); err == nil {
			w.bufferCount++
		}
		w.setError(err)
	}
	return b
}

func (w *Workspace) releaseBuffer(b Buffer, reusable bool) {
	switch {
	case b == 0:
	case reusable && len(w.freeList) < maxFreeBuffers:
		w.freeList = append(w.freeList, b)
	default:
		w.device.Free(b)
		w.bufferCount--
	}
}

// Export copies images into a shared buffer. Its error leaves the workspace usable.
func (w *Workspace) Export(to SharedBuffer, images []*DeviceImage) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	return w.device.Export(to, ListBuffers(images))
}
