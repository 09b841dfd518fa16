package chart

import (
	"fmt"

	"github.com/chiaro/chiaro/sfs/tune"
)

// NewSweepPlots returns the errors of a study's points against its first axis, or their energies
// where there is no truth. A second axis gives a curve for each of its values.
func NewSweepPlots(study tune.Study, points []tune.Point) (plots []Plot) {
	addPlot := func(title string, valueOf func(tune.Point) float64) {
		plot := Plot{Title: title, XLabel: study.Axes[0].Setting.Name, LogX: study.Axes[0].IsLogarithmic()}
		addSeries := func(name string, includes func(tune.Point) bool) {
			series := Series{Name: name, Colour: termColours[len(plot.Series)%len(termColours)], Dashed: len(plot.Series) >= len(termColours)}
			for _, p := range tune.SortPoints(points) {
				if includes(p) {
					series.X, series.Y = append(series.X, p.Values[0]), append(series.Y, valueOf(p))
				}
			}
			plot.Series = append(plot.Series, series)
		}
		if len(study.Axes) == 1 {
			addSeries("mean", func(tune.Point) bool { return true })
		} else {
			plot.Title += ", for each " + study.Axes[1].Setting.Name
			for _, v := range study.Axes[1].Values {
				addSeries(fmt.Sprint(v), func(p tune.Point) bool { return p.Values[1] == v })
			}
		}
		plots = append(plots, plot)
	}
	if len(points) == 0 || points[0].Error == nil {
		addPlot("Final energy", func(p tune.Point) float64 { return p.Energy })
		return plots
	}
	addPlot("Normal error (°)", func(p tune.Point) float64 { return p.Error.Normal })
	addPlot("Depth error (footprints)", func(p tune.Point) float64 { return p.Error.Depth })
	return plots
}
