//go:build cuda

package gpu

import (
	"cmp"

	"github.com/chiaro/chiaro/gpu/cuda"
)

// maxStagedFloats is the length of a segment of a stagingRing, and so bounds a reservation.
const maxStagedFloats, stagingSegmentCount = 1 << 20, 4

// stagingRing is pinned memory for a stream's copies. The host fills one segment while the stream reads the others.
type stagingRing struct {
	memory cuda.Pinned[float32]
	// events mark the end of the stream's last use of each segment.
	events             [stagingSegmentCount]cuda.Event
	segment, usedCount int
}

func (r *stagingRing) allocate(context *cuda.Context) error {
	err := r.memory.Allocate(context, stagingSegmentCount*maxStagedFloats)
	for i := range r.events {
		err = cmp.Or(err, r.events[i].Create(context))
	}
	return err
}

func (r *stagingRing) free() {
	r.memory.Free()
	for i := range r.events {
		r.events[i].Destroy()
	}
}

// reserve returns memory for count values, which does not overlap the previous reservation. The caller queues its
// use of the memory before the next call.
func (r *stagingRing) reserve(stream *cuda.Stream, count int) (values []float32, err error) {
	if r.usedCount+count > maxStagedFloats {
		next := (r.segment + 1) % stagingSegmentCount
		err = cmp.Or(r.events[r.segment].Record(stream), r.events[next].Wait())
		r.segment, r.usedCount = next, 0
	}
	r.usedCount += count
	return r.memory.Values[r.segment*maxStagedFloats+r.usedCount-count:][:count], err
}
