package panel

import (
	"strings"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// FusionBar holds the settings of the fusion, each of which restarts it, and the camera path's display.
type FusionBar struct {
	*fyne.Container
	context Context
	fusion  *model.Fusion
}

const autoVoxelSize = "auto"

// NewFusionBar returns the fusion bar.
func NewFusionBar(context Context, fusion *model.Fusion, sequence *model.Sequence) *FusionBar {
	b := &FusionBar{context: context, fusion: fusion}
	hasPoses := func() bool { return sequence.IsOpen() && sequence.Frames().HasPoses() }
	restart := context.Actions.NewButton(action.RestartFusion, "Fuse again", widget.ResetIcon)
	restart.Selected = fusion.IsStale
	voxelSize := widget.NewField("The side of a voxel in millimetres, or auto for about two pixels.", valueWidth, b.formatVoxelSize, b.parseVoxelSize)
	b.Container = widget.Column(0, widget.Pad(8, 5, widget.Row(10,
		b.newSwitch("Fuse the refined depth, or the sensor's.", "Refined", "Raw", &fusion.Settings.Raw, func() bool { return true }),
		b.newSwitch("Use the sequence's poses, or improve them by tracking and loop closure.", "Poses", "Track", &fusion.Settings.Track, hasPoses),
		widget.Row(4, newMutedLabel("Voxel"), voxelSize, newMutedLabel("mm")),
		widget.Row(4, newMutedLabel("Path"), b.newPathSwitch()), widget.Stretch(), restart)),
		widget.VisibleWhen(fusion.ShowsAdjustment, widget.Pad(8, 2, NewAdjustment(context, fusion, sequence))), widget.Divider())
	return b
}

// newSwitch returns a switch for a flag. While canClear is false, the flag counts as set.
func (b *FusionBar) newSwitch(tooltip, clearLabel, setLabel string, flag *bool, canClear func() bool) fyne.CanvasObject {
	newOption := func(label string, value bool) *widget.Button {
		isSelected := func() bool { return (*flag || !canClear()) == value }
		return widget.NewToggle(label, "", tooltip, isSelected, func() {
			if !isSelected() {
				*flag = value
				b.restart()
			}
		})
	}
	return widget.NewSegmentedControl(newOption(clearLabel, false).EnabledWhen(canClear), newOption(setLabel, true))
}

func (b *FusionBar) newPathSwitch() fyne.CanvasObject {
	newOption := func(label, tooltip string, mode model.PathMode) *widget.Button {
		return widget.NewToggle(label, "", tooltip, func() bool { return b.fusion.GetPathMode() == mode }, func() {
			b.fusion.SetPathMode(mode)
			b.context.Notify()
		})
	}
	const legend = " Keyframes are orange, and loops green."
	return widget.NewSegmentedControl(
		newOption("Hidden", "Draw no camera path.", model.NoPath),
		newOption("Before", "The camera's path before loop closure."+legend, model.OdometryPath).EnabledWhen(func() bool { return b.fusion.Trajectory != nil }),
		newOption("After", "The path that the model is fused from."+legend, model.AdjustedPath))
}

func (b *FusionBar) restart() {
	if b.fusion.Model != nil { // a field also commits when it loses the focus to another input
		b.fusion.Restart()
		b.context.Notify()
	}
}

func (b *FusionBar) formatVoxelSize() string {
	if size := b.fusion.Settings.Grid.VoxelSize; size != 0 {
		return model.FormatMillimetres(size)
	}
	return autoVoxelSize
}

func (b *FusionBar) parseVoxelSize(text string) {
	grid := b.fusion.Settings.Grid
	if grid.VoxelSize, text = 0, strings.TrimSpace(text); text != autoVoxelSize && text != "" {
		millimetres, ok := b.context.Status.ParseNumber(text)
		if !ok {
			return
		}
		grid.VoxelSize = millimetres / 1000
		if err := grid.Validate(); err != nil {
			b.context.Status.ShowError(err)
			return
		}
	}
	b.fusion.Settings.Grid = grid
	b.restart()
}
