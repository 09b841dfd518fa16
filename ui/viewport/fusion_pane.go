package viewport

import (
	"errors"
	"image"
	"math"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/scan"
	"github.com/chiaro/chiaro/sfs/tracking"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// FusionPane displays a raycast of the fused model, and turns mouse gestures into changes of its view.
type FusionPane struct {
	widget.HoverControl
	// Image is the raycast on screen, or nil.
	Image *image.RGBA

	viewport     *Viewport
	fusion       *model.Fusion
	views        *model.Views
	layerButtons fyne.CanvasObject
	gesture      gesture
	worker       model.Worker

	// scene, orbit and depth are those of Image. depth may have a lower resolution.
	scene fusionScene
	orbit view.Orbit
	depth *sfs.Map
}

// fusionScene is everything that determines the fusion pane's image.
type fusionScene struct {
	model      *scan.Model
	frameCount int
	trajectory *tracking.Trajectory
	pathMode   model.PathMode
	scale      float32 // pixels per unit of the layout
	view       view.View
	size       image.Point
	rayStride  int // the distance between rays, in pixels
	dark       bool
}

// The most rays that the CPU casts for one image, during a gesture and during fusion.
const maxRaysInteracting, maxRaysFusing = 75_000, 200_000

func newFusionPane(viewport *Viewport) *FusionPane {
	p := &FusionPane{viewport: viewport, fusion: viewport.parts.Fusion, views: viewport.parts.Views}
	const shape, colour, normals = "Shape", "Colour", "Normals"
	v := &p.fusion.View
	p.layerButtons = widget.NewRadioGroup("", []string{shape, colour, normals}, func() string {
		switch {
		case v.Untextured:
			return shape
		case v.Layer == sfs.NormalsLayer.Name:
			return normals
		}
		return colour
	}, func(option string) {
		if v.Untextured, v.Layer = option == shape, sfs.ImageLayer.Name; option == normals {
			v.Layer = sfs.NormalsLayer.Name
		}
		viewport.parts.Loop.Notify()
	})
	p.Init(p)
	return p
}

// IsCoarse reports whether the image has fewer rays than pixels.
func (p *FusionPane) IsCoarse() bool { return p.scene.rayStride > 1 }

// Measure is part of [widget.Drawable].
func (p *FusionPane) Measure() fyne.Size { return fyne.NewSize(100, 100) }

// Resize is part of [fyne.CanvasObject].
func (p *FusionPane) Resize(size fyne.Size) {
	p.HoverControl.Resize(size)
	p.requestRender()
}

// Draw is part of [widget.Drawable].
func (p *FusionPane) Draw(painter *widget.Painter) {
	if painter.Fill(painter.Rect, widget.ViewportBackground, 0); p.Image != nil {
		painter.Image(painter.Rect, p.Image)
	}
	painter.Place(p.layerButtons, widget.Rect{X: overlayMargin, Y: overlayMargin, W: p.layerButtons.MinSize().Width, H: widget.RowHeight})
	if p.fusion.Summary != "" {
		rect := widget.Rect{Y: painter.H - widget.RowHeight, W: painter.W, H: widget.RowHeight}
		painter.Fill(rect, widget.Overlay, 0)
		painter.Text(rect.Inset(overlayMargin, 0), p.fusion.Summary, widget.Style{Small: true})
	}
}

func (p *FusionPane) currentScene() fusionScene {
	scene := fusionScene{p.fusion.Model, len(p.fusion.FrameResults), p.fusion.Trajectory, p.fusion.GetPathMode(), p.Scale(), p.fusion.View, pixelSizeOf(&p.Control), 1, widget.IsDark()}
	if p.fusion.Settings.Backend == sfs.CPU() && (p.views.Interacting || p.fusion.IsRunning()) {
		maxRays := float64(maxRaysFusing)
		if p.views.Interacting {
			maxRays = maxRaysInteracting
		}
		scene.rayStride = int(math.Ceil(math.Sqrt(float64(scene.size.X*scene.size.Y) / maxRays)))
	}
	return scene
}

func (p *FusionPane) requestRender() {
	p.viewport.parts.Loop.Submit(&p.worker, func() (model.SnapshotRefs, model.Work) {
		scene, renderer, frameResults := p.currentScene(), p.viewport.Renderer, p.fusion.FrameResults
		if scene == p.scene || scene.model == nil || renderer == nil || scene.size.X < 1 || scene.size.Y < 1 {
			return nil, nil
		}
		path := p.fusion.BuildPath()
		return nil, func() func() {
			rendered, orbit, depth, err := scene.render(renderer, frameResults)
			if err == nil && path.Poses != nil {
				path.Draw(rendered, orbit.Camera(scene.size), orbit.Pose(), float64(scene.scale))
			}
			return func() {
				if p.scene = scene; err == nil {
					p.Image, p.orbit, p.depth = rendered, orbit, depth
				} else if !errors.Is(err, scan.ErrEmpty) {
					p.viewport.parts.Solver.ReportError(err)
				}
				p.Refresh()
			}
		}
	})
}

func (s fusionScene) render(renderer *render.Renderer, frameResults []scan.FrameResult) (rendered *image.RGBA, orbit view.Orbit, depth *sfs.Map, err error) {
	var raycast *fusion.RaycastResult
	if err := s.model.WithVolume(func(volume *fusion.Volume) (err error) {
		if orbit = s.view.Orbit; orbit.IsZero() {
			orbit = frameVolume(volume, frameResults)
		}
		if orbit.IsZero() {
			return scan.ErrEmpty
		}
		rays := s.size.Add(image.Pt(s.rayStride-1, s.rayStride-1)).Div(s.rayStride)
		camera := orbit.Camera(s.size).Scaled(float64(rays.X)/float64(s.size.X), float64(rays.Y)/float64(s.size.Y))
		raycast, err = volume.Raycast(fusion.Viewport{Camera: camera, Width: rays.X, Height: rays.Y}, orbit.Pose())
		return err
	}); err != nil {
		return nil, orbit, nil, err
	}
	for i, value := range raycast.Image.Values {
		if math.IsNaN(float64(value)) {
			raycast.Image.Values[i] = 0.5
		}
	}
	rendered = image.NewRGBA(image.Rectangle{Max: s.size})
	err = renderer.DrawModel(rendered, render.Model{Depth: raycast.Depth, Normals: raycast.Normals, Colour: raycast.Image}, s.view, s.dark)
	return rendered, orbit, raycast.Depth, err
}

// frameVolume returns the orbit that shows the whole volume from the direction of the first fused
// frame, or the zero orbit if there is none.
func frameVolume(volume *fusion.Volume, frameResults []scan.FrameResult) view.Orbit {
	first := slices.IndexFunc(frameResults, func(result scan.FrameResult) bool { return result.SkipReason == nil })
	if first < 0 {
		return view.Orbit{}
	}
	eye := frameResults[first].Pose
	low, high := volume.Bounds(eye)
	return view.FrameBox(eye, low, high)
}
