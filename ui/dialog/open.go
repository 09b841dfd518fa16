package dialog

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Open holds the dialogs that choose and describe an input.
type Open struct {
	context Context
	opener  *model.Opener
	editor  *model.Editor
	results *model.Results
	views   *model.Views
	form    *inputForm // the one shown last, or nil
}

// NewOpen returns the dialogs, and has the opener's errors shown in the input form.
func NewOpen(context Context, opener *model.Opener, editor *model.Editor, results *model.Results, views *model.Views) *Open {
	o := &Open{context: context, opener: opener, editor: editor, results: results, views: views}
	opener.OnInputError = func(request model.OpenRequest, err error) {
		o.showForm(request, input.Fields, model.FormatError(err), err)
	}
	return o
}

// ShowPicker asks for a directory or files to open.
func (o *Open) ShowPicker() {
	o.context.Stack.ShowFilePicker(widget.FilePickerOptions{
		Title: "Open this folder, or the files that you click", ConfirmLabel: "Open", Directory: o.editor.InputDirectory(), Multiple: true,
		OnConfirm: func(paths []string) { o.opener.OpenPaths(paths...) },
	})
}

// ShowDepthPicker asks for depth files to add to the results.
func (o *Open) ShowDepthPicker() {
	o.context.Stack.ShowFilePicker(widget.FilePickerOptions{
		Title: "Click the depth files to compare", ConfirmLabel: "Add", Directory: o.editor.InputDirectory(), Multiple: true,
		AcceptsDirectory: func(path string) bool { return o.results.FindDepthFile(path) != "" }, OnConfirm: o.results.AddDepthFiles,
	})
}

// HandleDrop opens dropped paths. If the input form is the top dialog they complete it, and if the
// Results tab is open depth files are added to it.
func (o *Open) HandleDrop(paths []string) {
	switch top := o.context.Stack.Top(); {
	case len(paths) == 0:
	case top == nil && o.views.Tab == model.ResultsTab && o.results.AcceptsFiles(paths):
		o.results.AddDepthFiles(paths)
	case top == nil:
		o.opener.OpenPaths(paths...)
	case o.form != nil && top == o.form.content:
		o.form.submit(paths)
	}
}

// ShowForm opens the form with every field of the input.
func (o *Open) ShowForm() {
	if !o.editor.IsOpen() || o.editor.Document().Input.Spec.IsSample() {
		o.showForm(model.OpenRequest{}, input.Fields, "Name a depth map and an image. What is left empty is detected or assumed.", nil)
		return
	}
	lines := o.editor.Document().Input.Report.Lines()
	o.showForm(o.opener.NewUpdateRequest(), input.Fields, model.DescribeReportLine(lines[0])+". "+model.DescribeReportLine(lines[1])+".", nil)
}

// ShowField opens the form with the one field behind a line of the input's report.
func (o *Open) ShowField(field input.Field, line input.ReportLine) {
	o.showForm(o.opener.NewUpdateRequest(), []input.Field{field}, model.DescribeReportLine(line), nil)
}

// inputForm edits some fields of a request, and then submits it.
type inputForm struct {
	owner   *Open
	request model.OpenRequest
	fields  []input.Field
	inputs  map[string]*widget.Input // by field name
	content fyne.CanvasObject
}

// showForm opens an input form. loadErr is the error of the previous attempt, or nil.
func (o *Open) showForm(request model.OpenRequest, fields []input.Field, introduction string, loadErr error) {
	const (
		formWidth        = 640
		commonFieldCount = 6 // the files, the camera and the unit come first
		maxCandidates    = 30
	)
	form, stack := &inputForm{owner: o, request: request, fields: fields, inputs: map[string]*widget.Input{}}, o.context.Stack
	ambiguous, _ := errors.AsType[*input.AmbiguousError](loadErr)
	focusedName := fields[0].Name
	var commonRows, rareRows []fyne.CanvasObject
	for i, field := range fields {
		if ambiguous != nil && ambiguous.Role == field.Name {
			field.Choices, focusedName = ambiguous.Candidates[:min(maxCandidates, len(ambiguous.Candidates))], field.Name
		}
		if row := form.newRow(field); i < commonFieldCount || form.inputs[field.Name].Text != "" || focusedName == field.Name {
			commonRows = append(commonRows, row)
		} else {
			rareRows = append(rareRows, row)
		}
	}
	style, title := widget.Style{Colour: widget.Muted}, "Input"
	if loadErr != nil {
		style.Colour, title = widget.ErrorColour, "This input cannot be opened yet"
	}
	body := widget.Column(4, widget.Paragraph(style, formWidth, func() string { return introduction }), widget.Spacer(0, 2))
	body.Objects = append(body.Objects, commonRows...)
	if rareRows != nil {
		body.Add(widget.Collapsible("More", o.context.Notify, widget.WithMinSize(0, 170, container.NewVScroll(widget.Column(4, rareRows...)))))
	}
	stack.Show(title, body, "Cancel", widget.NewButton("Open", "", "", func() { form.submit(nil) }).WithVariant(widget.Primary))
	form.content, o.form = stack.Top(), form
	stack.Canvas.Focus(form.inputs[focusedName])
}

func (f *inputForm) newRow(field input.Field) fyne.CanvasObject {
	entry := f.owner.context.Stack.NewInput(*field.Value(&f.request.Spec))
	entry.SetPlaceHolder(formatPlaceholder(field.Help))
	entry.OnSubmitted = func(string) { f.submit(nil) }
	f.inputs[field.Name] = entry
	row := widget.Row(4, widget.Stretch(entry))
	if field.Choices != nil {
		row.Add(widget.NewSelect("", field.Choices, func() string { return "Choose" }, entry.SetTextAtEnd))
	}
	if field.File {
		row.Add(widget.NewButton("", widget.DirectoryIcon, "", func() { f.browse(field, entry) }).WithVariant(widget.Solid))
	}
	return widget.Labelled(field.Label, 110, row)
}

// formatPlaceholder returns a flag's help without the backquotes and capitals that mark its value.
func formatPlaceholder(help string) string {
	before, rest, _ := strings.Cut(help, "`")
	value, after, _ := strings.Cut(rest, "`")
	return before + strings.ToLower(value) + after
}

func (f *inputForm) browse(field input.Field, entry *widget.Input) {
	directory := f.owner.editor.InputDirectory()
	if filepath.IsAbs(entry.Text) {
		directory = filepath.Dir(entry.Text)
	}
	f.owner.context.Stack.ShowFilePicker(widget.FilePickerOptions{
		Title: field.Label, ConfirmLabel: "Choose", Directory: directory, OnConfirm: func(paths []string) { entry.SetTextAtEnd(paths[0]) },
	})
}

// submit loads the edited request, and searches droppedPaths for the fields that are still empty.
func (f *inputForm) submit(droppedPaths []string) {
	f.request.SearchPaths = slices.Concat(f.request.SearchPaths, droppedPaths)
	for _, field := range f.fields {
		*field.Value(&f.request.Spec) = strings.TrimSpace(f.inputs[field.Name].Text)
	}
	f.owner.context.Stack.Close()
	f.owner.opener.Load(f.request)
}
