package sfs

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sort"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/memory"
)

// ErrMemory marks a frame that was refused because its solve would exceed the host's memory limit.
var ErrMemory = errors.New("not enough memory")

// ResultSize returns the size at which a frame is refined. That is the image's, up to MaxSize, where
// the energy upsamples and that size has at least 1.5 times the depth's pixels, and otherwise the
// depth's. SizeLimit bounds either.
func ResultSize(f *Frame, o Options) (width, height int) {
	// fit returns a map's size, reduced so that no side exceeds limit.
	fit := func(m *Map, limit int) (width, height int) {
		scale := min(1, float64(limit)/float64(max(m.Width, m.Height)))
		return max(1, int(math.Round(scale*float64(m.Width)))), max(1, int(math.Round(scale*float64(m.Height))))
	}
	depth, maxSize := f.Depth, o.MaxSize
	if o.SizeLimit > 0 {
		if o.SizeLimit <= max(depth.Width, depth.Height) {
			return fit(depth, o.SizeLimit)
		}
		maxSize = min(maxSize, o.SizeLimit)
	}
	width, height = fit(f.Image, maxSize)
	width, height = max(width, depth.Width), max(height, depth.Height)
	if !o.definition().Upsamples || 2*width*height < 3*depth.Width*depth.Height || width*height > MaxPixels {
		return depth.Width, depth.Height
	}
	return width, height
}

// EstimateHostBytes bounds the host memory, beyond the frame's own, that it takes to solve a frame on
// a back end and to export the result.
func EstimateHostBytes(f *Frame, o Options, backend Backend) int64 {
	// Resampled inputs, layers that are read back and the mesh take this many images on the host.
	const hostImageCount = 24
	width, height := ResultSize(f, o)
	imageBytes := 4 * int64(compute.Layout{Width: width, Height: height}.Size())
	if !isCPU(backend) {
		return hostImageCount * imageBytes
	}
	deviceImageCount := int64(o.definition().PeakImageCount + len(f.Extra))
	bytes := (hostImageCount + deviceImageCount) * imageBytes
	if width*height > f.Depth.Width*f.Depth.Height { // the solve at the sensor's size
		bytes += deviceImageCount * 4 * int64(compute.Layout{Width: f.Depth.Width, Height: f.Depth.Height}.Size())
	}
	return bytes
}

// checkMemory refuses a solve that would not fit, and names a size limit at which it would.
func checkMemory(f *Frame, o Options, backend Backend) error {
	required := EstimateHostBytes(f, o, backend)
	if required <= memory.Available() {
		return nil
	}
	runtime.GC()
	runtime.GC() // the second empties the pools of freed images
	available := memory.Available()
	if required <= available {
		return nil
	}
	width, height := ResultSize(f, o)
	err := fmt.Errorf("%w: refining at %dx%d needs %d MiB (%d bytes), and %d MiB are available", ErrMemory, width, height, required>>20, required, available>>20)

	// The margin covers the variation between runs.
	const granularity, margin = 32, 0.8
	count := sort.Search(max(width, height)/granularity, func(i int) bool {
		o.SizeLimit = (i + 1) * granularity
		return float64(EstimateHostBytes(f, o, backend)) > margin*float64(available)
	})
	if count == 0 {
		return err
	}
	return fmt.Errorf("%w; --size-limit %d fits", err, count*granularity)
}
