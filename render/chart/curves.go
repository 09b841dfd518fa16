package chart

import (
	"encoding/csv"
	"image/color"
	"io"
	"slices"
	"strconv"

	"github.com/chiaro/chiaro/sfs"
)

// Series is one curve.
type Series struct {
	Name   string
	Colour color.RGBA // readable on both themes
	X, Y   []float64
	Dashed bool
}

// Plot is a set of curves on common axes.
type Plot struct {
	Title, XLabel string
	Log           bool // of the y axis
	LogX          bool
	Series        []Series
}

// Scales returns the axes that hold all of the plot's curves.
func (p Plot) Scales() (x, y Scale) {
	var xs, ys [][]float64
	for _, s := range p.Series {
		xs, ys = append(xs, s.X), append(ys, s.Y)
	}
	return NewScale(p.LogX, xs...), NewScale(p.Log, ys...)
}

// The plots of a run.
const (
	energyPlot = iota
	stepPlot
	normalErrorPlot // this and the next need a truth
	depthErrorPlot
)

// quantity is something that is plotted and tabulated from each record.
type quantity struct {
	plot         int
	name, column string
	colour       color.RGBA
	of           func(sfs.Record) float64
}

// termColours is the palette of the terms' curves, which repeats.
var termColours = [...]color.RGBA{
	{0x3b, 0x8e, 0xde, 0xff}, {0x2a, 0xa8, 0x76, 0xff}, {0xe0, 0x8a, 0x1e, 0xff}, {0xb8, 0x6b, 0xd1, 0xff},
	{0xdb, 0x54, 0x61, 0xff}, {0x2a, 0xa5, 0xb8, 0xff}, {0x9a, 0xa0, 0x2c, 0xff}, {0xa9, 0x74, 0x55, 0xff},
}

// listQuantities returns the total energy, each of the records' terms, the step size and the errors.
func listQuantities(records []sfs.Record) []quantity {
	quantities := []quantity{{energyPlot, "total", "energy", color.RGBA{0x8b, 0x91, 0x9c, 0xff}, func(r sfs.Record) float64 { return r.Energy }}}
	if len(records) > 0 {
		for i, term := range records[0].Terms {
			energyOf := func(r sfs.Record) float64 { return r.Term(term.Name) }
			quantities = append(quantities, quantity{energyPlot, term.Name, term.Name, termColours[i%len(termColours)], energyOf})
		}
	}
	return append(quantities, []quantity{
		{stepPlot, "step", "step_footprints", color.RGBA{0x2a, 0xa5, 0xb8, 0xff}, func(r sfs.Record) float64 { return r.Step }},
		{normalErrorPlot, "normals", "normal_error_degrees", color.RGBA{0xdb, 0x54, 0x61, 0xff}, func(r sfs.Record) float64 { return r.Error.Normal }},
		{depthErrorPlot, "depth", "depth_error_footprints", color.RGBA{0x7a, 0x7f, 0xe0, 0xff}, func(r sfs.Record) float64 { return r.Error.Depth }},
	}...)
}

func scored(records []sfs.Record) bool {
	return len(records) > 0 && !slices.ContainsFunc(records, func(r sfs.Record) bool { return r.Error == nil })
}

// Curves returns the plots of a run by iteration: the energy with its terms, the step size and,
// where there is a truth, the errors of normals and depth.
// A curve that is zero throughout is left out.
func Curves(records []sfs.Record) []Plot {
	plots := []Plot{
		energyPlot: {Title: "Energy", XLabel: "iteration", Log: true},
		stepPlot:   {Title: "Step size (footprints)", XLabel: "iteration", Log: true},
	}
	if scored(records) {
		plots = append(plots, Plot{Title: "Normal error (°)", XLabel: "iteration"}, Plot{Title: "Depth error (footprints)", XLabel: "iteration"})
	}
	for _, q := range listQuantities(records) {
		if q.plot >= len(plots) {
			continue
		}
		s := Series{Name: q.name, Colour: q.colour}
		for i, r := range records {
			s.X, s.Y = append(s.X, float64(i)), append(s.Y, q.of(r))
		}
		if slices.ContainsFunc(s.Y, func(v float64) bool { return v != 0 }) {
			plots[q.plot].Series = append(plots[q.plot].Series, s)
		}
	}
	return plots
}

// WriteCSV writes a header and one row for each iteration. Numbers read back exactly.
func WriteCSV(w io.Writer, records []sfs.Record) error {
	rows := [][]string{{"iteration", "round", "halvings"}}
	for i, r := range records {
		rows = append(rows, []string{strconv.Itoa(i), strconv.Itoa(r.OuterIteration), strconv.Itoa(r.BacktrackCount)})
	}
	for _, q := range listQuantities(records) {
		if q.plot >= normalErrorPlot && !scored(records) {
			continue
		}
		rows[0] = append(rows[0], q.column)
		for i, r := range records {
			rows[i+1] = append(rows[i+1], strconv.FormatFloat(q.of(r), 'g', -1, 64))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
