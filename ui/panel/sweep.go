package panel

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Sweep sets up a sweep of one or two settings, and shows its thumbnails and errors.
type Sweep struct {
	*fyne.Container
	context Context
	sweep   *model.Sweep
	editor  *model.Editor
	cells   *SweepCells
	plot    *widget.Plot

	// plottedGrid and plottedCount identify the points that plot shows.
	plottedGrid  *model.SweepGrid
	plottedCount int
}

// NewSweep returns the sweep panel.
func NewSweep(context Context, sweep *model.Sweep, editor *model.Editor) *Sweep {
	p := &Sweep{context: context, sweep: sweep, editor: editor, cells: &SweepCells{sweep: sweep, editor: editor}, plot: widget.NewPlot()}
	p.cells.plot = p.plot
	p.cells.Init(p.cells)
	p.plot.ShowsPoints, p.plot.ShowsXLabel, p.plot.OnPick = true, true, p.adoptNearest
	p.plot.CursorX = func() float64 { return p.plottedGrid.Columns().Setting.Number(new(editor.Options())) }

	addAxis := widget.NewMenu("Sweep a second setting too, as a grid.", func() string { return "and…" }, func() []*fyne.MenuItem { return p.settingItems(&sweep.Rows) })
	p.Container = widget.Column(4,
		widget.Row(4, p.newAxisRow(&sweep.Columns), widget.VisibleWhen(func() bool { return !sweep.Rows.IsUsed() }, addAxis),
			context.Actions.NewButton(action.StartSweep, "Start", "").WithVariant(widget.Primary), context.Actions.NewButton(action.SearchSweep, "Search", "").WithVariant(widget.Solid)),
		widget.VisibleWhen(func() bool { return sweep.Rows.IsUsed() }, widget.Row(6, p.newAxisRow(&sweep.Rows),
			widget.NewButton("", widget.CloseIcon, "Sweep one setting only.", func() { sweep.Rows = model.SweepAxis{}; context.Notify() }))),
		widget.Stretch(widget.NewSizedDrawing(p.cells.Measure, p.drawResults)))
	return p
}

func (p *Sweep) hasErrors() bool { return p.sweep.Grid != nil && p.sweep.Grid.BestIndex() >= 0 }

func (p *Sweep) newAxisRow(axis *model.SweepAxis) fyne.CanvasObject {
	newField := func(tooltip string, width float32, get func() float64, set func(float64)) fyne.CanvasObject {
		return widget.NewField(tooltip, width, func() string { return formatValue(get()) }, func(text string) {
			if value, ok := p.context.Status.ParseNumber(text); ok {
				set(value)
			}
		})
	}
	menu := widget.NewMenu("The setting or parameter to sweep.", func() string { return axis.Setting.Label }, func() []*fyne.MenuItem { return p.settingItems(axis) })
	return widget.Row(4, widget.NewDrawing(108, widget.RowHeight, func(painter *widget.Painter) { painter.Place(menu, painter.Rect) }),
		newField("The lowest value.", 46, func() float64 { return axis.From }, func(value float64) { axis.From = value }), newMutedLabel("to"),
		newField("The highest value.", 46, func() float64 { return axis.To }, func(value float64) { axis.To = value }), newMutedLabel("in"),
		newField("The number of values.", 28, func() float64 { return float64(axis.Count) }, func(value float64) { axis.Count = int(min(value, math.MaxInt32)) }),
		newMutedLabel("steps"))
}

func formatValue(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

// settingItems returns the menu that selects an axis's setting: the weights, and a submenu for each other group.
func (p *Sweep) settingItems(axis *model.SweepAxis) []*fyne.MenuItem {
	const defaultRowCount = 3
	byGroup := map[sfs.Group][]*fyne.MenuItem{}
	for _, setting := range p.sweep.ListSettings() {
		byGroup[setting.Group] = append(byGroup[setting.Group], &fyne.MenuItem{Label: setting.Label, Checked: setting.Name == axis.Setting.Name, Action: func() {
			*axis = model.NewSweepAxis(setting, p.editor.Options(), cmp.Or(axis.Count, defaultRowCount))
			p.context.Notify()
		}})
	}
	slices.SortFunc(byGroup[sfs.ParametersGroup], func(a, b *fyne.MenuItem) int { return cmp.Compare(a.Label, b.Label) })
	items := append(byGroup[sfs.WeightsGroup], fyne.NewMenuItemSeparator())
	for _, group := range sfs.Groups {
		if group != sfs.WeightsGroup && byGroup[group] != nil {
			items = append(items, widget.NewSubmenu(string(group), byGroup[group]))
		}
	}
	return items
}

// drawResults places the thumbnails and, if there is a truth, the error plot beside them.
func (p *Sweep) drawResults(painter *widget.Painter) {
	const gap, plotFraction, minPlotWidth = 12, 0.4, 230
	cells := painter.Rect
	if grid := p.sweep.Grid; p.hasErrors() {
		if grid != p.plottedGrid || len(grid.Points) != p.plottedCount {
			data := grid.Plots()[0]
			p.plottedGrid, p.plottedCount, p.plot.LogX = grid, len(grid.Points), data.LogX
			data.Title, _, _ = strings.Cut(data.Title, ",") // the thumbnails' caption names the second setting
			p.plot.Set(data, slices.Max(grid.Columns().Values))
		}
		width := float32(int(max(painter.W*plotFraction, minPlotWidth)))
		cells.W -= width + gap
		painter.Place(p.plot, widget.Rect{X: painter.W - width, W: width, H: painter.H})
	}
	painter.Place(p.cells, cells)
}

// adoptNearest adopts the sample with the lowest error in the column nearest to x.
func (p *Sweep) adoptNearest(x float64) {
	grid := p.plottedGrid
	distance := func(sample model.SweepSample) float64 {
		value := grid.Columns().Setting.Number(&sample.Document.Options)
		if p.plot.LogX {
			return math.Abs(math.Log(value / x))
		}
		return math.Abs(value - x)
	}
	p.editor.Edit("sweep", slices.MinFunc(grid.Samples, func(a, b model.SweepSample) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a.Accuracy.Normal, b.Accuracy.Normal))
	}).Document)
}
