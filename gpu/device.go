//go:build cuda

package gpu

import (
	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compute"
)

// barrierBytes gives a barrier's counter a cache line of its own.
const barrierBytes = 128

// device holds the buffers of one workspace.
type device struct {
	compute.Layout
	*queue
	backend   *backend
	buffers   compute.Table[cuda.Pointer]
	tiles     cuda.Pointer
	tileCount int
	partials  cuda.Pointer // a fused minimiser's barrier and two sets of its partial sums, followed by the tiles
	patches   patchState
}

func (b *backend) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	q, err := b.acquireQueue()
	if err != nil {
		return nil, err
	}
	d := &device{Layout: layout, queue: q, backend: b, tileCount: len(tiles), patches: patchState{unplanned: tiles}}
	q.copier.pool.Wake(countCopyChunks(layout.Width*layout.Height) - 1) // the upload follows
	q.bufferPool.resize(4 * layout.Size())
	partialBytes := barrierBytes + 2*8*maxMinimiserSums*b.multiprocessors
	if d.partials, err = q.Alloc(partialBytes + 4*len(tiles)); err == nil {
		d.tiles = d.partials + cuda.Pointer(partialBytes)
		err = d.uploadTiles(orderByBand(layout, tiles))
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// orderByBand orders the tiles by column within bands of rows, so that the warps of a block find each
// other's pixels in its cache.
func orderByBand(layout compute.Layout, tiles []compute.RowTile) []compute.RowTile {
	const band = 16
	tilesPerRow := layout.Pitch() / compute.TileWidth
	getGroup := func(c compute.RowTile) int { return int(c.Y/band)*tilesPerRow + int(c.X/compute.TileWidth) }
	next := make([]int32, (layout.Height/band+1)*tilesPerRow+1)
	for _, c := range tiles {
		next[getGroup(c)+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	ordered := make([]compute.RowTile, len(tiles))
	for _, c := range tiles {
		ordered[next[getGroup(c)]] = c
		next[getGroup(c)]++
	}
	return ordered
}

func (d *device) Close() {
	for _, b := range d.buffers.Buffers() {
		d.Free(b)
	}
	d.Stream.Free(d.partials)
	d.Stream.Free(d.patches.mailboxes)
	d.backend.releaseQueue(d.queue)
}

func (d *device) Alloc() (compute.Buffer, error) {
	p, err := d.bufferPool.acquire(d.backend)
	if err != nil {
		return 0, err
	}
	return d.buffers.Add(p), nil
}

func (d *device) Free(b compute.Buffer) { d.bufferPool.release(d.buffers.Remove(b)) }

// getOrigin is the address of a buffer's pixel (0, 0).
func (d *device) getOrigin(b compute.Buffer) cuda.Pointer {
	return d.buffers.Get(b) + cuda.Pointer(4*d.Origin())
}
