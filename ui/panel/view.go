package panel

import (
	"fmt"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// View edits how the active pane draws its layer.
type View struct {
	*fyne.Container
	context        Context
	views          *model.Views
	displayedRange func() chart.Range
}

// NewView returns the view panel. displayedRange returns the colour range of the active pane's image.
func NewView(context Context, views *model.Views, displayedRange func() chart.Range) *View {
	p, actions := &View{context: context, views: views, displayedRange: displayedRange}, context.Actions
	newSwitch := func(id action.ID, tooltip, onLabel, offLabel string) fyne.CanvasObject {
		toggle := actions.Get(id)
		newOption := func(label string, value bool) *widget.Button {
			isSelected := func() bool { return toggle.IsChecked() == value }
			return widget.NewToggle(label, "", tooltip+"  "+toggle.KeyText(), isSelected, func() {
				if !isSelected() {
					actions.Run(id)
				}
			}).EnabledWhen(toggle.IsEnabled)
		}
		return widget.Stretch(widget.NewSegmentedControl(newOption(onLabel, true), newOption(offLabel, false)))
	}
	newButton := func(id action.ID, label string, icon widget.Icon) *widget.Button {
		return actions.NewButton(id, label, icon).WithVariant(widget.Solid)
	}
	p.Container = widget.Section("View", func() string { return views.Title(*views.ActivePane()) }, context.Notify,
		widget.Row(4,
			newSwitch(action.ToggleMesh, "The layer on the mesh, or as a flat image.", "3D", "2D"),
			newSwitch(action.ToggleUntextured, "The untextured shape under a lamp, or the layer's colours.", "Shape", "Colour")),
		widget.Row(4,
			widget.Stretch(newButton(action.ToggleWireframe, "Wire", "")),
			widget.Stretch(newButton(action.ToggleGrazingLight, "Grazing", "")),
			widget.Stretch(newButton(action.ToggleEdges, "Edges", ""))),
		widget.VisibleWhen(actions.Get(action.LockRange).IsEnabled, widget.Row(4,
			p.newRangeField("The low end of the colour bar. Typing it locks the range.", func(r *chart.Range) *float64 { return &r.Min }),
			p.newRangeField("The high end of the colour bar. Typing it locks the range.", func(r *chart.Range) *float64 { return &r.Max }),
			newButton(action.LockRange, "", widget.LockIcon), newButton(action.FindPeak, "", widget.ProbeIcon))))
	return p
}

func (p *View) currentRange() chart.Range {
	if locked := p.views.ActivePane().View.Range; !locked.IsZero() {
		return locked
	}
	return p.displayedRange()
}

func (p *View) newRangeField(tooltip string, bound func(*chart.Range) *float64) fyne.CanvasObject {
	format := func() string { return widget.FormatNumber(*bound(new(p.currentRange())), 4) }
	return widget.Stretch(widget.NewField(tooltip, valueWidth, format, func(text string) {
		value, ok := p.context.Status.ParseNumber(text)
		if !ok {
			return
		}
		colourRange := p.currentRange()
		if *bound(&colourRange) = value; colourRange.IsZero() {
			p.context.Status.ShowError(fmt.Errorf("the range's minimum %g must be below its maximum %g", colourRange.Min, colourRange.Max))
			return
		}
		p.views.ActivePane().View.Range = colourRange
		p.context.Notify()
	}))
}
