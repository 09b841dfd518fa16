package cpu

import (
	"unsafe"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/isa"
)

// tableSlack is the number of steps after which a worker moves the end of its table to the start.
const tableSlack = 32

// worker is the private state of one core.
type worker struct {
	*device
	args isa.Args
	// The worker's wavefront is ready for nextChunk of the run runID.
	runID, nextChunk int
	// firstStep is the step at which it started. Outputs of earlier steps belong to another worker.
	firstStep int

	// table holds the address of each image in the rows from tableStart to tableEnd.
	table                []unsafe.Pointer
	tableStart, tableEnd int
	ringRows             []ringRow
	discardedRow         unsafe.Pointer

	_ [128]byte // against false sharing
}

// ringRow is a row of an intermediate image. It is zero outside its spans, as buffers are.
type ringRow struct {
	origin unsafe.Pointer
	spans  []span
}

// allocateRows returns the origins of zeroed rows with their halos. Their pitch is an odd number of cache
// lines, which spreads them over the cache sets.
func allocateRows(layout compute.Layout, count int) []ringRow {
	pitch := layout.Pitch() + isa.LaneCount
	vectors, rows := make([]isa.Lanes, (count*pitch+compute.TileWidth)/isa.LaneCount), make([]ringRow, count)
	for i := range rows {
		rows[i].origin = unsafe.Pointer(&vectors[(compute.TileWidth+i*pitch)/isa.LaneCount])
	}
	return rows
}

// setSpans zeroes the columns that the row's spans cover and the given ones do not.
func (r *ringRow) setSpans(spans []span) {
	rest := spans
	for _, old := range r.spans {
		for x := old.from; x < old.to; {
			end := old.to
			switch {
			case len(rest) > 0 && rest[0].to <= x:
				rest = rest[1:]
				continue
			case len(rest) > 0 && rest[0].from <= x:
				x = rest[0].to
				continue
			case len(rest) > 0:
				end = min(end, rest[0].from)
			}
			clear(unsafe.Slice(isa.GetPixel(r.origin, x), end-x))
			x = end
		}
	}
	r.spans = spans
}

// runChunk runs the steps of one chunk, and stores their sums.
func (w *worker) runChunk(chunk int) {
	firstStep, endStep := w.region.chunkStarts[chunk], w.region.chunkStarts[chunk+1]
	if chunk == 0 {
		firstStep = -w.wavefront.maxLead
	}
	if w.runID != w.runCount || w.nextChunk != chunk {
		w.startWavefront(firstStep)
	}
	w.runID, w.nextChunk = w.runCount, chunk+1
	sums := w.args.Sums[:w.sumCount]
	clear(sums)
	for step := firstStep; step < endStep; step++ {
		w.runStep(step)
	}
	for k := range sums {
		w.partials[chunk][k] = sums[k].Total()
	}
}

// startWavefront fills the ring buffers with the rows that precede a step.
func (w *worker) startWavefront(firstStep int) {
	f := &w.wavefront
	if w.discardedRow == nil {
		w.discardedRow = allocateRows(w.Layout, 1)[0].origin
	}
	if missing := f.ringRowCount - len(w.ringRows); missing > 0 {
		w.ringRows = append(w.ringRows, allocateRows(w.Layout, missing)...)
	}
	// A program may have no image, but Args.Rows must point into the table.
	if length := (f.maxOffset-f.minOffset+tableSlack)*len(f.images) + 1; len(w.table) < length {
		w.table = make([]unsafe.Pointer, 2*length)
	}
	w.args.Stride, w.firstStep = w.stride, firstStep
	w.tableStart = firstStep - f.warmUpSteps + f.minOffset
	w.tableEnd = w.tableStart
	for step := firstStep - f.warmUpSteps; step < firstStep; step++ {
		w.runStep(step)
	}
}

func (w *worker) runStep(step int) {
	f := &w.wavefront
	w.extendTable(step)
	for level, schedule := range f.passSchedules {
		y := step + schedule.lead
		if y < max(0, w.firstStep+schedule.firstRow) || y >= w.Height {
			continue
		}
		pass, spans := &f.passes[level], w.region.spans[y]
		// A ring row holds a row of this run at most maxDepth before, which mostly has the same spans.
		if min(y-max(0, w.firstStep+schedule.firstRow), w.region.repeatCounts[y]) < f.maxDepth {
			for _, image := range pass.intermediates {
				if row := w.getRingRow(&f.imageSchedules[image], y); unsafe.SliceData(row.spans) != unsafe.SliceData(spans) {
					row.setSpans(spans)
				}
			}
		}
		w.args.Rows, w.args.Y = &w.table[(y-w.tableStart)*len(f.images)], &w.rowIndices[y]
		for _, s := range spans {
			w.args.From, w.args.To = s.from, s.to
			pass.kernel(&w.args)
		}
	}
}

func (w *worker) getRingRow(image *imageSchedule, y int) *ringRow {
	return &w.ringRows[image.ringStart+int(uint32(y)%uint32(image.depth))]
}

// extendTable makes the table cover the rows of a step.
func (w *worker) extendTable(step int) {
	f := &w.wavefront
	imageCount := len(f.images)
	if firstRow := step + f.minOffset; firstRow-w.tableStart >= tableSlack {
		copy(w.table, w.table[(firstRow-w.tableStart)*imageCount:(w.tableEnd-w.tableStart)*imageCount])
		w.tableStart = firstRow
	}
	for ; w.tableEnd <= step+f.maxOffset; w.tableEnd++ {
		w.locateRows(w.table[(w.tableEnd-w.tableStart)*imageCount:][:imageCount], w.tableEnd)
	}
}

// locateRows stores the address of each image's row y.
func (w *worker) locateRows(addresses []unsafe.Pointer, y int) {
	if y < 0 || y >= w.Height {
		for i := range addresses {
			addresses[i] = w.zeroRow
		}
		return
	}
	offset, relativeRow, images := 4*y*w.Pitch(), y-w.firstStep, w.wavefront.imageSchedules[:len(addresses)]
	for i := range addresses {
		switch image := &images[i]; {
		case image.origin == nil:
			addresses[i] = w.getRingRow(image, y).origin
		case relativeRow < image.firstOwnRow:
			addresses[i] = w.discardedRow
		default:
			addresses[i] = unsafe.Add(image.origin, offset)
		}
	}
}
