package panel

import (
	"cmp"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/metrics"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Results lists the named results with their errors. A click on a heading sorts, and one on a row opens its menu.
type Results struct {
	*fyne.Container
	context    Context
	results    *model.Results
	scores     *model.Scores
	views      *model.Views
	showRename func(*model.Result)
}

// NewResults returns the results panel. showRename asks for a result's new name.
func NewResults(context Context, results *model.Results, scores *model.Scores, views *model.Views, showRename func(*model.Result)) *Results {
	p := &Results{context: context, results: results, scores: scores, views: views, showRename: showRename}
	table := widget.NewTable(p.tableData)
	hint := widget.NewDrawing(0, 0, func(painter *widget.Painter) {
		text, style := p.hint()
		painter.Text(painter.Rect, text, style)
	})
	buttons := widget.Row(6,
		context.Actions.NewButton(action.AddDepthFiles, "Add depth files", widget.FileIcon).WithVariant(widget.Solid),
		context.Actions.NewButton(action.SaveTable, "Save the table", "").WithVariant(widget.Solid), widget.Stretch(hint))
	const maxMinHeight, scrollBarHeight = 150, 8
	strut := widget.NewSizedDrawing(func() fyne.Size {
		return fyne.NewSize(0, min(table.MinSize().Height+scrollBarHeight, maxMinHeight))
	}, func(*widget.Painter) {})
	p.Container = widget.Column(4, buttons, widget.Stretch(container.NewScroll(table), strut))
	return p
}

func (p *Results) hint() (string, widget.Style) {
	style := widget.Style{Colour: widget.Muted, Small: true}
	switch {
	case !p.scores.IsAvailable():
		return "Click a row to show it. Errors need a true depth: see File > Change the input.", style
	case p.scores.Err != nil:
		style.Colour = widget.ErrorColour
		return model.FormatError(p.scores.Err), style
	}
	return "Click a row to show it, or a heading to sort. Drop depth files here.", style
}

func (p *Results) tableData() widget.TableData {
	data := widget.TableData{Columns: []widget.TableColumn{p.newColumn("Result", "", model.SortByName)}}
	var measures []metrics.Measure
	if p.scores.IsAvailable() {
		measures = metrics.Measures
	}
	for _, measure := range measures {
		data.Columns = append(data.Columns, p.newColumn(measure.Label, measure.Unit, measure.Key))
	}
	rows, scored := p.scores.Rows(), metrics.Table{}
	for _, row := range rows {
		if row.Scores != nil {
			scored.Rows = append(scored.Rows, metrics.Row{Name: row.Name, Scores: *row.Scores})
		}
	}
	for _, row := range rows {
		cells := []widget.TableCell{{Text: row.Name, Note: p.describeRole(row)}}
		for _, measure := range measures {
			if row.Scores != nil {
				cells = append(cells, widget.TableCell{Text: measure.Format(*row.Scores), Bold: scored.IsBest(metrics.Row{Scores: *row.Scores}, measure)})
			}
		}
		data.Rows = append(data.Rows, widget.TableRow{Cells: cells, Tooltip: describeRow(row), Menu: func() []*fyne.MenuItem { return p.menuItems(row) }})
	}
	return data
}

func (p *Results) newColumn(title, unit, sortKey string) widget.TableColumn {
	column := widget.TableColumn{Title: title, Unit: unit, OnTap: func() { p.scores.SortBy(sortKey); p.context.Notify() }}
	if p.scores.SortKey == sortKey {
		if column.SortIcon = widget.DownIcon; p.scores.Reversed {
			column.SortIcon = widget.CollapseIcon
		}
	}
	return column
}

// describeRole returns the note after a row's name.
func (p *Results) describeRole(row model.ScoreRow) string {
	switch result, reference := row.Result, p.results.Reference(); {
	case result == nil:
		return ""
	case result.Run.Snapshot == nil:
		return "not loaded"
	case !p.results.IsComparable(result):
		return "another image"
	case result.IsAligned() && result == reference:
		return "aligned, before"
	case result.IsAligned():
		return "aligned"
	case result == reference:
		return "before"
	}
	return ""
}

func describeRow(row model.ScoreRow) string {
	switch result := row.Result; {
	case row.IsInput:
		return "The sensor's depth."
	case result == nil:
		return "The current run, at the iteration on the timeline."
	case !result.IsRun():
		return result.DepthFile
	case result.Run.Snapshot != nil:
		return fmt.Sprintf("A run on %s, pinned at iteration %d.", result.Document.Name(), result.Run.Snapshot.Iteration)
	}
	return ""
}

func (p *Results) menuItems(row model.ScoreRow) []*fyne.MenuItem {
	newItem := func(label string, enabled bool, change func()) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, Disabled: !enabled, Action: func() { change(); p.context.Notify() }}
	}
	pane, result := p.views.ActivePane(), row.Result
	switch {
	case row.IsInput:
		return []*fyne.MenuItem{
			newItem("Show in the active pane", true, func() { pane.Source = model.CurrentIteration; pane.SetLayer(sfs.InputLayer) }),
			newItem("Use as before", p.results.Reference() != nil, func() { p.results.SetReference(model.CurrentIteration) }),
		}
	case result == nil:
		return []*fyne.MenuItem{newItem("Show in the active pane", true, func() { p.showInPane(pane, model.CurrentIteration) })}
	}
	isLoaded := result.Run.Snapshot != nil
	alignments := fyne.NewMenu("")
	for _, name := range metrics.ListAlignments() {
		item := newItem(name, true, func() { p.results.SetAlignment(result, metrics.Alignment(name)) })
		item.Checked = cmp.Or(result.Alignment, metrics.NoAlignment) == metrics.Alignment(name)
		alignments.Items = append(alignments.Items, item)
	}
	return []*fyne.MenuItem{
		newItem("Show in the active pane", isLoaded, func() { p.showInPane(pane, result.ID) }),
		newItem("Use as before", isLoaded && p.results.Reference() != result, func() { p.results.SetReference(result.ID) }),
		newItem("Subtract from the active pane", p.results.IsComparable(result) && pane.Source != result.ID, func() { pane.SetDifference(result.ID) }),
		fyne.NewMenuItemSeparator(),
		{Label: "Align", ChildMenu: alignments, Disabled: result.IsRun()},
		newItem("Go back to its settings", p.results.CanRestore(result), func() { p.results.Restore(result) }),
		newItem("Load again", !isLoaded || !result.IsRun(), func() { p.results.Reload(result) }),
		newItem("Rename…", true, func() { p.showRename(result) }),
		newItem("Remove", true, func() { p.results.Remove(result.ID) }),
	}
}

// showInPane selects a source, and its depth unless it has the pane's layer.
func (p *Results) showInPane(pane *model.PaneSettings, source model.Source) {
	pane.Source = source
	if snapshot := p.views.SnapshotOf(source); pane.Layer() == sfs.InputLayer || pane.Baseline == source && source != "" || snapshot == nil || !snapshot.Has(pane.Layer()) {
		pane.SetLayer(sfs.DepthLayer)
	}
}
