package panel

import (
	"math"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Toolbar holds the tools, the layouts or the mask tools' options, and the main commands.
type Toolbar struct{ *fyne.Container }

// NewToolbar returns a toolbar.
func NewToolbar(context Context, views *model.Views, mask *model.Mask) *Toolbar {
	actions := context.Actions
	icon := func(id action.ID, icon widget.Icon) *widget.Button { return actions.NewButton(id, "", icon) }
	divider := func() fyne.CanvasObject { return widget.Pad(6, 4, widget.Divider()) }
	editsMask := func() bool { return views.Tool().EditsMask() }

	done := widget.NewButton("Done", "", "Back to the surface.  (Esc)", func() { actions.Run(action.OrbitTool) }).WithVariant(widget.Solid)
	maskOptions := widget.Row(8, widget.VisibleWhen(func() bool { return views.Tool() == model.BrushTool }, newBrushOptions(context, mask)), done)
	layouts := widget.Row(2,
		icon(action.OnePane, widget.OneIcon), icon(action.WipePanes, widget.WipeIcon),
		icon(action.TwoPanes, widget.TwoIcon), icon(action.FourPanes, widget.FourIcon), divider(),
		icon(action.FitCamera, widget.FitIcon), icon(action.ViewFromSensor, widget.SensorIcon))
	return &Toolbar{widget.Pad(8, 5, widget.Row(2,
		icon(action.OrbitTool, widget.OrbitIcon), icon(action.LampTool, widget.LightIcon), icon(action.ProbeTool, widget.ProbeIcon),
		icon(action.SegmentTool, widget.ObjectIcon), icon(action.BrushTool, widget.BrushIcon), divider(),
		widget.VisibleWhen(editsMask, maskOptions), widget.VisibleWhen(not(editsMask), layouts),
		widget.Stretch(),
		widget.VisibleWhen(not(editsMask), actions.NewButton(action.PinRun, "Pin", widget.PinIcon)),
		actions.NewButton(action.Open, "Open", widget.DirectoryIcon), widget.Spacer(2, 0),
		actions.NewButton(action.Export, "Export", widget.ExportIcon).WithVariant(widget.Primary)))}
}

func newBrushOptions(context Context, mask *model.Mask) fyne.CanvasObject {
	const ratio = model.MaxBrushRadius / model.MinBrushRadius
	radius := widget.NewSlider("The size of the brush.  [ and ]",
		func() float64 { return math.Log(mask.BrushRadius/model.MinBrushRadius) / math.Log(ratio) },
		func(position float64) {
			mask.BrushRadius = model.MinBrushRadius * math.Pow(ratio, position)
			context.Notify()
		})
	mode := widget.NewSwitch("What a stroke does. Shift does the other.", "Erase", "Keep",
		func() bool { return !mask.BrushAdds }, func(erases bool) { mask.BrushAdds = !erases; context.Notify() })
	return widget.Row(8, mode, radius)
}
