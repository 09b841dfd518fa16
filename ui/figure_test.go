package ui

import (
	"image"
	"image/color"
	"image/png"
	"testing"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/figure"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

func TestFigureOfResultsIsSaved(t *testing.T) {
	frame := uitest.SphereFrame()
	w := newSolvedWindow(t, frame)
	w.runAction(action.PinRun)
	w.Probe.Pinned = image.Pt(w.Solver.Snapshot().Width/2, w.Solver.Snapshot().Height/2)
	w.runAction(action.SaveFigure)
	for _, label := range []string{"Truth", "Colour bars", "transparent"} {
		w.click(label)
	}
	fields := w.findFields("")
	w.typeInto(fields[0], "200")
	w.typeInto(fields[1], "150")
	saved := uitest.Must(png.Decode(openReader(w.saveAs("figure.png"))))
	grid := chart.Grid{ColumnLabels: []string{"Input", "Run 1", "Chiaro"}, Rows: []chart.Legend{{Title: "Shape"}, {Title: "Normal error"}}, PanelSize: image.Pt(200, 150)}
	first, last := grid.Panel(0, 0).Min, grid.Panel(1, 2).Max
	if saved.Bounds().Size() != grid.Size() || color.RGBAModel.Convert(saved.At(first.X, first.Y)) != (color.RGBA{}) ||
		color.RGBAModel.Convert(saved.At(last.X-1, last.Y-1)) != figure.InsetColours[0] {
		t.Errorf("the figure is %v, expected %v, with %v behind it and %v at its inset", saved.Bounds(), grid.Size(), saved.At(first.X, first.Y), saved.At(last.X-1, last.Y-1))
	}
}
