package panel

import (
	"math"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs/tracking"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Adjustment plots the joint adjustment's chi2 by iteration, and each frame's residual.
type Adjustment struct {
	widget.Control
	fusion          *model.Fusion
	chi2, residuals *widget.Plot
	plotted         *tracking.Trajectory
}

// NewAdjustment returns the adjustment panel. A click on a residual seeks to its frame.
func NewAdjustment(context Context, fusion *model.Fusion, sequence *model.Sequence) *Adjustment {
	a := &Adjustment{fusion: fusion, chi2: widget.NewPlot(), residuals: widget.NewPlot()}
	a.chi2.ShowsPoints = true
	a.residuals.CursorX = func() float64 { return float64(sequence.TargetIndex() + 1) }
	a.residuals.OnPick = func(x float64) {
		sequence.Seek(min(max(int(math.Round(x)), 1), sequence.Frames().Len()) - 1)
		context.Notify()
	}
	a.Init(a)
	return a
}

// Measure is part of [widget.Drawable].
func (a *Adjustment) Measure() fyne.Size { return fyne.NewSize(300, 110) }

// Draw is part of [widget.Drawable].
func (a *Adjustment) Draw(p *widget.Painter) {
	const gap = 12
	if a.fusion.Trajectory == nil {
		return
	}
	if a.plotted != a.fusion.Trajectory {
		chi2, residuals := a.fusion.BuildAdjustmentPlots()
		a.chi2.Set(chi2, 1)
		a.residuals.Set(residuals, 1)
		a.plotted = a.fusion.Trajectory
	}
	split := float32(int(p.W / 3))
	p.Place(a.chi2, widget.Rect{W: split, H: p.H})
	p.Place(a.residuals, widget.Rect{X: split + gap, W: p.W - split - gap, H: p.H})
}
