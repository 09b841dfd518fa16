package model

import (
	"image"
	"time"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
)

// UpdateAll applies a change to the view of every pane, which keeps their cameras linked.
func (v *Views) UpdateAll(change func(*view.View)) {
	for i := range v.Panes {
		change(&v.Panes[i].View)
	}
}

// FitCamera frames the surface in every pane.
func (v *Views) FitCamera() { v.placeCamera(view.Framing.Home) }

// ViewFromSensor moves the camera of every pane to the sensor's position.
func (v *Views) ViewFromSensor() { v.placeCamera(view.Framing.FromSensor) }

func (v *Views) placeCamera(chooseOrbit func(view.Framing) view.Orbit) {
	v.loop.Submit(&v.cameraWorker, func() (SnapshotRefs, Work) {
		snapshot := v.solver.Snapshot()
		if snapshot == nil {
			return nil, nil
		}
		return Retain(snapshot), func() func() {
			orbit := chooseOrbit(view.FramingOf(snapshot)) // reads the depth, which may block on the solver
			return func() {
				v.UpdateAll(func(paneView *view.View) { paneView.Orbit, paneView.Zoom = orbit, view.Zoom{} })
				v.loop.Notify()
			}
		}
	})
}

// IsCameraPending reports whether the camera is about to jump, so that drawing now would be wasted.
func (v *Views) IsCameraPending() bool { return v.cameraWorker.IsRunning() }

func (v *Views) resetCameraIfNeeded() {
	snapshot := v.solver.Snapshot()
	if v.needsCameraReset && snapshot != nil && snapshot.Frame == v.editor.document.Frame && !v.tool.EditsMask() {
		v.needsCameraReset = v.solver.State.Preview // the result's framing differs slightly from its preview's
		v.FitCamera()
	}
}

// SetOrbit moves the 3D camera by a pan or a zoom, and makes the 2D panes show the same region.
// paneSize is the size in pixels of the pane that was manipulated.
func (v *Views) SetOrbit(orbit view.Orbit, paneSize image.Point) {
	frame := v.editor.document.Frame
	zoom := orbit.ToZoom(frame.Depth, frame.Camera, paneSize)
	v.UpdateAll(func(paneView *view.View) { paneView.Orbit, paneView.Zoom = orbit, zoom })
}

// SetZoom pans or zooms the 2D panes, and makes the 3D camera show the same region.
func (v *Views) SetZoom(zoom view.Zoom, paneSize image.Point) {
	frame := v.editor.document.Frame
	orbit := v.Panes[MainPane].View.Orbit.MatchZoom(zoom, frame.Depth, frame.Camera, paneSize)
	v.UpdateAll(func(paneView *view.View) { paneView.Orbit, paneView.Zoom = orbit, zoom })
}

// CentreOn moves a pixel of a snapshot to the centre of every pane. Its 3D point becomes the pivot,
// unless it is zero.
func (v *Views) CentreOn(snapshot *sfs.Snapshot, pixel image.Point, point [3]float64) {
	v.UpdateAll(func(paneView *view.View) {
		paneView.Zoom.X = (float64(pixel.X)+0.5)/float64(snapshot.Width) - 0.5
		paneView.Zoom.Y = (float64(pixel.Y)+0.5)/float64(snapshot.Height) - 0.5
		if point != [3]float64{} {
			paneView.Orbit = paneView.Orbit.Centre(point)
		}
	})
}

// interactionTimeout is how long after the last scroll event the viewport keeps drawing coarsely.
const interactionTimeout = 150 * time.Millisecond

// InteractBriefly sets Interacting for interactionTimeout, after which it is cleared unless isDragging.
func (v *Views) InteractBriefly(isDragging func() bool) {
	v.Interacting = true
	v.scrollGeneration++
	generation := v.scrollGeneration
	v.loop.PostAfter(interactionTimeout, func() {
		if generation == v.scrollGeneration && !isDragging() {
			v.Interacting = false
			v.loop.Notify()
		}
	})
}
