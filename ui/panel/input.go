package panel

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Input lists what was read or assumed about the input. A click on a line edits its field.
type Input struct {
	*fyne.Container
	editor    *model.Editor
	solver    *model.Solver
	editField func(input.Field, input.ReportLine)
}

// NewInput returns the input panel. editField opens a form for the field behind a line.
func NewInput(context Context, editor *model.Editor, solver *model.Solver, editField func(input.Field, input.ReportLine)) *Input {
	p := &Input{editor: editor, solver: solver, editField: editField}
	list := widget.NewList(p.listItems)
	list.MutedLabels = true
	notes := widget.Paragraph(widget.Style{Colour: widget.Accent, Small: true}, sidebarTextWidth, func() string {
		if !editor.IsOpen() {
			return ""
		}
		return strings.Join(editor.Document().Input.Report.Notes, "\n")
	})
	maskRow := widget.Labelled("Mask", labelWidth, widget.Row(0, widget.Label(widget.Style{}, "clicked or brushed"), widget.Stretch(),
		context.Actions.NewButton(action.ClearMask, "Clear", "").WithVariant(widget.Solid)))
	p.Container = widget.Column(3, widget.Column(0, list, notes), widget.VisibleWhen(func() bool { return editor.Document().Selection != nil }, maskRow))
	return p
}

// Summary returns the input's name and size.
func (p *Input) Summary() string {
	if !p.editor.IsOpen() {
		return ""
	}
	document := p.editor.Document()
	return fmt.Sprintf("%s · %d × %d", document.Name(), document.Frame.Depth.Width, document.Frame.Depth.Height)
}

func (p *Input) listItems() []widget.ListItem {
	if !p.editor.IsOpen() {
		return nil
	}
	const fileLineCount = 2 // the depth's and the image's, which the form shows
	var items []widget.ListItem
	loaded := p.editor.Document().Input
	for i, line := range loaded.Report.Lines() {
		isUsual := line.Field == "depth-kind" && line.Value == input.ZDepth
		if i < fileLineCount || isUsual || loaded.Spec.IsSample() && line.Field != "" {
			continue
		}
		item := widget.ListItem{Label: line.Label, Value: line.Value, Tooltip: model.DescribeReportLine(line)}
		if line.Source == input.Assumed {
			item.Note = string(line.Source)
		}
		if index := slices.IndexFunc(input.Fields, func(field input.Field) bool { return field.Name == line.Field }); index >= 0 {
			item.Tooltip += "\nClick to change it."
			item.OnTap = func() { p.editField(input.Fields[index], line) }
		}
		items = append(items, item)
	}
	if size := p.solver.ResultSize(); size.X != 0 && size.X != p.solver.Snapshot().Frame.Depth.Width {
		items = append(items, widget.ListItem{
			Label: "Refined at", Value: fmt.Sprintf("%d × %d", size.X, size.Y),
			Tooltip: "The result's size differs from the depth's. It follows the image, within the size limits under Advanced.",
		})
	}
	return items
}
