package model

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/scan"
	"github.com/chiaro/chiaro/sfs/sequence"
	"github.com/chiaro/chiaro/sfs/tracking"
)

// Fusion is the open sequence's fused model and its settings.
type Fusion struct {
	// Settings holds the fusion bar's settings. Its Options and Backend are those of the last run.
	Settings scan.Settings
	// Model is nil until the fusion view is first shown. FrameResults and Summary follow its progress.
	Model        *scan.Model
	FrameResults []scan.FrameResult
	Summary      string
	// Trajectory is nil unless a tracking pass has ended.
	Trajectory *tracking.Trajectory
	// View has the zero orbit while the camera is to frame the whole model.
	View view.View

	services
	pathMode PathMode
	views    *Views
	sequence *Sequence
	exporter *Exporter
	frames   *sequence.Sequence // that Model is fused from
	finished chan struct{}      // closed once Model.Run has returned
}

// ToggleView switches between the fused model and the frames. The first switch starts the fusion.
func (f *Fusion) ToggleView() {
	if f.views.showsFusion {
		f.views.showsFusion = false
		f.sequence.requestFrame(f.sequence.TargetIndex())
		return
	}
	f.sequence.stopPlayback()
	f.views.SetTool(OrbitTool)
	if f.views.showsFusion = true; f.Model == nil {
		f.View = view.View{Layer: sfs.ImageLayer.Name, Untextured: true, Lamp: view.DefaultLamp}
		f.Restart()
	}
}

// Restart discards the model and fuses a new one with the current settings.
func (f *Fusion) Restart() {
	f.discardModel()
	f.Settings.Options, f.Settings.Backend = f.editor.Options(), f.solver.State.Backend
	f.Model, f.frames, f.finished = new(scan.Model), f.sequence.Frames(), make(chan struct{})
	model, frames, settings, finished := f.Model, f.frames, f.Settings, f.finished
	settings.Preview = true
	settings.OnMemoryLimit = func() {
		f.loop.Post(func() {
			f.status.ShowMessage("The model does not fit in memory. Searching for a voxel size that does.")
		})
	}
	var updateQueued atomic.Bool
	postUpdate := func() {
		frameResults, trajectory, summary := model.FrameResults(), model.Trajectory(), model.Summary()
		f.loop.Post(func() {
			if updateQueued.Store(false); f.Model == model {
				if notes := model.Calibration().Describe(); f.Summary == "" && notes != nil {
					f.status.ShowMessage(strings.Join(notes, " "))
				}
				f.FrameResults, f.Trajectory, f.Summary = frameResults, trajectory, summary
				f.loop.Notify()
			}
		})
	}
	f.tasks.Start(fuseTask, "Fusing", nil, func(ctx context.Context, setProgress func(float64)) (func(), error) {
		defer close(finished)
		defer postUpdate()
		err := model.Run(ctx, frames, settings, func(event scan.FrameEvent) {
			if setProgress(event.Progress); !updateQueued.Swap(true) {
				postUpdate()
			}
		})
		if limitErr, ok := errors.AsType[*scan.MemoryLimitError](err); ok && limitErr.VoxelSize > 0 {
			return func() { f.offerVoxelSize(limitErr) }, nil
		}
		return nil, err
	})
}

func (f *Fusion) offerVoxelSize(limitErr *scan.MemoryLimitError) {
	state := f.sequence.state
	f.status.Banner = Banner{
		Text:        "With voxels of " + FormatMillimetres(limitErr.Grid.VoxelSize) + " mm the model does not fit in memory.",
		ActionLabel: "Use " + FormatMillimetres(limitErr.VoxelSize) + " mm",
		Action: func() {
			if state == f.sequence.state {
				f.Settings.Grid.VoxelSize = limitErr.VoxelSize
				f.Restart()
			}
		},
	}
}

// FormatMillimetres formats a length in metres as a number of millimetres.
func FormatMillimetres(metres float64) string { return strconv.FormatFloat(1000*metres, 'g', 6, 64) }

// discardModel cancels the fusion, and closes the model once its run has returned.
func (f *Fusion) discardModel() {
	if model, finished := f.Model, f.finished; model != nil {
		f.tasks.cancel(fuseTask)
		f.loop.Go(func() {
			<-finished
			model.Close()
		})
	}
	f.Model, f.FrameResults, f.Trajectory, f.Summary = nil, nil, nil, ""
}

// close resets everything that belongs to the sequence that is being closed.
func (f *Fusion) close() {
	f.discardModel()
	f.Settings, f.frames, f.views.showsFusion = scan.Settings{}, nil, false
}

// IsRunning reports whether frames are being fused.
func (f *Fusion) IsRunning() bool { return f.tasks.isRunning(fuseTask) }

// ProcessedFrameCount returns the number of frames that the fusion view has processed. Outside that
// view it is the length of the open sequence.
func (f *Fusion) ProcessedFrameCount() int {
	if f.views.showsFusion {
		return len(f.FrameResults)
	}
	return f.sequence.Frames().Len()
}

// IsStale reports whether the model is shown and [Fusion.Restart] would give a different one.
func (f *Fusion) IsStale() bool {
	if !f.views.showsFusion {
		return false
	}
	frames := f.sequence.Frames()
	return f.Settings.Options != f.editor.Options() || f.frames != frames || !f.IsRunning() && len(f.FrameResults) < frames.Len()
}

// FitCamera frames the whole model.
func (f *Fusion) FitCamera() { f.View.Orbit = view.Orbit{} }

// CanViewFromFrame reports whether the sequence's target frame has been fused.
func (f *Fusion) CanViewFromFrame() bool {
	index := f.sequence.TargetIndex()
	return index < len(f.FrameResults) && f.FrameResults[index].SkipReason == nil
}

// ViewFromFrame moves the camera to the pose of the sequence's target frame, if that has been fused.
func (f *Fusion) ViewFromFrame() {
	if !f.CanViewFromFrame() {
		return
	}
	const minPivotDistance = 0.1 // metres
	loaded := f.sequence.state.loaded
	depth, camera := loaded.Frame.Depth, loaded.Frame.Camera
	field := [2]float64{float64(depth.Width) / 2 / camera.Fx, float64(depth.Height) / 2 / camera.Fy}
	f.View.Orbit = view.OrbitFromPose(f.FrameResults[f.sequence.TargetIndex()].Pose, max(loaded.Report.MedianDepth, minPivotDistance), field)
	f.views.InteractBriefly(func() bool { return false })
}

// Name returns a short name for the fused sequence.
func (f *Fusion) Name() string { return filepath.Base(f.frames.SourceSpec().Folder) }

// Export writes the model's mesh in the format of meshName (one of [scan.MeshNames]), and the
// trajectory beside it.
func (f *Fusion) Export(target SaveTarget, meshName string) {
	model, frames, simplification := f.Model, f.frames, f.exporter.Options.Simplify
	f.exporter.start("Exporting", "Exported", target, nil, func(ctx context.Context, writer export.Writer, _ func(float64)) error {
		mesh, err := model.Mesh()
		if err == nil {
			mesh, err = mesh.Simplify(ctx, simplification)
		}
		if err == nil && scan.IsTextured(meshName) {
			err = model.BakeTexture(ctx, mesh)
		}
		if err != nil {
			return err
		}
		trajectory := model.TrajectoryFile(strings.TrimSuffix(target.Path, filepath.Ext(target.Path))+"-trajectory.txt", frames)
		return writer.Write(ctx, append(scan.ListMeshFiles(target.Path, meshName, mesh, false), trajectory)...)
	})
}
