//go:build cuda

package gpu

// #include "volume.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion/voxel"
)

// The build fails here if volume.h and package voxel disagree.
var _ = [...]struct{}{
	[1]struct{}{}[C.BlockSide-voxel.BlockSide],
	[1]struct{}{}[C.MaxColourCount-voxel.MaxColourCount],
	[1]struct{}{}[C.DiscontinuityThreshold-voxel.DiscontinuityThreshold],
	[1]struct{}{}[C.TileSide-voxel.TileSide],
	[1]struct{}{}[C.sizeof_Voxel*C.BlockVoxels-unsafe.Sizeof(voxel.Block{})],
	[1]struct{}{}[C.sizeof_Hit-unsafe.Sizeof(voxel.Hit{})],
	[1]struct{}{}[C.sizeof_VolumeJob-unsafe.Sizeof(voxel.Job{})],
	[1]struct{}{}[C.sizeof_DepthRange-unsafe.Sizeof(voxel.DepthRange{})],
	[1]struct{}{}[C.sizeof_Integration-unsafe.Sizeof(voxel.Integration{})],
	[1]struct{}{}[C.sizeof_Rays-unsafe.Sizeof(voxel.Rays{})],
}

// volumeStore is a [voxel.Store] on the GPU. Its blocks are allocated in chunks, so it grows without
// copying.
type volumeStore struct {
	*queue
	backend *backend
	chunks  []cuda.Pointer
	blocks  int // in use
	entries int // in the table

	chunkList, table, view, jobs, ranges, hits growableBuffer
}

// growableBuffer is device memory that grows on demand, discarding its content.
type growableBuffer struct {
	cuda.Pointer
	bytes int
}

func (m *growableBuffer) reserve(s *cuda.Stream, bytes int) (err error) {
	if bytes <= m.bytes {
		return nil
	}
	s.Free(m.Pointer)
	m.bytes = 0
	if m.Pointer, err = s.Alloc(bytes + bytes/4); err == nil {
		m.bytes = bytes + bytes/4
	}
	return err
}

func (m *growableBuffer) address() C.ulonglong { return C.ulonglong(m.Pointer) }

func (s *volumeStore) upload[T comparable](to *growableBuffer, values []T) error {
	if err := to.reserve(s.Stream, len(values)*int(unsafe.Sizeof(values[0]))); err != nil {
		return err
	}
	return s.Upload(to.Pointer, values)
}

func (s *volumeStore) launch[T comparable](name string, blocks, threads int, args *T) error {
	kernel, err := s.backend.volume.Kernel(name)
	if err != nil {
		return err
	}
	return s.Launch(kernel, blocks, threads, args)
}

// wrapBackendError wraps a non-nil error in sfs.ErrBackend.
func wrapBackendError(err *error) {
	if *err != nil {
		*err = fmt.Errorf("%w: %w", sfs.ErrBackend, *err)
	}
}

// NewStore makes the back end a [voxel.Device].
func (b *backend) NewStore() (_ voxel.Store, err error) {
	defer wrapBackendError(&err)
	q, err := b.acquireQueue()
	if err != nil {
		return nil, err
	}
	return &volumeStore{queue: q, backend: b}, nil
}

func (s *volumeStore) Close() {
	if s.queue == nil {
		return
	}
	for _, p := range append(s.chunks, s.chunkList.Pointer, s.table.Pointer, s.view.Pointer, s.jobs.Pointer, s.ranges.Pointer, s.hits.Pointer) {
		s.Free(p)
	}
	s.backend.releaseQueue(s.queue)
	*s = volumeStore{}
}

// AvailableBytes leaves a quarter of the free memory to solvers. Extraction copies the blocks to the host,
// so they must fit there too.
func (s *volumeStore) AvailableBytes() (int64, error) {
	free, err := s.backend.context.FreeMemory()
	if wrapBackendError(&err); err != nil {
		return 0, err
	}
	host, err := voxel.GetHostAvailableBytes()
	return min(free/4*3, host), err
}

func (s *volumeStore) getBlocks() C.Blocks {
	return C.Blocks{chunks: s.chunkList.address(), table: s.table.address(), mask: C.uint(s.entries - 1)}
}

// grow allocates the table's new blocks. The table is uploaded only after a rehash; otherwise the
// kernel inserts each job's entry.
func (s *volumeStore) grow(table *voxel.Table) error {
	oldChunkCount := len(s.chunks)
	for s.blocks = len(table.Keys); len(s.chunks)*C.ChunkBlocks < s.blocks; {
		chunk, err := s.Alloc(C.ChunkBlocks * voxel.BlockBytes)
		if err != nil {
			return err
		}
		s.chunks = append(s.chunks, chunk)
	}
	if len(s.chunks) > oldChunkCount {
		if err := s.upload(&s.chunkList, s.chunks); err != nil {
			return err
		}
	}
	if len(table.Entries) == s.entries {
		return nil
	}
	s.entries = len(table.Entries)
	return s.upload(&s.table, table.Entries)
}

func (s *volumeStore) Integrate(table *voxel.Table, jobs []voxel.Job, view []voxel.Pixel, in voxel.Integration) (err error) {
	defer wrapBackendError(&err)
	if err := s.grow(table); err != nil {
		return err
	}
	if err := s.upload(&s.view, view); err != nil {
		return err
	}
	if err := s.upload(&s.jobs, jobs); err != nil {
		return err
	}
	args := C.IntegrateArgs{
		blocks: s.getBlocks(), view: s.view.address(), jobs: s.jobs.address(), count: C.int(len(jobs)),
		in: *(*C.Integration)(unsafe.Pointer(&in)),
	}
	return s.launch("integrate", min(len(jobs), passBlocks*s.backend.multiprocessors), C.BlockVoxels, &args)
}

func (s *volumeStore) Raycast(rays voxel.Rays, ranges []voxel.DepthRange, hits []voxel.Hit) (err error) {
	defer wrapBackendError(&err)
	if err := s.hits.reserve(s.Stream, int(rays.Width)*int(rays.Height)*C.sizeof_Hit); err != nil {
		return err
	}
	if err := s.upload(&s.ranges, ranges); err != nil {
		return err
	}
	args := C.RaycastArgs{
		blocks: s.getBlocks(), ranges: s.ranges.address(), hits: s.hits.address(), count: C.int(len(ranges)),
		rays: *(*C.Rays)(unsafe.Pointer(&rays)),
	}
	err = s.launch("raycast", min(len(ranges), passBlocks*s.backend.multiprocessors), C.TileSide*C.TileSide, &args)
	if err != nil {
		return err
	}
	return s.Download(hits, s.hits.Pointer)
}

func (s *volumeStore) Blocks() (blocks []*voxel.Block, err error) {
	defer wrapBackendError(&err)
	for _, chunk := range s.chunks {
		copied := make([]voxel.Block, min(C.ChunkBlocks, s.blocks-len(blocks)))
		if err := s.Download(copied, chunk); err != nil {
			return nil, err
		}
		for i := range copied {
			blocks = append(blocks, &copied[i])
		}
	}
	return blocks, nil
}
