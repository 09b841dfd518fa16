//go:build cuda

package gpu

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/cpu/workerpool"
)

// The driver copies unpinned memory on one core, at a fifth of what the bus can carry. So rows pass
// through the queue's pinned memory, a band at a time, which several cores can copy.

func (d *device) Write(b compute.Buffer, values []float32) error {
	return d.forEachBand(values, func(row int, band, staged []float32) error {
		d.copier.copy(staged, band)
		return d.CopyRows(d.getDeviceRows(b, row, 1), d.getHostRows(staged), 4*d.Width, len(band)/d.Width)
	})
}

// Read copies each band out of the pinned memory while the next one arrives.
func (d *device) Read(b compute.Buffer, values []float32, firstRow, rowStep int) error {
	var target, downloaded []float32
	err := d.forEachBand(values, func(row int, band, staged []float32) error {
		err := d.CopyRows(d.getHostRows(staged), d.getDeviceRows(b, firstRow+row*rowStep, rowStep), 4*d.Width, len(band)/d.Width)
		d.copier.copy(target, downloaded)
		if target, downloaded = band, staged; err == nil {
			d.copier.pool.Wake(countCopyChunks(len(band)) - 1)
			err = d.Finish()
		}
		return err
	})
	d.copier.copy(target, downloaded)
	return err
}

// uploadTiles queues a copy of the active tiles to the device.
func (d *device) uploadTiles(tiles []compute.RowTile) error {
	to := d.tiles
	for chunk := range slices.Chunk(tiles, maxStagedFloats) {
		staged, err := d.staging.reserve(d.Stream, len(chunk))
		if err != nil {
			return err
		}
		copy(unsafe.Slice((*compute.RowTile)(unsafe.Pointer(&staged[0])), len(staged)), chunk)
		if err := d.CopyFromPinned(to, staged); err != nil {
			return err
		}
		to += cuda.Pointer(4 * len(chunk))
	}
	return nil
}

func (d *device) getHostRows(values []float32) cuda.Rows {
	return cuda.Rows{Host: unsafe.Pointer(&values[0]), Pitch: 4 * d.Width}
}

func (d *device) forEachBand(values []float32, transfer func(row int, band, staged []float32) error) error {
	rows := maxStagedFloats / d.Width
	for row := 0; row*d.Width < len(values); row += rows {
		band := values[row*d.Width : min((row+rows)*d.Width, len(values))]
		staged, err := d.staging.reserve(d.Stream, len(band))
		if err == nil {
			err = transfer(row, band, staged)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copier copies host memory on several cores.
type copier struct {
	pool     *workerpool.Pool
	to, from []float32
}

// A core copies copyChunkLength values at a time, which is short enough that none waits for one that woke late.
const copyChunkLength, maxCopyWorkers = 16 << 10, 12

func newCopier() *copier {
	c := &copier{}
	c.pool = workerpool.New(min(runtime.GOMAXPROCS(0), maxCopyWorkers), func(_, chunk int) {
		first := chunk * copyChunkLength
		copy(c.to[first:], c.from[first:min(first+copyChunkLength, len(c.from))])
	})
	return c
}

func countCopyChunks(length int) int { return (length + copyChunkLength - 1) / copyChunkLength }

func (c *copier) copy(to, from []float32) {
	if len(from) <= copyChunkLength {
		copy(to, from) // a parallel loop would keep the workers spinning
		return
	}
	c.to, c.from = to, from
	c.pool.ParallelFor(countCopyChunks(len(from)))
	c.to, c.from = nil, nil
}

func (d *device) getDeviceRows(b compute.Buffer, first, step int) cuda.Rows {
	return cuda.Rows{Device: d.getOrigin(b) + cuda.Pointer(4*first*d.Pitch()), Pitch: 4 * step * d.Pitch()}
}

func (d *device) Copy(to, from compute.Buffer) error {
	return d.Stream.Copy(d.buffers.Get(to), d.buffers.Get(from), 4*d.Size())
}

func (d *device) Export(to compute.SharedBuffer, from []compute.Buffer) error {
	buffer, ok := to.(*cuda.GLBuffer)
	if !ok {
		return fmt.Errorf("%w: the buffer belongs to another back end", compute.ErrNotShared)
	}
	kernel, err := d.backend.stages.Kernel("Pack")
	if err != nil {
		return err
	}
	size := 4 * d.Width * d.Height
	return buffer.Fill(d.Stream, func(p cuda.Pointer, bytes int) error {
		if bytes < size*len(from) {
			return fmt.Errorf("a GL buffer of %d bytes cannot hold a layer of %d", bytes, size*len(from))
		}
		for i, b := range from {
			args := d.bindPack(p+cuda.Pointer(i*size), b)
			if err := d.Launch(kernel, min(d.Height, passBlocks*d.backend.multiprocessors), passThreads, &args); err != nil {
				return err
			}
		}
		return nil
	})
}
