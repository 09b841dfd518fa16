package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// Settings says how frames are fused.
type Settings struct {
	// Grid may have VoxelSize 0, for a size that suits the first frame. Its Origin is set to a corner of
	// the world's block lattice near the first camera.
	Grid fusion.Grid
	// Track estimates the poses even if the sequence has them, starting from those.
	Track bool
	// Raw fuses the sensor's depth. Of the options, only the depth range then applies.
	Raw bool
	// Preview fuses the sensor's depth during tracking, into a volume that the fusion pass replaces.
	Preview bool
	Options sfs.Options
	Backend sfs.Backend
	// OnMemoryLimit, if set, is called once the volume exceeds its limit. Finding a voxel size that
	// fits takes another pass over the frames.
	OnMemoryLimit func()
}

func (s Settings) validate() error {
	if s.Grid.VoxelSize == 0 {
		s.Grid.VoxelSize = 1
	}
	return errors.Join(s.Grid.Validate(), s.Options.Validate())
}

// NeedsTracking reports whether Run makes a tracking pass over the frames.
func (s Settings) NeedsTracking(frames Source) bool { return s.Track || !frames.HasPoses() }

// Source provides the frames, as a [sequence.Sequence] does. Load is called from several goroutines.
type Source interface {
	Len() int
	HasPoses() bool
	Load(ctx context.Context, i int) (*sequence.Frame, error)
}

// FrameResult is the outcome for one frame.
type FrameResult struct {
	Index int
	// SkipReason says why the frame was not fused, or is nil.
	SkipReason error
	// Pose is the pose it was fused with. Tracked says that it was estimated.
	Pose    pose.Pose
	Tracked bool
	// GivenPose is the sequence's, converted to Chiaro's convention, or nil.
	GivenPose *pose.Pose
	// Notes are the solver's. DepthOnly says that it could not use the image's shading.
	Notes     []string
	DepthOnly bool

	medianDepth float64
	sharpness   float64 // 0 without an image
}

func (r FrameResult) isFused() bool { return r.SkipReason == nil }

// Pass is a pass over all frames.
type Pass int

// The passes that Run reports.
const (
	FusionPass Pass = iota
	TrackingPass
)

// FrameEvent reports that a pass has processed a frame. In the tracking pass the result is provisional.
type FrameEvent struct {
	FrameResult
	Pass Pass
	// Progress is the completed fraction of all passes.
	Progress float64
	// Report is nil for a frame that could not be read.
	Report *input.Report
	// PoseError says why the sequence's pose of the frame cannot be used, or is nil.
	PoseError error
}

// Run fuses the frames into the model, which must be empty, and calls observe after each frame of
// each pass. It fails if the back end does, if the given poses contradict the frames, if the volume
// exceeds its memory limit, or if no frame was fused.
func (m *Model) Run(ctx context.Context, frames Source, settings Settings, observe func(FrameEvent)) error {
	if err := settings.validate(); err != nil {
		return err
	}
	p := &pipeline{Settings: settings, frames: frames}
	if err := p.calibrate(ctx); err != nil {
		return err
	}
	m.update(func() { m.pipeline = p })
	passCount := 1
	report := func(event FrameEvent) {
		if event.Progress = float64(event.Index+1) / float64(passCount*frames.Len()); event.Pass == FusionPass {
			event.Progress += float64(passCount-1) / float64(passCount)
		}
		observe(event)
	}
	if settings.NeedsTracking(frames) {
		passCount = 2
	}
	switch err := m.runPasses(ctx, report); {
	case errors.Is(err, fusion.ErrMemoryLimit):
		if settings.OnMemoryLimit != nil {
			settings.OnMemoryLimit()
		}
		return m.findVoxelSize(ctx)
	case err != nil:
		return err
	case !slices.ContainsFunc(m.results, FrameResult.isFused):
		return fmt.Errorf("no frame could be fused; the first: %w", m.results[0].SkipReason)
	}
	return nil
}
