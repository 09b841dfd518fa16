package sfs

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/registration"
)

// Snapshot is the state of a run at one moment. It never changes, and its methods are safe from any
// goroutine. Its layers stay on the back end, where each is computed when it is asked for.
type Snapshot struct {
	Progress
	// The size and camera are those of the result, which may be larger than the frame's depth.
	// Such a run starts with a pass at the depth's size, whose snapshots have that size.
	Width, Height int
	Camera        Camera
	Frame         *Frame
	Options       Options
	Backend       string
	Light         Light
	// Registration is the misregistration, given or estimated, that was undone in the image.
	Registration registration.Transform
	// Notes are sentences on anything unusual, such as why no light could be fitted.
	Notes []string

	energyState
	unknown, adjacentIterate *compute.DeviceImage // as the minimiser gives them
	sensorDepth              *compute.DeviceImage // set where the inputs hold an external depth
	images                   energy.ImageSet
	references               atomic.Int32
	spareMaps                chan *Map // may hold an unused map of the snapshot's size
}

func newSnapshot(state energyState, o Options) *Snapshot {
	in := state.config.Inputs
	return &Snapshot{
		Width: in.Width, Height: in.Height, Camera: in.Camera, Frame: in.Source, Options: o, Backend: in.Backend.Name(),
		Registration: in.Registration, energyState: state,
	}
}

// retainState completes a new snapshot, unless the back end has failed.
func (s *Snapshot) retainState() (*Snapshot, error) {
	if err := s.config.Inputs.Err(); err != nil {
		return nil, err
	}
	s.config.Inputs.Retain()
	s.images = append(energy.RetainImages(s.energyState), s.unknown.Retain(), s.adjacentIterate.Retain(), s.sensorDepth.Retain())
	return s.Retain(), nil
}

// Snapshot returns the present state. The caller releases it.
func (s *Solver) Snapshot() (*Snapshot, error) {
	scope := s.config.Inputs.Scope()
	defer scope.Close()
	snapshot, status := newSnapshot(s.energyState, s.options), s.pipeline.Status()
	snapshot.Progress, snapshot.Light, snapshot.Notes, snapshot.unknown = s.progress, status.Light, status.Notes, s.getUnknown()
	snapshot.Records, snapshot.StageTimes = slices.Clip(snapshot.Records), slices.Clone(snapshot.StageTimes)
	if t := snapshot.Registration; t != s.options.getRegistration() {
		const note = "The image was misregistered, and has been aligned with the depth: image-shift-x %g, image-shift-y %g, image-scale %g."
		snapshot.Notes = append([]string{fmt.Sprintf(note, t.ShiftX, t.ShiftY, t.Scale)}, snapshot.Notes...)
	}
	if s.minimiser != nil {
		snapshot.adjacentIterate = s.minimiser.AdjacentIterate(scope)
	}
	return snapshot.retainState()
}

// GetReproducingOptions returns the options whose run ends at this snapshot's iteration and size.
func (s *Snapshot) GetReproducingOptions() Options {
	o := s.Options
	if s.Stop == Running {
		o.Iterations = s.Iteration
		if width, height := ResultSize(s.Frame, o); width != s.Width || height != s.Height {
			o.MaxSize = 0 // the snapshot is of the pass at the depth's size
		}
	}
	return o
}

// Retain adds a reference to the snapshot, which may be nil, and returns it.
func (s *Snapshot) Retain() *Snapshot {
	if s != nil {
		s.references.Add(1)
	}
	return s
}

// Release drops a reference, unless s is nil. The last one frees the layers; the exported fields stay valid.
func (s *Snapshot) Release() {
	if s != nil && s.references.Add(-1) == 0 {
		s.evictLayers()
		s.images.Release()
		s.config.Inputs.Release()
	}
}

// Bytes returns the back end's memory that the snapshot holds beyond what its outer iteration shares.
func (s *Snapshot) Bytes() int64 { return 2 * s.config.Inputs.ImageBytes() }

// Has reports whether the layer exists yet, and for this frame and energy.
func (s *Snapshot) Has(l *Layer) bool {
	source, ok := s.findLayerSource(l)
	return ok && source.pendingStage == ""
}

// PendingStage returns the stage that has to run before the layer exists, if that is all it lacks.
func (s *Snapshot) PendingStage(l *Layer) (Stage, bool) {
	source, ok := s.findLayerSource(l)
	return source.pendingStage, ok && source.pendingStage != ""
}

// withLayer calls f with the channels of a layer.
func (s *Snapshot) withLayer(l *Layer, f func([]*compute.DeviceImage) error) error {
	if s.references.Load() <= 0 {
		return fmt.Errorf("cannot read layer %s: the snapshot has been released", l.Name)
	}
	if !s.Has(l) {
		return fmt.Errorf("there is no %s layer for this frame and energy at this stage", l.Name)
	}
	channels := s.retainLayer(l)
	defer channels.Release()
	if err := f(channels); err != nil {
		return err
	}
	return s.config.Inputs.Err()
}

// Read copies a layer to the host.
func (s *Snapshot) Read(l *Layer) (*Map, error) { return s.Sample(l, 1) }

// Sample copies every step-th pixel of every step-th row of a layer to the host.
func (s *Snapshot) Sample(l *Layer, step int) (*Map, error) {
	step = max(step, 1)
	rows := s.allocateMap((s.Height+step-1)/step, l.Channels())
	err := s.withLayer(l, func(channels []*compute.DeviceImage) error {
		for c, p := range channels {
			p.Read(rows.Plane(c), 0, step)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if step == 1 {
		return rows, nil
	}
	m := NewMap((s.Width+step-1)/step, rows.Height, rows.Channels)
	for i := range m.Values {
		m.Values[i] = rows.Values[i/m.Width*s.Width+i%m.Width*step]
	}
	return m, nil
}

// allocateMap returns a map of the snapshot's width.
func (s *Snapshot) allocateMap(height, channelCount int) *Map {
	if height == s.Height && channelCount == 1 {
		select {
		case m := <-s.spareMaps:
			return m
		default:
		}
	}
	return NewMap(s.Width, height, channelCount)
}

// Probe returns a layer's channels at one pixel.
func (s *Snapshot) Probe(x, y int, l *Layer) (values []float32, err error) {
	if x < 0 || y < 0 || x >= s.Width || y >= s.Height {
		return nil, fmt.Errorf("pixel (%d, %d) is outside the %dx%d surface", x, y, s.Width, s.Height)
	}
	err = s.withLayer(l, func(channels []*compute.DeviceImage) error {
		row := make([]float32, s.Width)
		for _, p := range channels {
			p.Read(row, y, 1)
			values = append(values, row[x])
		}
		return nil
	})
	return values, err
}

// Share registers a GL buffer of the calling thread's context with the snapshot's back end. The
// result serves every snapshot of that back end. The error is ErrNotShared where that cannot be.
func (s *Snapshot) Share(glBuffer uint32) (SharedBuffer, error) {
	return s.config.Inputs.Backend.Share(glBuffer)
}

// CopyTo fills a shared buffer with a layer, laid out as in a [Map]. Call it on the GL thread.
func (s *Snapshot) CopyTo(l *Layer, buffer SharedBuffer) error {
	return s.withLayer(l, func(channels []*compute.DeviceImage) error { return s.config.Inputs.Export(buffer, channels) })
}
