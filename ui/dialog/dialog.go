// Package dialog holds the window's modal dialogs: opening, saving, exporting and help.
package dialog

import (
	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Context is what every dialog may use besides its own parts of the model.
type Context struct {
	Stack  *widget.Dialogs
	Status *model.Status
	// Notify redraws the window and the open dialogs.
	Notify func()
}

const messageWidth = 440

func newMessage(text string) *widget.Drawing {
	return widget.Paragraph(widget.Style{}, messageWidth, func() string { return text })
}

// ShowError shows an error that must not be missed.
func (c Context) ShowError(title string, err error) {
	c.Stack.Show(title, newMessage(model.FormatError(err)), "Close")
}

// ShowPrompt asks for one line of text. The dialog stays open, with the error, while submit fails.
func (c Context) ShowPrompt(title, text, confirmLabel string, submit func(text string) error) {
	entry, errorText := c.Stack.NewInput(text), ""
	confirm := func() {
		if err := submit(entry.Text); err != nil {
			errorText = model.FormatError(err)
		} else {
			c.Stack.Close()
		}
		c.Notify()
	}
	entry.OnSubmitted = func(string) { confirm() }
	body := widget.Column(4, entry, widget.Paragraph(widget.Style{Colour: widget.ErrorColour}, messageWidth, func() string { return errorText }))
	c.Stack.Show(title, body, "Cancel", widget.NewButton(confirmLabel, "", "", confirm).WithVariant(widget.Primary))
	c.Stack.Canvas.Focus(entry)
	entry.TypedShortcut(&fyne.ShortcutSelectAll{})
}
