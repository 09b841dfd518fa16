package model

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/session"
)

// Series colours that are legible in both themes.
var (
	amber = color.RGBA{0xe0, 0x8f, 0x24, 0xff}
	slate = color.RGBA{0x8a, 0x93, 0xa1, 0xff}
	green = color.RGBA{0x2f, 0xa8, 0x7c, 0xff}
	blue  = color.RGBA{0x4a, 0x90, 0xe2, 0xff}
)

// seriesColour returns the index-th of a cycle of colours other than amber, slate and green.
func seriesColour(index int) color.RGBA {
	colours := [...]color.RGBA{
		blue, {0xdb, 0x54, 0x61, 0xff}, {0xb8, 0x6b, 0xd1, 0xff}, {0x2a, 0xa5, 0xb8, 0xff},
		{0xa3, 0xa3, 0x2a, 0xff}, {0xe0, 0x7a, 0xb0, 0xff}, {0x9c, 0x6b, 0x4a, 0xff}, {0x6f, 0x62, 0xe0, 0xff},
	}
	return colours[index%len(colours)]
}

// updatePlots recomputes the history or the profile if its tab is open and its inputs have changed.
func (p *Probe) updatePlots() {
	switch {
	case p.views.PanelsHidden || !p.solver.HasSnapshot():
	case p.views.Tab == HistoryTab && !p.solver.State.Pending:
		p.updateHistory()
	case p.views.Tab == ProfileTab:
		p.loop.Submit(&p.profileWorker, p.prepareProfile)
	}
}

// historyKey is everything that determines the history plot.
type historyKey struct {
	job           session.Job
	layerName     string
	pixel         image.Point
	lastIteration int
}

// updateHistory repeats the run on a separate solver and reads the pinned pixel at every iteration.
func (p *Probe) updateHistory() {
	layer, state := p.views.ActivePane().Layer(), p.solver.State
	key := historyKey{session.JobOf(state.Shown.Snapshot), layer.Name, p.Pinned, len(state.Shown.Records) - 1}
	if key == p.historyKey {
		return
	}
	if p.historyKey = key; !containsPixel(state.Shown.Snapshot, key.pixel) || key.lastIteration < 0 {
		p.tasks.cancel(historyTask)
		p.History = nil
		return
	}
	size := image.Pt(state.Shown.Snapshot.Width, state.Shown.Snapshot.Height)
	p.tasks.Start(historyTask, "Tracing the pixel", nil, func(ctx context.Context, setProgress func(float64)) (func(), error) {
		channels, err := session.TracePixel(ctx, key.job, state.Backend, layer, key.pixel, size, key.lastIteration,
			func(iteration int) { setProgress(float64(iteration) / float64(key.lastIteration+1)) })
		return func() { p.History = newHistoryPlot(layer, key.pixel, channels) }, err
	})
}

func newHistoryPlot(layer *sfs.Layer, pixel image.Point, channels [][]float64) *chart.Plot {
	legend := chart.Legend{Title: fmt.Sprintf("%s at %d, %d", layer.Label, pixel.X, pixel.Y), Unit: layer.Unit}
	plot := &chart.Plot{Title: legend.Caption()}
	names := []string{"x", "y", "z"}
	if layer.Kind == sfs.ColourKind {
		names = []string{"red", "green", "blue"}
	}
	for channel, values := range channels {
		series := chart.Series{Name: names[channel], Colour: []color.RGBA{amber, green, blue}[channel], Y: values}
		for iteration := range values {
			series.X = append(series.X, float64(iteration))
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}

// profileKey is everything that determines the profile plot.
type profileKey struct {
	snapshot        *sfs.Snapshot
	resultsRevision int
	line            [2]image.Point
	size            image.Point // of the image that line refers to
}

// profileCurve is one depth to plot along the line.
type profileCurve struct {
	name     string
	snapshot *sfs.Snapshot
	layer    *sfs.Layer
	colour   color.RGBA
}

func (p *Probe) prepareProfile() (SnapshotRefs, Work) {
	current := p.solver.Snapshot()
	key := profileKey{current, p.results.revision, p.Line, p.solver.ResultSize()}
	if key == p.profileKey || key.line[0] == NoPixel || current == nil {
		return nil, nil
	}
	p.profileKey = key
	curves := []profileCurve{{"refined", current, sfs.DepthLayer, amber}}
	for i, result := range p.results.All() {
		if p.results.IsComparable(result) {
			curves = append(curves, profileCurve{result.Name, result.Run.Snapshot, sfs.DepthLayer, seriesColour(i)})
		}
	}
	curves = append(curves, profileCurve{"true", current, sfs.TruthLayer, green}, profileCurve{"input", current, sfs.InputLayer, slate})
	curves = slices.DeleteFunc(curves, func(c profileCurve) bool { return !c.snapshot.Has(c.layer) })
	var refs SnapshotRefs
	for _, curve := range curves {
		refs = append(refs, curve.snapshot.Retain())
	}
	return refs, func() func() {
		plot, err := newProfilePlot(curves, key)
		return func() {
			if err != nil {
				p.solver.ReportError(err)
			}
			if p.profileKey == key {
				p.Profile = plot
				p.loop.Notify()
			}
		}
	}
}

func newProfilePlot(curves []profileCurve, key profileKey) (*chart.Plot, error) {
	plot := &chart.Plot{Title: "Depth (mm) by pixel along the line"}
	for _, curve := range curves {
		depth, err := curve.snapshot.Read(curve.layer)
		if err != nil {
			return nil, err
		}
		series, size := chart.Series{Name: curve.name, Colour: curve.colour}, SizeOf(curve.snapshot)
		series.X, series.Y = session.SampleProfile(depth, ConvertPixel(key.line[0], key.size, size), ConvertPixel(key.line[1], key.size, size))
		for i := range series.Y {
			series.X[i] *= float64(key.size.X) / float64(depth.Width)
			series.Y[i] *= 1000
		}
		plot.Series = append(plot.Series, series)
	}
	return plot, nil
}
