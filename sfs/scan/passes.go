package scan

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/tracking"
)

var errNoPose = errors.New("it has no usable pose, and precedes the first frame that has one")

// minCoresToPrecompute is the core count from which tracking, which is sequential, leaves cores idle.
const minCoresToPrecompute = 8

// runPasses tracks the frames if they need that, and fuses them. A view does not depend on its pose, so
// a GPU refines frames while the host still tracks.
func (m *Model) runPasses(ctx context.Context, observe func(FrameEvent)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := m.pipeline
	views := p.prepareViews(ctx, p.Raw, m.Trajectory)
	if !p.NeedsTracking(p.frames) {
		return m.runFusion(ctx, views, observe)
	}
	if p.Backend != sfs.CPU() {
		var wait func()
		views, wait = startPrefetch(ctx, views, p.frames.Len(), getPrefetchBytes())
		defer wait()
		defer cancel()
	}
	if err := m.runTracking(ctx, observe); err != nil {
		return err
	}
	return m.runFusion(ctx, views, observe)
}

// runTracking estimates all poses and sets m.trajectory.
func (m *Model) runTracking(ctx context.Context, observe func(FrameEvent)) error {
	p, tracker := m.pipeline, new(tracking.Tracker)
	hasStarted, isPreviewFull := false, false
	for f := range parallel.Ordered(ctx, p.frames.Len(), getReadAhead(), func(ctx context.Context, i int) preparedFrame {
		f := p.loadFrame(ctx, i)
		if f.reduced = new(tracking.Frame); f.SkipReason == nil {
			if f.reduced = p.reduceFrame(f.source); p.Preview {
				f.SkipReason = p.buildView(&f, nil)
			}
		}
		if getReadAhead() >= minCoresToPrecompute {
			f.reduced.PrecomputeFeatures()
		}
		return f
	}) {
		prior := f.GivenPose
		if hasStarted && p.calibration.PoseError != nil {
			prior = nil
		}
		var err error
		f.Pose, err = tracker.Add(f.Index, f.reduced, prior)
		f.Pass, f.Tracked, f.SkipReason, hasStarted = TrackingPass, true, cmp.Or(f.SkipReason, err), hasStarted || err == nil
		if isPreviewFull {
			f.view = nil
		}
		if err := m.addFrame(&f); errors.Is(err, fusion.ErrMemoryLimit) {
			isPreviewFull = true // the fusion pass reports it
		} else if err != nil {
			return err
		}
		observe(f.FrameEvent)
	}
	trajectory, err := tracker.Finish(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	m.update(func() {
		m.closeVolume()
		m.trajectory, m.results = trajectory, nil
	})
	return nil
}

// runFusion integrates all frames that have a pose, or can be tracked from the frame before.
func (m *Model) runFusion(ctx context.Context, views iter.Seq[preparedFrame], observe func(FrameEvent)) error {
	poses := poseAssigner{pipeline: m.pipeline, trajectory: m.trajectory}
	for f := range views {
		if errors.Is(f.SkipReason, sfs.ErrBackend) {
			return f.SkipReason
		}
		poses.assignPose(&f)
		if err := m.addFrame(&f); err != nil {
			return err
		}
		observe(f.FrameEvent)
	}
	return ctx.Err()
}

// poseAssigner takes poses from the trajectory. Without one it takes the given poses, and estimates
// each missing pose from the last frame that has one.
type poseAssigner struct {
	pipeline   *pipeline
	trajectory *tracking.Trajectory
	anchor     *sfs.Frame
	anchorPose pose.Pose
	tracker    *tracking.Tracker // nil outside a gap
}

// assignPose sets the frame's pose or its skip reason.
func (a *poseAssigner) assignPose(f *preparedFrame) {
	switch {
	case f.Report != nil && a.trajectory != nil && a.trajectory.Frames[f.Index].Err != nil:
		// Whether a lost frame was refined depends on timing, so its result must not show that.
		f.FrameResult = FrameResult{Index: f.Index, SkipReason: a.trajectory.Frames[f.Index].Err, Tracked: true, GivenPose: f.GivenPose}
	case f.SkipReason != nil:
	case a.trajectory != nil:
		f.Pose, f.Tracked = a.trajectory.Frames[f.Index].Pose, true
	case f.GivenPose != nil:
		f.Pose, a.anchor, a.anchorPose, a.tracker = *f.GivenPose, f.source, *f.GivenPose, nil
	case a.anchor == nil:
		f.SkipReason = errNoPose
	default:
		if a.tracker == nil {
			a.tracker = new(tracking.Tracker)
			if _, f.SkipReason = a.tracker.Add(-1, a.pipeline.reduceFrame(a.anchor), &a.anchorPose); f.SkipReason != nil {
				a.tracker = nil
				return
			}
		}
		f.Tracked = true
		f.Pose, f.SkipReason = a.tracker.Add(f.Index, a.pipeline.reduceFrame(f.source), nil)
	}
}
