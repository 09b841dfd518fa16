package model

import (
	"math"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs/pose"
)

// PathMode selects the camera path that is drawn over the fused model.
type PathMode int

// The path after joint adjustment, or the given one; the path of odometry; none.
const (
	AdjustedPath PathMode = iota
	OdometryPath
	NoPath
)

// GetPathMode returns the selected mode, or AdjustedPath while that selects odometry and there is none.
func (f *Fusion) GetPathMode() PathMode {
	if f.pathMode == OdometryPath && f.Trajectory == nil {
		return AdjustedPath
	}
	return f.pathMode
}

// SetPathMode selects the path to draw.
func (f *Fusion) SetPathMode(mode PathMode) { f.pathMode = mode }

// ShowsAdjustment reports whether the plots of the adjustment are shown.
func (f *Fusion) ShowsAdjustment() bool {
	return f.views.showsFusion && f.Trajectory != nil && f.pathMode != NoPath
}

// BuildPath returns the selected path. Keyframes and loops are known once tracking has ended.
func (f *Fusion) BuildPath() (path chart.CameraPath) {
	if f.pathMode == NoPath {
		return path
	}
	if f.Trajectory == nil {
		path.Poses = make([]*pose.Pose, len(f.FrameResults))
		for i := range f.FrameResults {
			if result := &f.FrameResults[i]; result.SkipReason == nil {
				path.Poses[i] = &result.Pose
			}
		}
		return path
	}
	path.Poses, path.Loops = make([]*pose.Pose, len(f.Trajectory.Frames)), f.Trajectory.Loops
	for i := range f.Trajectory.Frames {
		frame := &f.Trajectory.Frames[i]
		if frame.Err != nil {
			continue
		}
		if path.Poses[i] = &frame.Pose; f.pathMode == OdometryPath {
			path.Poses[i] = &frame.OdometryPose
		}
		if frame.Keyframe {
			path.Keyframes = append(path.Keyframes, i)
		}
	}
	return path
}

// BuildAdjustmentPlots returns chi2 by iteration, and the residual by frame number, counted from 1.
// Trajectory must be set.
func (f *Fusion) BuildAdjustmentPlots() (chi2, residuals chart.Plot) {
	cost := chart.Series{Name: "chi2", Colour: chart.LoopColour, Y: f.Trajectory.Chi2}
	for iteration := range cost.Y {
		cost.X = append(cost.X, float64(iteration))
	}
	residual := chart.Series{Name: "residual", Colour: chart.PathColour}
	for i, frame := range f.Trajectory.Frames {
		if residual.X, residual.Y = append(residual.X, float64(i+1)), append(residual.Y, 1000*frame.Residual); frame.Err != nil {
			residual.Y[i] = math.NaN()
		}
	}
	return chart.Plot{Title: "Chi2 by iteration", Series: []chart.Series{cost}}, chart.Plot{Title: "Residual by frame (mm)", Series: []chart.Series{residual}}
}
