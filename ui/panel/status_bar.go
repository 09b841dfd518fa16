package panel

import (
	"fmt"
	"math"
	"time"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// StatusBar shows the transient message or the tool's hint, task progress, and the solver's state.
type StatusBar struct {
	*fyne.Container
	status *model.Status
	tasks  *model.Tasks
	solver *model.Solver
	views  *model.Views
}

var statusStyle = widget.Style{Colour: widget.Muted, Small: true}

// NewStatusBar returns a status bar. sharesBuffers reports whether layers reach OpenGL without a copy.
func NewStatusBar(context Context, tasks *model.Tasks, solver *model.Solver, views *model.Views, sharesBuffers func() bool) *StatusBar {
	b := &StatusBar{status: context.Status, tasks: tasks, solver: solver, views: views}
	progress := widget.Row(4, widget.NewDrawing(220, 0, b.drawProgress), context.Actions.NewButton(action.Cancel, "Cancel", ""))
	backend := widget.NewButton("", "", "The back end, the renderer and the timeline's memory.", func() { context.Actions.Run(action.ShowAbout) })
	backend.Style, backend.Content = statusStyle, func() (string, widget.Icon) {
		if sharesBuffers() {
			return solver.State.Backend.Name() + " · buffers shared with GL", ""
		}
		return solver.State.Backend.Name() + " · buffers copied to GL", ""
	}
	b.Container = widget.Row(10, widget.Spacer(2, 0), widget.Stretch(widget.NewDrawing(100, 22, b.drawMessage)),
		widget.VisibleWhen(func() bool { return tasks.Visible() != nil }, progress), widget.Text(statusStyle, b.solverText), backend)
	return b
}

func (b *StatusBar) drawMessage(p *widget.Painter) {
	text, style := b.status.Message, statusStyle
	switch {
	case text == "" && b.views.Tool() == model.OrbitTool && b.views.ShowsLayout():
		text = b.views.Tool().Hint() + " Hold B to see before."
	case text == "":
		text = b.views.Tool().Hint()
	case b.status.IsError:
		style.Colour = widget.ErrorColour
	default:
		style.Colour = widget.Foreground
	}
	p.Text(p.Rect, text, style)
}

func (b *StatusBar) drawProgress(p *widget.Painter) {
	task := b.tasks.Visible()
	if task == nil {
		return
	}
	const barX, barWidth = 140, 80
	p.Text(widget.Rect{W: barX - 10, H: p.H}, task.Label+"…", widget.Style{Small: true, Align: fyne.TextAlignTrailing})
	start, length := float32(0), float32(task.Progress())
	if length == 0 { // indeterminate: a short bar oscillates
		start, length = 0.375*(1-float32(math.Cos(3*time.Since(task.StartTime).Seconds()))), 0.25
	}
	p.Fill(widget.Rect{X: barX, Y: p.H/2 - 2, W: barWidth, H: 4}, widget.Track, 0)
	p.Fill(widget.Rect{X: barX + barWidth*start, Y: p.H/2 - 2, W: barWidth * length, H: 4}, widget.Accent, 0)
}

func (b *StatusBar) solverText() string {
	switch state, snapshot := b.solver.State, b.solver.Snapshot(); {
	case snapshot == nil:
		return ""
	case state.Activity == session.Seeking:
		return fmt.Sprintf("Replaying: at iteration %d (Esc stops)", state.SeekIteration)
	case state.Preview:
		return fmt.Sprintf("Preview at %d × %d; solving (Esc stops)", snapshot.Width, snapshot.Height)
	case state.Activity == session.Playing:
		return "Playing"
	case state.Pending && !b.solver.IsSeeking():
		return "Solving (Esc stops)"
	case snapshot.Stop == sfs.Running:
		return "Paused"
	default:
		text := fmt.Sprintf("Solved in %s (%s)", formatDuration(snapshot.Time()), snapshot.Stop)
		if accuracy := snapshot.Accuracy(); accuracy != nil && !math.IsNaN(accuracy.Normal) {
			text += fmt.Sprintf(" · normal error %.2f°", accuracy.Normal)
		}
		return text
	}
}

func formatDuration(duration time.Duration) string {
	if duration >= time.Second {
		return widget.FormatNumber(duration.Seconds(), 2) + " s"
	}
	return widget.FormatNumber(duration.Seconds()*1000, 2) + " ms"
}
