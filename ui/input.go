package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/chiaro/chiaro/ui/action"
)

// bindInput handles dropped files and the keys without a modifier. The menu bar handles the others.
func (w *window) bindInput() {
	canvas := w.frame.Canvas()
	canvas.SetOnTypedKey(w.handleTypedKey)
	if desktopCanvas, ok := canvas.(desktop.Canvas); ok {
		desktopCanvas.SetOnKeyDown(func(e *fyne.KeyEvent) { w.handleKeyState(e, true) })
		desktopCanvas.SetOnKeyUp(func(e *fyne.KeyEvent) { w.handleKeyState(e, false) })
	}
	w.frame.SetOnDropped(w.handleDrop)
}

// invokeAction runs an action and redraws, unless a dialog is open.
func (w *window) invokeAction(run func()) {
	if w.dialogs.Stack.Top() == nil {
		w.frame.Canvas().Unfocus() // commits the field that is being edited
		run()
		w.refresh()
	}
}

func (w *window) handleTypedKey(e *fyne.KeyEvent) {
	if w.dialogs.Stack.Top() == nil {
		w.actions.RunKey(e.Name)
	} else if e.Name == fyne.KeyEscape {
		w.dialogs.Stack.Close()
	}
}

func (w *window) handleKeyState(e *fyne.KeyEvent, isDown bool) {
	if e.Name == action.FlipKey && (!isDown || w.dialogs.Stack.Top() == nil && w.Views.ShowsLayout()) {
		w.Views.Flipped = isDown
		w.refresh()
	}
}

func (w *window) handleDrop(_ fyne.Position, uris []fyne.URI) {
	var paths []string
	for _, uri := range uris {
		paths = append(paths, uri.Path())
	}
	w.openDialogs.HandleDrop(paths)
}
