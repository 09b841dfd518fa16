package model

import (
	"os"
	"path/filepath"

	"github.com/chiaro/chiaro/sfs"
)

// Editor holds the current [Document] and its undo history. Every change restarts the solver.
type Editor struct {
	loop     *Loop
	solver   *Solver
	document Document
	history  undoStack[Document]
	onApply  func()
}

// Document returns the current document.
func (e *Editor) Document() Document { return e.document }

// Options returns the current document's options.
func (e *Editor) Options() sfs.Options { return e.document.Options }

// IsOpen reports whether the document has an input.
func (e *Editor) IsOpen() bool { return e.document.Input != nil }

// Edit replaces the document as an undoable change. Consecutive changes with the same mergeKey are
// undone as one, unless it is [NoMerge].
func (e *Editor) Edit(mergeKey string, document Document) {
	if document == e.document {
		return
	}
	if e.IsOpen() {
		e.history.push(e.document, mergeKey)
	}
	e.apply(document)
}

// EditOptions is [Editor.Edit] for a change of the options alone.
func (e *Editor) EditOptions(mergeKey string, change func(*sfs.Options)) {
	document := e.document
	change(&document.Options)
	e.Edit(mergeKey, document)
}

// EndMerge makes the next change an undo step of its own. It marks the end of a drag.
func (e *Editor) EndMerge() { e.history.endMerge() }

// CanUndo reports whether there is a change to undo.
func (e *Editor) CanUndo() bool { return len(e.history.past) > 0 }

// CanRedo reports whether there is an undone change.
func (e *Editor) CanRedo() bool { return len(e.history.future) > 0 }

// Undo reverts the last change, if any.
func (e *Editor) Undo() {
	if document, ok := e.history.undo(e.document); ok {
		e.apply(document)
	}
}

// Redo repeats the last undone change, if any.
func (e *Editor) Redo() {
	if document, ok := e.history.redo(e.document); ok {
		e.apply(document)
	}
}

// apply replaces the document without recording an undo step.
func (e *Editor) apply(document Document) {
	if e.document = document; e.IsOpen() {
		e.solver.solve(document.Job())
		e.onApply()
	}
	e.loop.Notify()
}

// InputDirectory returns the directory of the open input, or else the working directory.
func (e *Editor) InputDirectory() string {
	if e.IsOpen() && !e.document.Input.Spec.IsSample() {
		return filepath.Dir(e.document.Input.Spec.Files()[0])
	}
	directory, err := os.Getwd()
	if err != nil {
		return string(filepath.Separator)
	}
	return directory
}
