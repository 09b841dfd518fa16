package viewport

import (
	"math"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/chiaro/chiaro/ui/model"
)

type gestureKind int

const (
	noGesture gestureKind = iota
	orbitGesture
	panGesture
	zoomGesture
	lampGesture
	wipeGesture
	lineGesture
	brushGesture
)

// gesture is the press of a mouse button in a pane, and the drag that follows.
type gesture struct {
	kind        gestureKind
	button      desktop.MouseButton
	shift       bool
	moved       bool
	start, last fyne.Position
	pressTime   time.Time
}

const (
	// clickTolerance is how far the pointer may move during a click, in Fyne's units.
	clickTolerance = 3
	// zoomRate is the logarithm of the magnification per unit of scrolling.
	zoomRate = 0.012
)

// begin starts a camera or lamp gesture, and reports whether the press is a double click. Fyne's own
// double tap would delay every single tap.
func (g *gesture) begin(e *desktop.MouseEvent, tool model.Tool) (isDoubleClick bool) {
	isDoubleClick = !g.moved && isWithinClickTolerance(g.start, e.Position) && time.Since(g.pressTime) < fyne.CurrentApp().Driver().DoubleTapDelay()
	control, shift := e.Modifier&fyne.KeyModifierShortcutDefault != 0, e.Modifier&fyne.KeyModifierShift != 0
	*g = gesture{kind: orbitGesture, button: e.Button, shift: shift, start: e.Position, last: e.Position, pressTime: time.Now()}
	switch {
	case e.Button != desktop.MouseButtonPrimary || control && !shift:
		g.kind = panGesture
	case control || tool == model.LampTool:
		g.kind = lampGesture
	case shift:
		g.kind = zoomGesture
	}
	return isDoubleClick
}

func (g *gesture) isActive() bool { return g.kind != noGesture }

func isWithinClickTolerance(a, b fyne.Position) bool {
	return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)) <= clickTolerance
}

// scrollZoomFactor returns the magnification for a scroll event.
func scrollZoomFactor(e *fyne.ScrollEvent) float64 {
	const maxDelta = 25 // one notch; Fyne multiplies the deltas of a fast wheel
	return math.Exp(zoomRate * min(max(float64(e.Scrolled.DY), -maxDelta), maxDelta))
}

// dragZoomFactor returns the magnification for a drag between two positions.
func dragZoomFactor(from, to fyne.Position) float64 {
	return math.Exp(zoomRate * float64(to.Y-from.Y) / 2)
}
