package dialog

import (
	"path/filepath"

	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Terms holds the dialogs of the terms editor.
type Terms struct {
	context Context
	terms   *model.Terms
	editor  *model.Editor
}

// NewTerms returns the dialogs.
func NewTerms(context Context, terms *model.Terms, editor *model.Editor) Terms {
	return Terms{context, terms, editor}
}

func (t Terms) getDirectory() string {
	if t.terms.Path != "" {
		return filepath.Dir(t.terms.Path)
	}
	return t.editor.InputDirectory()
}

// ShowOpen asks for a terms file to watch.
func (t Terms) ShowOpen() {
	t.context.Stack.ShowFilePicker(widget.FilePickerOptions{
		Title: "Open and watch a terms file", ConfirmLabel: "Open", Directory: t.getDirectory(),
		OnConfirm: func(paths []string) { t.terms.Open(paths[0]) },
	})
}

// ShowSaveAs asks where to write the editor's text.
func (t Terms) ShowSaveAs() {
	t.context.Stack.ShowFilePicker(widget.FilePickerOptions{
		Title: "Save the terms", ConfirmLabel: "Save", Directory: t.getDirectory(), Name: "my" + model.TermsExtension, Saving: true,
		OnConfirm: func(paths []string) { t.terms.SaveAs(paths[0]) },
	})
}

// ConfirmDiscard calls proceed, after asking if that would lose text that is in no file and not in effect.
func (t Terms) ConfirmDiscard(proceed func()) {
	if !t.terms.HasUnsavedText() {
		proceed()
		return
	}
	t.context.Stack.Show("Discard your changes?", newMessage("The terms editor has text that has not been saved."), "Cancel",
		widget.NewButton("Discard", "", "", func() { t.context.Stack.Close(); proceed() }).WithVariant(widget.Primary))
}
