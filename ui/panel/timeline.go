package panel

import (
	"fmt"
	"math"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Timeline steps, plays and seeks the solver's iterations.
type Timeline struct {
	*fyne.Container
	solver *model.Solver
}

// NewTimeline returns a timeline.
func NewTimeline(context Context, solver *model.Solver) *Timeline {
	t, actions := &Timeline{solver: solver}, context.Actions
	toFraction := func(iteration int) float64 { return float64(iteration) / float64(max(1, solver.LastIteration())) }
	slider := widget.NewSlider("Drag to any iteration. Running or stepping continues from there.",
		func() float64 { return toFraction(solver.Iteration()) },
		func(position float64) { solver.Seek(int(math.Round(position * float64(solver.LastIteration())))) })
	slider.BufferedExtent = func() float64 { return toFraction(len(solver.State.Shown.Records) - 1) }
	position := widget.NewDrawing(140, 0, func(p *widget.Painter) {
		p.Text(p.Rect, t.positionText(), widget.Style{Colour: widget.Muted, Align: fyne.TextAlignTrailing})
	})
	t.Container = widget.Pad(8, 3, widget.Row(2,
		actions.NewButton(action.ResetSolver, "", widget.StartIcon), actions.NewButton(action.StepBack, "", widget.BackIcon),
		newPlayButton(actions, action.TogglePlayback, func() bool { return solver.State.Activity == session.Playing }),
		actions.NewButton(action.StepForward, "", widget.NextIcon),
		actions.NewButton(action.StepStage, "Stage", ""), actions.NewButton(action.StepLinear, "CG", ""),
		widget.Spacer(8, 0), widget.Stretch(widget.VisibleWhen(solver.HasSnapshot, slider)), position, widget.Spacer(2, 0)))
	return t
}

func newPlayButton(actions *action.Registry, id action.ID, isPlaying func() bool) fyne.CanvasObject {
	button := actions.NewButton(id, "", widget.PlayIcon).WithVariant(widget.Solid)
	button.Content = func() (string, widget.Icon) {
		if isPlaying() {
			return "", widget.PauseIcon
		}
		return "", widget.PlayIcon
	}
	return widget.WithMinSize(40, 0, button)
}

func (t *Timeline) positionText() string {
	switch snapshot := t.solver.Snapshot(); {
	case snapshot == nil:
		return ""
	case snapshot.Preparing && !t.solver.IsSeeking() && !t.solver.IsRunning():
		return "Next: " + snapshot.Next.String()
	case snapshot.LinearStep > 0:
		return fmt.Sprintf("Iteration %d, CG step %d", snapshot.Iteration, snapshot.LinearStep)
	}
	return fmt.Sprintf("Iteration %d of %d", t.solver.Iteration(), t.solver.LastIteration())
}
