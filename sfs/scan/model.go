package scan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/fusion/voxel"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/tracking"
)

// Model is a volume and the results of the frames that went into it. The zero value is empty. Its
// methods may be called during Run, and see the model between two frames.
type Model struct {
	// Only Run and Close write the fields, so Run reads them without the lock.
	mu         sync.Mutex
	pipeline   *pipeline            // nil before calibration
	trajectory *tracking.Trajectory // nil without, or before the end of, a tracking pass
	volume     *fusion.Volume       // nil before a pass has fused a frame
	results    []FrameResult        // of the current pass
}

// ErrEmpty says that no frame has been fused yet.
var ErrEmpty = errors.New("no frame has been fused yet")

func (m *Model) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// addFrame records a frame's result, and integrates its view if it has one and is not skipped.
func (m *Model) addFrame(f *preparedFrame) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = append(m.results, f.FrameResult)
	if !f.isFused() || f.view == nil {
		return nil
	}
	if m.volume == nil {
		grid := m.pipeline.Grid
		if grid.VoxelSize == 0 {
			grid.VoxelSize = fusion.SuggestVoxelSize(f.view)
		}
		for axis, coordinate := range f.Pose.T {
			grid.Origin[axis] = coordinate - math.Mod(coordinate, voxel.BlockSide*grid.VoxelSize)
		}
		device, _ := m.pipeline.Backend.(voxel.Device) // nil for the CPU
		if m.volume, err = fusion.NewVolume(grid, device); err != nil {
			return err
		}
	}
	return m.volume.Integrate(f.view, f.Pose)
}

// FrameResults returns the results of the current pass so far, by frame index.
func (m *Model) FrameResults() []FrameResult {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.results)
}

// Trajectory returns the result of the tracking pass, by frame index. It is nil until that has ended.
func (m *Model) Trajectory() *tracking.Trajectory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.trajectory
}

// Calibration returns the result of the calibration pass, which precedes the first FrameEvent.
func (m *Model) Calibration() *Calibration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.pipeline == nil {
		return new(Calibration)
	}
	return &m.pipeline.calibration
}

// WithVolume calls read with the volume, between two frames. Without a volume it returns ErrEmpty.
func (m *Model) WithVolume(read func(*fusion.Volume) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.volume == nil {
		return ErrEmpty
	}
	return read(m.volume)
}

// MeasurePathError returns the RMS distance in metres between the estimated and the given camera
// positions, after a rigid alignment. It reports false unless three fused frames have a given pose,
// and one of them was tracked.
func (m *Model) MeasurePathError() (metres float64, ok bool) {
	var estimated, given [][3]float64
	for _, r := range m.FrameResults() {
		if r.isFused() && r.GivenPose != nil {
			estimated, given, ok = append(estimated, r.Pose.T), append(given, r.GivenPose.T), ok || r.Tracked
		}
	}
	if !ok || len(estimated) < 3 {
		return 0, false
	}
	_, metres = pose.Align(estimated, given)
	return metres, true
}

// Summary describes the model in a few sentences.
func (m *Model) Summary() string {
	results, fusedCount, trackedCount := m.FrameResults(), 0, 0
	for _, r := range results {
		if !r.isFused() {
			continue
		}
		if fusedCount++; r.Tracked && fusedCount > 1 { // the first pose defines the world
			trackedCount++
		}
	}
	text := fmt.Sprintf("Fused %d of %d frames", fusedCount, len(results))
	if trackedCount > 0 {
		text += fmt.Sprintf(" (%d tracked)", trackedCount)
	}
	_ = m.WithVolume(func(v *fusion.Volume) error { // ErrEmpty leaves the size out
		text += fmt.Sprintf(" into %s of %g m voxels", humanize.IBytes(uint64(v.Bytes())), v.Grid().VoxelSize)
		return nil
	})
	if t := m.Trajectory(); t != nil && len(t.Loops) > 0 {
		text += fmt.Sprintf(". Loop constraints: %d", len(t.Loops))
	}
	if pathError, ok := m.MeasurePathError(); ok {
		text += fmt.Sprintf(". The path is %.1f mm RMS from the given one", 1000*pathError)
	}
	return text + "."
}

func (m *Model) closeVolume() {
	if m.volume != nil {
		m.volume.Close()
	}
	m.volume = nil
}

// Close frees the volume and empties the model. Run must have returned.
func (m *Model) Close() {
	m.update(func() {
		m.closeVolume()
		m.pipeline, m.trajectory, m.results = nil, nil, nil
	})
}
