package cpu

import (
	"sync"
	"time"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/hugepage"
	"github.com/chiaro/chiaro/sfs/internal/isa"
)

type buffer struct {
	values []float32
}

// bufferPool holds freed buffers, since page faults cost more than a pass.
var bufferPool sync.Pool

// idleTimeout is the time after the last Free at which bufferPool is emptied. An idle process rarely collects
// garbage, and would keep the buffers for two more cycles.
const idleTimeout = 2 * time.Second

var getIdleTimer = sync.OnceValue(func() *time.Timer {
	return time.AfterFunc(idleTimeout, func() {
		for isEmpty := false; !isEmpty; {
			isEmpty = bufferPool.Get() == nil
		}
	})
})

func (d *device) Alloc() (compute.Buffer, error) {
	b, _ := bufferPool.Get().(*buffer)
	if b != nil && len(b.values) == d.Size() {
		clear(b.values)
	} else {
		b = &buffer{values: d.allocateValues()}
	}
	return d.buffers.Add(b), nil
}

// allocateValues returns new memory for a buffer.
func (d *device) allocateValues() []float32 {
	const page = 1024 // in floats
	memory := hugepage.MakeFloats(d.Size() + page)
	// Buffers start on different cache lines of a page, or they would all map to the same cache set.
	address := int(uintptr(unsafe.Pointer(&memory[0])) / 4 % page)
	d.allocationCount++
	return memory[(page+d.allocationCount*5*isa.LaneCount-address)%page:][:d.Size()]
}

func (d *device) Free(b compute.Buffer) {
	bufferPool.Put(d.buffers.Remove(b))
	getIdleTimer().Reset(idleTimeout)
}
