package scan

import (
	"context"
	"errors"
	"iter"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/sequence"
	"github.com/chiaro/chiaro/sfs/tracking"
)

var errNoDepth = errors.New("no pixel has a valid depth")

// pipeline prepares the frames of one run. It does not change after calibrate.
type pipeline struct {
	Settings
	frames      Source
	calibration Calibration
}

// preparedFrame is a frame in flight. A pass sets the fields that it needs, unless the frame is skipped.
type preparedFrame struct {
	FrameEvent
	source  *sfs.Frame // as loaded
	view    *fusion.View
	reduced *tracking.Frame
}

// getReadAhead returns the number of frames that are prepared concurrently.
func getReadAhead() int { return min(runtime.GOMAXPROCS(0), 16) }

func (p *pipeline) loadFrame(ctx context.Context, i int) (f preparedFrame) {
	f.Index = i
	loaded, err := p.frames.Load(ctx, i)
	if f.SkipReason = err; err != nil {
		return f
	}
	f.source, f.Report, f.PoseError = loaded.Frame, new(loaded.Report), loaded.PoseError
	if loaded.Pose != nil {
		f.GivenPose = new(p.calibration.Convention.Convert(*loaded.Pose))
	}
	return f
}

// clipFrame returns a copy of the frame with only the depth within its mask and the depth range.
func (p *pipeline) clipFrame(f *sfs.Frame) *sfs.Frame {
	clipped := *f
	clipped.Depth = f.Depth.Masked(f.Mask)
	near, far := float32(p.Options.MinDepth), float32(p.Options.MaxDepth)
	if near == 0 && far == 0 {
		return &clipped
	}
	masked := clipped.Depth
	clipped.Depth = sfs.NewMap(masked.Width, masked.Height, 1)
	for i, z := range masked.Values {
		if z >= near && (far == 0 || z <= far) {
			clipped.Depth.Values[i] = z
		}
	}
	return &clipped
}

func (p *pipeline) reduceFrame(f *sfs.Frame) *tracking.Frame {
	return tracking.NewFrame(p.clipFrame(f), p.calibration.getColorCamera(f))
}

// registerFrame returns the frame with its image registered to its depth.
func (p *pipeline) registerFrame(f *sfs.Frame) *sfs.Frame {
	color := p.calibration.getColorCamera(f)
	if color == nil {
		return f
	}
	registered := *f
	registered.Image = input.RegisterImage(f, color.Camera, color.DepthToColor)
	return &registered
}

// prepareViews yields each frame with its view, refined unless raw is set. Frames that the trajectory
// has no pose for are not refined, if it is known by then. getTrajectory may return nil.
func (p *pipeline) prepareViews(ctx context.Context, raw bool, getTrajectory func() *tracking.Trajectory) iter.Seq[preparedFrame] {
	return sequence.RefineEach(ctx, p.frames.Len(), p.Options, p.Backend, func(ctx context.Context, i int, refine sequence.RefineFunc) preparedFrame {
		f := p.loadFrame(ctx, i)
		if raw {
			refine = nil
		}
		if trajectory := getTrajectory(); f.SkipReason == nil && (trajectory == nil || trajectory.Frames[i].Err == nil) {
			f.SkipReason = p.buildView(&f, refine)
		}
		if p.NeedsTracking(p.frames) {
			f.source = nil // only a gap in the given poses needs it
		}
		return f
	})
}

// buildView sets the frame's view, from the sensor's depth if refine is nil.
func (p *pipeline) buildView(f *preparedFrame, refine sequence.RefineFunc) (err error) {
	frame := p.registerFrame(f.source)
	depth, camera := p.clipFrame(frame).Depth, frame.Camera
	if !slices.ContainsFunc(depth.Values, sfs.IsDepth) {
		return errNoDepth
	}
	if refine != nil {
		snapshot, err := refine(frame)
		if err != nil {
			return err
		}
		defer snapshot.Release()
		if depth, err = snapshot.Read(sfs.DepthLayer); err != nil {
			return err
		}
		camera, f.Notes = snapshot.Camera, snapshot.Notes
		f.DepthOnly = slices.ContainsFunc(f.Notes, func(note string) bool { return strings.HasSuffix(note, energy.UnlitNoteSuffix) })
	}
	if f.view, err = fusion.NewView(depth, frame.Image, camera); err != nil {
		return err
	}
	if f.view.IsEmpty() {
		return errNoDepth
	}
	f.medianDepth, f.sharpness = f.view.MedianDepth(), measureSharpness(f.source.Image)
	return nil
}

// measureSharpness returns the RMS difference of adjacent pixels relative to that of pixels four
// apart, along the more blurred axis. It is 1/4 for a smooth image and about 1/2 for sharp edges, and 0
// if the image is unknown.
func measureSharpness(image *sfs.Map) float64 {
	const span = 4
	plane, sharpness, step := image.Plane(min(1, image.Channels-1)), 1.0, max(1, image.Width/200)|1
	for _, stride := range []int{1, image.Width} {
		var fine, coarse, count float64
		for y := 0; y < image.Height-span; y += step {
			for i := y * image.Width; i < (y+1)*image.Width-span; i += step {
				if near, far := float64(plane[i+stride]-plane[i]), float64(plane[i+span*stride]-plane[i]); !math.IsNaN(near + far) {
					fine, coarse, count = fine+near*near, coarse+far*far, count+1
				}
			}
		}
		if count == 0 {
			return 0
		}
		sharpness = min(sharpness, math.Sqrt((fine+1e-9)/(coarse+span*span*1e-9)))
	}
	return sharpness
}
