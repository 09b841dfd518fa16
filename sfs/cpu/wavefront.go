package cpu

import (
	"math"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/internal/scratch"
)

// wavefront schedules the passes of a program in one sweep down the image, so that intermediate images
// need only ring buffers of a few rows, which stay in the cache. In step t, each pass in turn computes
// its row t + lead. A worker that starts in the middle of the image first recomputes the intermediate
// rows that its first step reads.
type wavefront struct {
	*program
	passSchedules  []passSchedule
	imageSchedules []imageSchedule
	// A step t refers to the rows from t + minOffset to t + maxOffset.
	minOffset, maxOffset int
	// maxLead is the number of steps before step 0, and warmUpSteps that before a worker's first.
	maxLead, warmUpSteps int
	// ringRowCount is the sum of the ring buffers' depths, and maxDepth the largest.
	ringRowCount, maxDepth int
}

type passSchedule struct {
	lead int
	// firstRow is the first row that a worker computes, relative to its first step.
	firstRow int
}

type imageSchedule struct {
	// origin is pixel (0, 0) of a buffer, and nil for an intermediate image.
	origin unsafe.Pointer
	// The ring buffer of an intermediate image is depth of a worker's rows, from ringStart on.
	ringStart, depth int
	// firstOwnRow is the first row of a buffer that a worker may address, relative to its first step.
	firstOwnRow int
}

// schedule sets everything but the origins of the images. It reuses the memory of the last schedule.
func (f *wavefront) schedule(p *program, stride, height int) {
	*f = wavefront{program: p, passSchedules: scratch.Reset(f.passSchedules, len(p.passes)), imageSchedules: scratch.Reset(f.imageSchedules, len(p.images))}
	f.forEachRead(stride, func(reader *passSchedule, offset int, writer *passSchedule, _ *imageSchedule) {
		f.minOffset, f.maxOffset = min(f.minOffset, reader.lead+offset), max(f.maxOffset, reader.lead+offset)
		if writer != nil {
			writer.lead, writer.firstRow = max(writer.lead, reader.lead+offset), min(writer.firstRow, reader.firstRow+offset)
			f.maxLead, f.warmUpSteps = max(f.maxLead, writer.lead), max(f.warmUpSteps, writer.lead-writer.firstRow)
		}
	})
	f.forEachRead(stride, func(reader *passSchedule, offset int, writer *passSchedule, image *imageSchedule) {
		if writer != nil {
			image.depth = max(image.depth, min(writer.lead-reader.lead-offset+1, height))
		}
	})
	for i, image := range p.images {
		s := &f.imageSchedules[i]
		if s.firstOwnRow = math.MinInt; image.Writer != ir.None {
			s.firstOwnRow = f.passSchedules[image.Writer].lead
		}
		s.ringStart, f.ringRowCount = f.ringRowCount, f.ringRowCount+s.depth
		f.maxDepth = max(f.maxDepth, s.depth)
	}
}

// forEachRead visits the reads from the last pass to the first. The writer is nil unless the image is an intermediate.
func (f *wavefront) forEachRead(stride int, visit func(reader *passSchedule, offset int, writer *passSchedule, image *imageSchedule)) {
	for level := len(f.passes) - 1; level >= 0; level-- {
		for _, read := range f.passes[level].reads {
			var writer *passSchedule
			if image := f.images[read.image]; image.Buffer == ir.None {
				writer = &f.passSchedules[image.Writer]
			}
			visit(&f.passSchedules[level], read.dy+read.stridedY*stride, writer, &f.imageSchedules[read.image])
		}
	}
}
