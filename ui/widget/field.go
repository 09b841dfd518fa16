package widget

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	fynewidget "fyne.io/fyne/v2/widget"
)

// Field shows a value, and becomes a text entry on a click. Enter or a loss of focus commits the
// text, and Escape discards it.
type Field struct {
	HoverControl
	// Content, if not nil, supplies the text that is shown while the field is not being edited.
	Content func() (string, Style)

	width        float32
	get          func() string
	set          func(string)
	entry        *fieldEntry
	originalText string
}

// NewField returns a field of the given width. set is called only if the text has changed.
func NewField(tooltip string, width float32, get func() string, set func(string)) *Field {
	f := &Field{width: width, get: get, set: set}
	f.Tooltip = tooltip
	f.Init(f)
	return f
}

// Measure is part of [Drawable].
func (f *Field) Measure() fyne.Size { return fyne.NewSize(f.width, RowHeight) }

// Draw is part of [Drawable].
func (f *Field) Draw(p *Painter) {
	// The entry is hidden after an edit, not removed, since Fyne may still deliver a tap to it.
	if f.entry != nil {
		p.Place(f.entry, p.Inset(0, (p.H-f.entry.MinSize().Height)/2))
	}
	if f.isEditing() {
		return
	}
	text, style := f.get(), Style{Align: fyne.TextAlignTrailing}
	if f.Content != nil {
		text, style = f.Content()
	}
	p.Fill(p.Inset(0, 1), InputBackground, Radius)
	p.Text(p.Inset(6, 0), text, style)
	if f.Hovered {
		p.Outline(p.Inset(0, 1), Track, Radius)
	}
}

// Cursor is part of [desktop.Cursorable].
func (f *Field) Cursor() desktop.Cursor { return desktop.TextCursor }

// Tapped is part of [fyne.Tappable].
func (f *Field) Tapped(*fyne.PointEvent) {
	if f.isEditing() {
		return
	}
	f.HideTooltip()
	if f.entry == nil {
		f.entry = &fieldEntry{field: f}
		f.entry.ExtendBaseWidget(f.entry)
	}
	f.originalText = f.get()
	f.entry.SetText(f.originalText)
	f.entry.Show()
	f.Refresh()
	f.Canvas().Focus(f.entry)
	f.entry.TypedShortcut(&fyne.ShortcutSelectAll{})
}

func (f *Field) isEditing() bool { return f.entry != nil && f.entry.Visible() }

type fieldEntry struct {
	fynewidget.Entry
	field *Field
}

func (e *fieldEntry) TypedKey(key *fyne.KeyEvent) {
	switch key.Name {
	case fyne.KeyEscape:
		e.Text = e.field.originalText
		fallthrough
	case fyne.KeyReturn, fyne.KeyEnter:
		e.field.Canvas().Unfocus()
	default:
		e.Entry.TypedKey(key)
	}
}

func (e *fieldEntry) FocusLost() {
	e.Entry.FocusLost()
	f := e.field
	if !f.isEditing() {
		return
	}
	e.Hide()
	f.Hovered = false
	if e.Text != f.originalText {
		f.set(e.Text)
	}
	f.Refresh()
}

// FocusGained releases the focus if the window regains it after the edit has ended.
func (e *fieldEntry) FocusGained() {
	if !e.field.isEditing() {
		e.field.Canvas().Unfocus()
		return
	}
	e.Entry.FocusGained()
}
