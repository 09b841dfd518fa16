package viewport

import (
	"image"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
)

// picker finds the surface under the pointer, in the background.
type picker struct {
	hoveredPane               *Pane
	lastQuery                 readingQuery
	readingWorker, pickWorker model.Worker
}

// readingQuery is everything that determines a [model.Reading].
type readingQuery struct {
	scene        Scene // zero while the pointer is over no pane
	x, y         float64
	pinned       image.Point
	active       *sfs.Snapshot
	activeSource model.Source
	isSolving    bool
}

func (v *Viewport) setHoveredPane(pane *Pane) {
	v.picker.hoveredPane = pane
	v.requestReading()
}

// requestReading reads every layer under the pointer, or else at the probe's pinned pixel.
func (v *Viewport) requestReading() {
	views, solver, probe := v.parts.Views, v.parts.Solver, v.parts.Probe
	if v.Renderer == nil || views.Interacting {
		return
	}
	v.parts.Loop.Submit(&v.picker.readingWorker, func() (model.SnapshotRefs, model.Work) {
		query := readingQuery{pinned: probe.Pinned, active: views.ActiveSnapshot(), activeSource: views.ActivePane().Source, isSolving: solver.IsRunning()}
		if pane := v.picker.hoveredPane; pane != nil && solver.HasSnapshot() {
			query.scene = pane.Scene()
			query.x, query.y = pane.toPixels(pane.Pointer)
		}
		if query == v.picker.lastQuery {
			return nil, nil
		}
		v.picker.lastQuery = query
		renderer, resultSize, layers := v.Renderer, solver.ResultSize(), views.AvailableLayers()
		if query.isSolving { // computing every layer of every snapshot would slow the solver
			layers = []*sfs.Layer{sfs.DepthLayer, views.ActivePane().Layer()}
		}
		return append(query.scene.Retain(), query.active.Retain()), func() func() {
			reading, err := query.read(renderer, resultSize, layers)
			return func() {
				if err != nil {
					solver.ReportError(err)
				}
				if reading.Values != nil || probe.Reading.Values != nil {
					probe.Reading = reading
					v.parts.Loop.Notify()
				}
			}
		}
	})
}

// read answers the query. resultSize gives the resolution of the reading's pixel.
func (q readingQuery) read(renderer *render.Renderer, resultSize image.Point, layers []*sfs.Layer) (reading model.Reading, err error) {
	reading = model.Reading{Pixel: q.pinned, Source: q.activeSource}
	snapshot, pixel := q.active, model.ConvertPixel(q.pinned, resultSize, model.SizeOf(q.active))
	if hit, ok := q.scene.pick(renderer, q.x, q.y); ok {
		snapshot, pixel = hit.Snapshot, image.Pt(hit.X, hit.Y)
		reading = model.Reading{Pixel: model.ConvertPixel(pixel, model.SizeOf(snapshot), resultSize), Hovered: true, Source: q.scene.sourceOf(snapshot)}
	}
	reading.Values, err = model.ReadLayers(snapshot, pixel, layers)
	return reading, err
}

// pickAll calls onHit if the surface is under all of the positions. The hits' snapshots may have been
// released by then.
func (p *Pane) pickAll(positions []fyne.Position, onHit func([]render.Hit)) {
	loop := p.viewport.parts.Loop
	loop.Submit(&p.viewport.picker.pickWorker, func() (model.SnapshotRefs, model.Work) {
		scene, renderer := p.Scene(), p.viewport.Renderer
		if renderer == nil {
			return nil, nil
		}
		points := make([][2]float64, len(positions))
		for i, position := range positions {
			points[i][0], points[i][1] = p.toPixels(position)
		}
		return scene.Retain(), func() func() {
			var hits []render.Hit
			for _, point := range points {
				if hit, ok := scene.pick(renderer, point[0], point[1]); ok {
					hits = append(hits, hit)
				}
			}
			return func() {
				if len(hits) == len(points) {
					onHit(hits)
					loop.Notify()
				}
			}
		}
	})
}

func (p *Pane) pick(position fyne.Position, onHit func(render.Hit)) {
	p.pickAll([]fyne.Position{position}, func(hits []render.Hit) { onHit(hits[0]) })
}

// toResultPixel returns a hit's pixel in the resolution of [model.Solver.ResultSize].
func (p *Pane) toResultPixel(hit render.Hit) image.Point {
	return model.ConvertPixel(image.Pt(hit.X, hit.Y), model.SizeOf(hit.Snapshot), p.solver.ResultSize())
}
