package viewport

import (
	"errors"
	"image"
	"slices"
	"sync"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/ui/model"
)

// Rendered is the image of a scene, with its overlays.
type Rendered struct {
	Scene Scene
	// Image is nil if there is nothing to show.
	Image *image.RGBA
	// Legends and ColourBars are those of the main and the left side. A bar may be nil.
	Legends    [2]chart.Legend
	ColourBars [2]*image.RGBA
	// MarkerPositions are in Fyne's units, indexed as [HoverMarker] and the following constants say.
	MarkerPositions []fyne.Position

	markers markers
}

// Indices into [Rendered.MarkerPositions]. The points of the probe's line start at LineMarkers.
const (
	HoverMarker = iota
	PinnedMarker
	LineMarkers
)

// markers are the probe's pixels, in the resolution of a scene's main snapshot.
type markers struct {
	hover, pinned image.Point
	line          [2]image.Point
}

func (v *Viewport) markersFor(scene Scene) markers {
	probe := v.parts.Probe
	convert := func(pixel image.Point) image.Point {
		return model.ConvertPixel(pixel, v.parts.Solver.ResultSize(), model.SizeOf(scene.Snapshot()))
	}
	m := markers{model.NoPixel, convert(probe.Pinned), [2]image.Point{convert(probe.Line[0]), convert(probe.Line[1])}}
	if probe.Reading.Hovered {
		m.hover = convert(probe.Reading.Pixel)
	}
	return m
}

func (m markers) pixels() []image.Point {
	const segmentCount = 32
	pixels := []image.Point{m.hover, m.pinned}
	for i := 0; i <= segmentCount && m.line[0] != model.NoPixel; i++ {
		pixels = append(pixels, m.line[0].Add(m.line[1].Sub(m.line[0]).Mul(i).Div(segmentCount)))
	}
	return pixels
}

// renderScene renders a scene into an image from the pool. It reuses the parts of previous that are still valid.
func renderScene(renderer *render.Renderer, scene Scene, m markers, previous Rendered, imagePool *sync.Pool) (Rendered, error) {
	empty, result := Rendered{Scene: scene, markers: m}, previous
	result.Scene, result.markers, result.MarkerPositions = scene, m, nil
	if scene.Snapshot() == nil {
		return empty, nil
	}
	if scene != previous.Scene {
		resolved, legends, err := scene.ResolveRanges(renderer)
		target, _ := imagePool.Get().(*image.RGBA)
		if target == nil || target.Rect.Size() != scene.Size {
			target = image.NewRGBA(image.Rectangle{Max: scene.Size})
		}
		if err == nil {
			err = renderer.Draw(target, resolved.RenderPane())
		}
		if errors.Is(err, render.ErrNoLayer) && scene.left.snapshot != nil {
			resolved.left = side{}
			err = renderer.Draw(target, resolved.RenderPane())
		}
		if errors.Is(err, render.ErrNoLayer) {
			return empty, nil
		} else if err != nil {
			return empty, err
		}
		result.Image = target
		result.updateColourBars(legends, previous.Scene)
	}
	if result.Image != nil {
		for _, pixel := range m.pixels() {
			result.MarkerPositions = append(result.MarkerPositions, scene.locate(renderer, pixel))
		}
	}
	return result, nil
}

// locate returns the position of a pixel of the main snapshot, or (-1, -1) if it is not visible. The left
// side of a wipe may have another resolution.
func (s Scene) locate(renderer *render.Renderer, pixel image.Point) fyne.Position {
	if pixel == model.NoPixel { // Locate would copy the depth to the host
		return fyne.NewPos(-1, -1)
	}
	locateOn := func(c content) (x, y float64, ok bool) {
		converted := model.ConvertPixel(pixel, model.SizeOf(s.main.snapshot), model.SizeOf(c.snapshot))
		return renderer.Locate(render.Pane{Snapshot: c.snapshot, View: c.view}, s.Size, converted.X, converted.Y)
	}
	x, y, ok := locateOn(s.left.content)
	if !ok || x >= s.wipe*float64(s.Size.X) {
		x, y, ok = locateOn(s.main.content)
	}
	if !ok {
		return fyne.NewPos(-1, -1)
	}
	return fyne.NewPos(float32(x/s.Scale), float32(y/s.Scale))
}

// colourBarSize returns the size of a colour bar in pixels, and its scale. Small panes get small bars.
func (s Scene) colourBarSize() (size image.Point, scale float64) {
	width, scale := 236.0, s.Scale
	if float64(s.Size.Y) < 400*s.Scale {
		width, scale = 190, 0.8*s.Scale
	}
	return image.Pt(int(width*scale), int(chart.LegendHeight*scale)), scale
}

// updateColourBars redraws the colour bars that differ from those of the previous scene.
func (r *Rendered) updateColourBars(legends [2]chart.Legend, previous Scene) {
	size, scale := r.Scene.colourBarSize()
	for i, legend := range legends {
		old := r.Legends[i]
		switch {
		case legend.Colours == nil || i == 1 && legend.Range == legends[0].Range && legend.Colours == legends[0].Colours:
			r.ColourBars[i] = nil
		case r.ColourBars[i] == nil || r.ColourBars[i].Rect.Size() != size || r.Scene.dark != previous.dark ||
			legend.Title != old.Title || legend.Range != old.Range || !slices.Equal(legend.Histogram, old.Histogram):
			r.ColourBars[i] = image.NewRGBA(image.Rectangle{Max: size})
			legend.Draw(r.ColourBars[i], scale, r.Scene.dark)
		}
	}
	r.Legends = legends
}
