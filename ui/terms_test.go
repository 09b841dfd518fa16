package ui

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
)

func TestTermsEditorSolvesOnSave(t *testing.T) {
	type editor interface {
		fyne.CanvasObject
		fyne.Focusable
		SaveText()
	}
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click(string(sfs.Wu))
	w.click(string(model.TermsTab))
	entry := findVisible[editor](w.root)[0]
	typeAndSave := func(text string) {
		w.frame.Canvas().Focus(entry)
		test.Type(entry, text)
		w.menuBar.runItem(action.SaveState) // Ctrl+S
		w.waitUntilIdle()
	}
	typeAndSave("residual flat = dx(log_depth)")
	if s := w.Solver.Snapshot(); !(s.Records[0].Term("flat") > 0) || w.dialogs.Stack.Top() != nil {
		t.Fatalf("the result has the terms %q", s.Options.TermsText())
	}
	w.expectText("flat residual")

	typeAndSave(" +")
	if message, _ := w.Terms.DescribeError(); !strings.Contains(message, "line 1, column 32") || !w.Solver.Snapshot().Has(sfs.ResidualLayer("flat")) {
		t.Errorf("a syntax error gives %q", message)
	}
}
