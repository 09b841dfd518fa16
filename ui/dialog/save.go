package dialog

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/metrics"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Save holds the dialogs that write files.
type Save struct {
	context  Context
	exporter *model.Exporter
	// picker is the file picker of the dialog shown last, or nil.
	picker *widget.FilePicker
}

// NewSave returns the dialogs, and has the exporter ask before it replaces the user's files.
func NewSave(context Context, exporter *model.Exporter) *Save {
	exporter.OnExistingFiles = func(paths []string, overwrite func()) {
		message := newMessage("These files were not written by Chiaro, or were modified since: " + export.JoinNames(paths) + ".")
		context.Stack.Show("Replace your files?", message, "Cancel",
			widget.NewButton("Replace", "", "", func() { context.Stack.Close(); overwrite() }).WithVariant(widget.Primary))
	}
	return &Save{context: context, exporter: exporter}
}

// Show asks for a path, and calls save once the solver is idle. options may be nil.
func (s *Save) Show(title, defaultName string, options fyne.CanvasObject, save func(model.SaveTarget)) {
	s.exporter.PrepareSave()
	s.picker = nil // the options are first drawn before ShowFilePicker returns
	s.picker = s.context.Stack.ShowFilePicker(widget.FilePickerOptions{
		Title: title, ConfirmLabel: "Save", Directory: s.exporter.StartDirectory(), Name: defaultName, Saving: true, Options: options,
		OnConfirm: func(paths []string) { s.exporter.SaveWhenSolved(paths[0], save) },
	})
}

// setName replaces the file name in the open picker.
func (s *Save) setName(name string) {
	s.picker.SetName(name)
	s.context.Notify()
}

// newFormatChoice returns buttons that set the extension of the picker's file name. formats are
// extensions in upper case, without the dot.
func (s *Save) newFormatChoice(stem string, formats ...string) fyne.CanvasObject {
	current := func() string {
		if s.picker == nil {
			return formats[0]
		}
		return strings.ToUpper(strings.TrimPrefix(filepath.Ext(s.picker.Path.Text), "."))
	}
	return widget.Row(0, widget.NewRadioGroup("", formats, current, func(format string) { s.setName(stem + "." + strings.ToLower(format)) }))
}

// ShowTable asks where to save the results' scores, in one of [metrics.Formats].
func (s *Save) ShowTable(scores *model.Scores) {
	var formats []string
	for _, format := range metrics.Formats {
		formats = append(formats, strings.ToUpper(strings.TrimPrefix(format.Extension, ".")))
	}
	stem := s.exporter.FileStem() + "-errors"
	s.Show("Save the table", stem+metrics.Formats[0].Extension, s.newFormatChoice(stem, formats...), func(target model.SaveTarget) {
		refs, content := scores.PrepareTable(filepath.Ext(target.Path))
		s.exporter.WriteFile(target, refs, content)
	})
}

// ShowState asks where to save the window's state.
func (s *Save) ShowState() {
	s.Show("Save the state", s.exporter.FileStem()+model.StateExtension, nil, s.exporter.WriteState)
}

// ShowCurves asks where to save the curves, as CSV or SVG.
func (s *Save) ShowCurves(solver *model.Solver, results *model.Results) {
	s.Show("Save the curves", "curves.csv", s.newFormatChoice("curves", "CSV", "SVG"), func(target model.SaveTarget) {
		records, plots := solver.State.Shown.Records, results.CurvePlots()
		s.exporter.WriteFile(target, nil, func(_ context.Context, w io.Writer, _ func(float64)) error {
			if isSVG(target.Path) {
				return chart.WriteSVG(w, plots)
			}
			return chart.WriteCSV(w, records)
		})
	})
}

// ShowSweep asks where to save a finished sweep, as a CSV table or as SVG plots.
func (s *Save) ShowSweep(grid *model.SweepGrid) {
	s.Show("Save the sweep", "sweep.csv", s.newFormatChoice("sweep", "CSV", "SVG"), func(target model.SaveTarget) {
		s.exporter.WriteFile(target, nil, func(_ context.Context, w io.Writer, _ func(float64)) error {
			if isSVG(target.Path) {
				return chart.WriteSVG(w, grid.Plots())
			}
			return grid.Study.WriteCSV(w, grid.Points)
		})
	})
}

func isSVG(path string) bool { return strings.EqualFold(filepath.Ext(path), ".svg") }
