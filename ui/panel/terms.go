package panel

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	fynewidget "fyne.io/fyne/v2/widget"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Terms is the editor of the user's energy terms, beside a slider for each term and parameter.
type Terms struct {
	*fyne.Container
	context Context
	terms   *model.Terms
	editor  *model.Editor
	entry   *termsEntry
	excerpt *fynewidget.Label
	// shownError is the error at which the cursor was last put.
	shownError error
}

// TermsDialogs holds the dialogs that the terms panel opens.
type TermsDialogs struct {
	Open, SaveAs func()
	// ConfirmDiscard calls proceed unless the user chooses to keep unsaved changes.
	ConfirmDiscard func(proceed func())
}

const termsPlaceholder = `# Write a term and press Ctrl+S, or start from an example. For instance:
parameter scale = 0.1 in [0.001, 10]
residual flat = vec(dx(log_depth), dy(log_depth)) loss huber(scale)`

// NewTerms returns the panel.
func NewTerms(context Context, terms *model.Terms, editor *model.Editor, dialogs TermsDialogs) *Terms {
	const sliderWidth = 190
	p := &Terms{context: context, terms: terms, editor: editor, entry: &termsEntry{terms: terms}, excerpt: fynewidget.NewLabel("")}
	p.entry.ExtendBaseWidget(p.entry)
	p.entry.MultiLine, p.entry.TextStyle, p.entry.PlaceHolder = true, fyne.TextStyle{Monospace: true}, termsPlaceholder
	p.entry.Wrapping, p.entry.Scroll = fyne.TextWrapOff, container.ScrollBoth
	p.entry.SetMinRowsVisible(1)
	p.entry.OnChanged = func(text string) {
		if text != terms.Draft {
			terms.Draft = text
			widget.Update(p.Container)
		}
	}
	p.excerpt.TextStyle, p.excerpt.Importance, p.excerpt.Truncation = fyne.TextStyle{Monospace: true}, fynewidget.DangerImportance, fyne.TextTruncateClip

	buttons := widget.Row(4,
		widget.NewButton("Save", "", "Solve with this text, and write it to the watched file (Ctrl+S).", terms.Save).WithVariant(widget.Solid),
		widget.NewMenu("Open, save or close a terms file.", func() string { return "File" }, func() []*fyne.MenuItem { return p.listFileItems(dialogs) }),
		widget.NewMenu("Start from a commented example.", func() string { return "Examples" }, func() []*fyne.MenuItem { return p.listExamples(dialogs) }),
		widget.Stretch(widget.NewDrawing(0, 0, func(painter *widget.Painter) {
			painter.Text(painter.Rect, p.describeFile(), widget.Style{Colour: widget.Muted, Align: fyne.TextAlignTrailing})
		})))
	message := widget.NewDrawing(0, widget.RowHeight, func(painter *widget.Painter) {
		text, _ := terms.DescribeError()
		painter.Text(painter.Rect, capitalise(text), widget.Style{Colour: widget.ErrorColour})
	})
	column := widget.Column(2, buttons, widget.Stretch(p.entry), widget.VisibleWhen(p.syncWithModel, widget.Column(0, p.excerpt, message)))
	p.Container = widget.Row(12, widget.Stretch(column), widget.VisibleWhen(func() bool { return len(p.listSettings()) > 0 },
		widget.WithMinSize(sliderWidth, 0, container.NewVScroll(widget.Dynamic(func() string { return editor.Options().TermsText() }, p.newSliders)))))
	return p
}

// syncWithModel updates Fyne's own widgets, which keep their text, and reports whether there is an error.
func (p *Terms) syncWithModel() bool {
	if p.entry.Text != p.terms.Draft {
		p.entry.SetText(p.terms.Draft)
	}
	if err := p.terms.Err(); err != p.shownError { //nolint:errorlint // identity is what is compared
		p.shownError = err
		_, excerpt := p.terms.DescribeError()
		p.excerpt.SetText(excerpt)
		if fault, ok := errors.AsType[*sfs.TermsError](err); ok && !p.terms.IsModified() {
			p.entry.CursorRow, p.entry.CursorColumn = fault.Line-1, fault.Column-1
			fyne.Do(p.entry.Refresh) // scrolls to the cursor, once the excerpt has taken its space
		}
	}
	return p.shownError != nil
}

func (p *Terms) describeFile() (text string) {
	if p.terms.Path != "" {
		text = "Watching " + filepath.Base(p.terms.Path)
	}
	if p.terms.IsModified() {
		text = strings.TrimPrefix(text+" · Not saved", " · ")
	}
	return text
}

func (p *Terms) listFileItems(dialogs TermsDialogs) []*fyne.MenuItem {
	return []*fyne.MenuItem{
		fyne.NewMenuItem("Open and watch…", func() { dialogs.ConfirmDiscard(dialogs.Open) }),
		fyne.NewMenuItem("Save as…", dialogs.SaveAs),
		fyne.NewMenuItem("Revert", func() { dialogs.ConfirmDiscard(p.terms.Revert) }),
		fyne.NewMenuItem("Remove the terms", func() { dialogs.ConfirmDiscard(func() { p.terms.Replace("") }) }),
	}
}

func (p *Terms) listExamples(dialogs TermsDialogs) (items []*fyne.MenuItem) {
	names, _ := fs.Glob(assets.Terms, "terms/*") // the pattern is valid and the files are embedded
	for _, name := range names {
		text, _ := assets.Terms.ReadFile(name)
		items = append(items, fyne.NewMenuItem(path.Base(name), func() { dialogs.ConfirmDiscard(func() { p.terms.Replace(string(text)) }) }))
	}
	return items
}

// listSettings returns the weights and parameters that the terms declare.
func (p *Terms) listSettings() []sfs.Setting { return p.editor.Options().TermsSettings() }

func (p *Terms) newSliders() fyne.CanvasObject {
	column := widget.Column(3)
	for _, setting := range p.listSettings() {
		setting.Group = sfs.ParametersGroup // for its compact layout
		column.Objects = append(column.Objects, settingControl{p.context, p.editor, setting}.build())
	}
	return column
}

// termsEntry is a multi-line entry that Escape leaves.
type termsEntry struct {
	fynewidget.Entry
	terms *model.Terms
}

// SaveText is what Ctrl+S does while the entry has the focus.
func (e *termsEntry) SaveText() { e.terms.Save() }

func (e *termsEntry) TypedShortcut(shortcut fyne.Shortcut) {
	if custom, ok := shortcut.(*desktop.CustomShortcut); ok && custom.KeyName == fyne.KeyZ {
		shortcut = &fyne.ShortcutRedo{} // the menu's Ctrl+Shift+Z
	}
	e.Entry.TypedShortcut(shortcut)
}

func (e *termsEntry) TypedKey(key *fyne.KeyEvent) {
	if key.Name == fyne.KeyEscape {
		fyne.CurrentApp().Driver().CanvasForObject(e).Unfocus()
		return
	}
	e.Entry.TypedKey(key)
}
