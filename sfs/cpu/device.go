package cpu

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/cpu/workerpool"
	"github.com/chiaro/chiaro/sfs/internal/isa"
)

// tilesPerChunk is the least work that a core takes at a time. Each chunk has its own partial sums.
const tilesPerChunk = 96

type device struct {
	compute.Layout
	backend                   *Backend
	buffers                   compute.Table[*buffer]
	activeRegion, denseRegion region
	pool                      *workerpool.Pool
	workers                   []worker
	allocationCount           int
	programs                  map[[32]byte]*program // by the digest of their IR
	rowIndices                []isa.Lanes
	zeroRow                   unsafe.Pointer

	// The running program.
	runCount             int
	wavefront            wavefront
	region               *region
	params, coefficients []isa.Lanes
	stride, sumCount     int
	partials             [][compute.MaxSums]float32 // of each chunk
}

// span is a run of whole tiles in a row.
type span struct{ from, to int }

// region is a set of tiles.
type region struct {
	// spans holds those of each row. Equal neighbours share one slice.
	spans [][]span
	// repeatCounts holds the number of rows directly above each that have its spans.
	repeatCounts []int
	// chunkStarts holds the first row of each chunk, then the height.
	chunkStarts []int
}

// Open implements compute.Backend.
func (b *Backend) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	d := &device{
		Layout: layout, backend: b, activeRegion: newRegion(tiles, layout.Height), denseRegion: newRegion(layout.RowTiles(nil), layout.Height),
		workers: make([]worker, runtime.GOMAXPROCS(0)), rowIndices: make([]isa.Lanes, layout.Height), zeroRow: allocateRows(layout, 1)[0].origin,
		params: make([]isa.Lanes, compute.MaxParams), coefficients: make([]isa.Lanes, compute.WorkBufferCount),
	}
	d.partials = make([][compute.MaxSums]float32, max(len(d.activeRegion.chunkStarts), len(d.denseRegion.chunkStarts)))
	for y := range d.rowIndices {
		d.rowIndices[y].Fill(float32(y))
	}
	columns := make([]float32, d.Pitch())
	for x := range columns {
		columns[x] = float32(x)
	}
	for i := range d.workers {
		d.workers[i] = worker{device: d, args: isa.Args{
			Params: d.params, Coefficients: d.coefficients, Sums: make([]isa.Lanes, compute.MaxSums),
			Columns: unsafe.Pointer(&columns[0]), ColumnLimit: d.Pitch() - compute.TileWidth + isa.LaneCount,
		}}
	}
	d.pool = workerpool.New(len(d.workers), func(worker, chunk int) { d.workers[worker].runChunk(chunk) })
	return d, nil
}

// newRegion merges adjacent tiles into spans, and groups the rows into chunks.
func newRegion(tiles []compute.RowTile, height int) region {
	r := region{spans: make([][]span, height), repeatCounts: make([]int, height), chunkStarts: []int{0}}
	chunkTileCount := 0
	for _, tile := range tiles {
		x, row := int(tile.X), &r.spans[tile.Y]
		if len(*row) == 0 && chunkTileCount >= tilesPerChunk {
			r.chunkStarts, chunkTileCount = append(r.chunkStarts, int(tile.Y)), 0
		}
		if last := len(*row) - 1; last >= 0 && (*row)[last].to == x {
			(*row)[last].to += compute.TileWidth
		} else {
			*row = append(*row, span{x, x + compute.TileWidth})
		}
		chunkTileCount++
	}
	r.chunkStarts = append(r.chunkStarts, height)
	for y := 1; y < height; y++ {
		if slices.Equal(r.spans[y], r.spans[y-1]) {
			r.spans[y], r.repeatCounts[y] = r.spans[y-1], r.repeatCounts[y-1]+1
		}
	}
	return r
}

func (d *device) Close() {
	d.pool.Close()
	for _, b := range d.buffers.Buffers() {
		d.Free(b)
	}
	// A released snapshot still refers to its device, and these point into the buffers of the last program.
	d.workers, d.wavefront = nil, wavefront{}
}

func (d *device) getRow(b compute.Buffer, y int) []float32 {
	return d.buffers.Get(b).values[d.Origin()+y*d.Pitch():][:d.Width]
}

func (d *device) Write(b compute.Buffer, values []float32) error {
	for y := range d.Height {
		copy(d.getRow(b, y), values[y*d.Width:])
	}
	return nil
}

func (d *device) Read(b compute.Buffer, values []float32, firstRow, rowStep int) error {
	for i := range len(values) / d.Width {
		copy(values[i*d.Width:], d.getRow(b, firstRow+i*rowStep))
	}
	return nil
}

func (d *device) Copy(to, from compute.Buffer) error {
	copy(d.buffers.Get(to).values, d.buffers.Get(from).values)
	return nil
}

func (d *device) Export(compute.SharedBuffer, []compute.Buffer) error { return errNotShared }

func (d *device) Finish() error { return nil }

// OwnsScratch implements compute.ScratchOwner.
func (d *device) OwnsScratch() {}

func (d *device) Run(p *compute.Program, args *compute.Args, sums []float64) error {
	compiled, err := d.getProgram(p)
	if err != nil {
		return err
	}
	d.bindArgs(compiled, args)
	if d.region, d.sumCount = &d.activeRegion, p.SumCount; p.Dense {
		d.region = &d.denseRegion
	}
	d.runCount++
	chunkCount := len(d.region.chunkStarts) - 1
	// About half of the passes run in an average step of the warm-up.
	d.pool.ParallelSweep(chunkCount, d.wavefront.warmUpSteps*chunkCount/(2*d.Height))
	clear(d.wavefront.imageSchedules)
	for _, partial := range d.partials[:chunkCount] {
		for k := range p.SumCount {
			sums[k] += float64(partial[k])
		}
	}
	return nil
}

func (d *device) bindArgs(p *program, args *compute.Args) {
	d.wavefront.schedule(p, args.Stride, d.Height)
	for i, image := range p.images {
		if image.Buffer != ir.None {
			d.wavefront.imageSchedules[i].origin = unsafe.Pointer(&d.getRow(args.Buffers[image.Buffer], 0)[0])
		}
	}
	for i, v := range args.Coefficients {
		d.coefficients[i].Fill(v)
	}
	for i, v := range args.Params {
		d.params[i].Fill(v)
	}
	d.stride = args.Stride
}
