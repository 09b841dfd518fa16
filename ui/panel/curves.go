package panel

import (
	"math"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Curves plots the energy's terms, the step and the errors by iteration.
type Curves struct {
	widget.Control
	solver  *model.Solver
	results *model.Results

	plots []*widget.Plot
	// plotted holds the records of the current and the reference run that plots show.
	plotted [2][]sfs.Record
}

// NewCurves returns the curves panel.
func NewCurves(solver *model.Solver, results *model.Results) *Curves {
	c := &Curves{solver: solver, results: results}
	c.Init(c)
	return c
}

// newIterationPlot returns a plot whose x axis is the iteration. A click seeks.
func newIterationPlot(solver *model.Solver) *widget.Plot {
	plot := widget.NewPlot()
	plot.CursorX = func() float64 { return float64(solver.Iteration()) }
	plot.OnPick = func(x float64) { solver.Seek(int(math.Round(x))) }
	return plot
}

// Measure is part of [widget.Drawable].
func (c *Curves) Measure() fyne.Size { return fyne.NewSize(300, 90) }

// Draw is part of [widget.Drawable]. It divides the width in proportion to the plots' legends.
func (c *Curves) Draw(p *widget.Painter) {
	const gap, minPlotCount = 12, 3
	c.updatePlots()
	plots := slices.DeleteFunc(slices.Clone(c.plots), (*widget.Plot).IsEmpty)
	var x, totalWidth float32
	for i, plot := range plots {
		if i >= minPlotCount && totalWidth+plot.LegendWidth() > p.W-float32(i)*gap {
			plots = plots[:i]
			break
		}
		totalWidth += plot.LegendWidth()
	}
	for _, plot := range plots {
		width := float32(int((p.W - gap*float32(len(plots)-1)) * plot.LegendWidth() / totalWidth))
		p.Place(plot, widget.Rect{X: x, W: width, H: p.H})
		x += width + gap
	}
}

func (c *Curves) updatePlots() {
	isSameSlice := func(a, b []sfs.Record) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
	records, referenceRecords := c.solver.State.Shown.Records, c.results.ReferenceRecords()
	if isSameSlice(c.plotted[0], records) && isSameSlice(c.plotted[1], referenceRecords) {
		return
	}
	c.plotted = [2][]sfs.Record{records, referenceRecords}
	var outerBoundaries []float64 // where the energy is redefined, and so may rise
	for i := 1; i < len(records); i++ {
		if records[i].OuterIteration != records[i-1].OuterIteration {
			outerBoundaries = append(outerBoundaries, float64(i-1))
		}
	}
	data := c.results.CurvePlots()
	for len(c.plots) < len(data) {
		c.plots = append(c.plots, newIterationPlot(c.solver))
	}
	c.plots = c.plots[:len(data)]
	for i, plot := range c.plots {
		plot.Dividers = outerBoundaries
		plot.Set(data[i], float64(c.solver.LastIteration()))
	}
}

// ProbePlot shows the probe's history or profile, or a hint while there is none.
type ProbePlot struct {
	widget.Control
	plot    *widget.Plot
	hint    string
	getData func() *chart.Plot
	data    *chart.Plot
}

// NewHistory returns the plot of the pinned pixel by iteration.
func NewHistory(probe *model.Probe, solver *model.Solver) *ProbePlot {
	return newProbePlot(newIterationPlot(solver), "Click the surface to see that pixel through all iterations.", func() *chart.Plot { return probe.History })
}

// NewProfile returns the plot of the depths along the probe's line.
func NewProfile(probe *model.Probe) *ProbePlot {
	return newProbePlot(widget.NewPlot(), "Drag across the surface to see the depths along that line.", func() *chart.Plot { return probe.Profile })
}

func newProbePlot(plot *widget.Plot, hint string, getData func() *chart.Plot) *ProbePlot {
	p := &ProbePlot{plot: plot, hint: hint, getData: getData}
	p.Init(p)
	return p
}

// Measure is part of [widget.Drawable].
func (p *ProbePlot) Measure() fyne.Size { return p.plot.Measure() }

// Draw is part of [widget.Drawable].
func (p *ProbePlot) Draw(painter *widget.Painter) {
	data := p.getData()
	if data == nil {
		painter.Text(painter.Rect, p.hint, widget.Style{Colour: widget.Muted, Align: fyne.TextAlignCenter})
		return
	}
	if data != p.data {
		p.data = data
		p.plot.Set(*data, 0)
	}
	painter.Place(p.plot, painter.Rect)
}
