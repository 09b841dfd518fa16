package panel

import (
	"unicode"
	"unicode/utf8"

	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Context is what every panel may use besides its own parts of the model.
type Context struct {
	Actions *action.Registry
	Status  *model.Status
	// Notify redraws the window after a change of the model.
	Notify func()
}

// Widths of the side panels, in Fyne's units.
const (
	SidebarWidth   = 296
	InspectorWidth = 236
)

const (
	panelMargin      = 12
	sidebarTextWidth = SidebarWidth - 2*panelMargin
	labelWidth       = 84
	valueWidth       = 52
)

func newMutedLabel(text string) *widget.Drawing {
	return widget.Label(widget.Style{Colour: widget.Muted}, text)
}

// capitalise returns text with its first letter in upper case.
func capitalise(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func not(condition func() bool) func() bool { return func() bool { return !condition() } }
