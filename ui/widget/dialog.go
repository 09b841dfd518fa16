package widget

import (
	"slices"

	"fyne.io/fyne/v2"
	fynewidget "fyne.io/fyne/v2/widget"
)

// Dialogs is the stack of dialogs that are open above one canvas.
type Dialogs struct {
	Canvas fyne.Canvas
	open   []*fynewidget.PopUp
}

// Show opens a modal dialog. Its last row has a button labelled dismissLabel that closes it, and then buttons.
func (d *Dialogs) Show(title string, body fyne.CanvasObject, dismissLabel string, buttons ...fyne.CanvasObject) {
	d.Canvas.Unfocus()
	last := Row(8, slices.Concat([]fyne.CanvasObject{Stretch(), NewButton(dismissLabel, "", "", d.Close).WithVariant(Solid)}, buttons)...)
	content := Pad(14, 10, Column(12, Label(Style{Bold: true}, title), Stretch(body), WithMinSize(0, 28, last)))
	Update(content)
	popUp := fynewidget.NewModalPopUp(content, d.Canvas)
	d.open = append(d.open, popUp)
	popUp.Show()
	d.Update()
}

// Close closes the top dialog, if there is one.
func (d *Dialogs) Close() {
	if last := len(d.open) - 1; last >= 0 {
		d.Canvas.Unfocus()
		d.open[last].Hide()
		d.open = slices.Delete(d.open, last, last+1)
	}
}

// Top returns the content of the top dialog, or nil.
func (d *Dialogs) Top() fyne.CanvasObject {
	if len(d.open) == 0 {
		return nil
	}
	return d.open[len(d.open)-1].Content
}

// Update redraws the open dialogs and fits them to their contents.
func (d *Dialogs) Update() {
	for _, popUp := range d.open {
		Update(popUp.Content)
		if popUp.Content.Size() != popUp.Content.MinSize() {
			popUp.Resize(popUp.MinSize())
		}
	}
}

// Input is a single-line text entry in a dialog. Escape closes the dialog while it has the focus.
type Input struct {
	fynewidget.Entry
	dialogs *Dialogs
}

// NewInput returns an input that holds text.
func (d *Dialogs) NewInput(text string) *Input {
	in := &Input{dialogs: d}
	in.ExtendBaseWidget(in)
	in.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	in.SetTextAtEnd(text)
	return in
}

// SetTextAtEnd sets the text and puts the cursor at its end.
func (in *Input) SetTextAtEnd(text string) {
	in.SetText(text)
	in.CursorColumn = len([]rune(text))
	in.Refresh()
}

// TypedKey is part of [fyne.Focusable].
func (in *Input) TypedKey(key *fyne.KeyEvent) {
	if key.Name == fyne.KeyEscape {
		in.dialogs.Close()
		return
	}
	in.Entry.TypedKey(key)
}
