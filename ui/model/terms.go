package model

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/energy/terms"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
)

// TermsExtension ends the name of a terms file.
const TermsExtension = ".terms"

// Terms is the editor of the user's energy terms, and the file that it watches. Text reaches the
// document only once it has compiled, so that a fault leaves the last good result in place.
type Terms struct {
	// Draft is the text in the editor.
	Draft string
	// Path is the watched file, or empty.
	Path string

	services
	savedText    string     // the draft as it was last loaded or saved
	fileText     string     // the watched file as it was last read or written
	documentText string     // the document's terms at the last update
	energy       sfs.Energy // the document's energy at the last update
	compileError error
	worker       Worker
	stopWatching context.CancelFunc
}

// IsModified reports whether the draft has unsaved changes.
func (t *Terms) IsModified() bool { return t.Draft != t.savedText }

// HasUnsavedText reports whether the draft is neither in a file nor in the document.
func (t *Terms) HasUnsavedText() bool {
	return t.IsModified() || t.Path == "" && t.compileError != nil && t.Draft != ""
}

// Err returns why the saved text is not in effect or cannot be solved, or nil.
func (t *Terms) Err() error {
	if _, ok := errors.AsType[*sfs.TermsError](t.solver.State.Err); ok && t.compileError == nil && !t.solver.State.Pending {
		return t.solver.State.Err
	}
	return t.compileError
}

// DescribeError returns Err's message and, if it has a position, its line with a caret below the column.
func (t *Terms) DescribeError() (message, excerpt string) {
	err := t.Err()
	if err == nil {
		return "", ""
	}
	lines := strings.Split(t.savedText, "\n")
	if fault, ok := errors.AsType[*sfs.TermsError](err); ok && fault.Line <= len(lines) {
		const context = 40 // characters on each side
		line := []rune(strings.ReplaceAll(lines[fault.Line-1], "\t", " "))
		column := min(fault.Column-1, len(line))
		first := max(column-context, 0)
		excerpt = string(line[first:min(column+context, len(line))]) + "\n" + strings.Repeat(" ", column-first) + "^"
	}
	return FormatError(err), excerpt
}

// Save applies the draft, and writes it to the watched file if there is one.
func (t *Terms) Save() { t.SaveAs(t.Path) }

// SaveAs applies the draft, and unless path is empty writes it there and watches that file.
func (t *Terms) SaveAs(path string) {
	if path != "" {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			target = path // a new file
		}
		if err := export.Write(t.loop.ctx, nil, export.BytesFile(target, []byte(t.Draft))); err != nil {
			t.status.OnAlert("Saving the terms failed", err)
			return
		}
		t.watch(path, t.Draft)
	}
	t.savedText = t.Draft
	t.apply(t.Draft)
}

// Open loads a file into the editor, applies it, and applies it again whenever it is saved.
func (t *Terms) Open(path string) {
	text, err := format.ReadText(path)
	if err == nil && len(text) > terms.MaxBytes {
		err = fmt.Errorf("%s has %d bytes; the limit of a terms file is %d", path, len(text), terms.MaxBytes)
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		t.status.OnAlert("Opening the terms failed", err)
		return
	}
	t.watch(path, text)
	t.load(text)
}

// Replace stops watching, and applies a text, which may be empty.
func (t *Terms) Replace(text string) {
	t.watch("", "")
	t.load(text)
}

// Revert drops the draft's unsaved changes.
func (t *Terms) Revert() {
	if t.Path != "" {
		t.savedText = t.fileText
	}
	t.load(t.savedText)
}

func (t *Terms) load(text string) {
	t.Draft, t.savedText = text, text
	t.apply(text)
}

// apply compiles text in the background, and then makes it the document's.
func (t *Terms) apply(text string) {
	t.loop.Submit(&t.worker, func() (SnapshotRefs, Work) {
		options := t.editor.Options()
		return nil, func() func() {
			err := options.SetTerms(text)
			if err == nil {
				err = options.Validate()
			}
			return func() {
				if t.compileError = err; err == nil {
					t.documentText = options.TermsText()
					t.editor.EditOptions(NoMerge, func(current *sfs.Options) { current.CopyTerms(options) })
				} else {
					t.status.ShowError(fmt.Errorf("terms: %w", err))
				}
				t.loop.Notify()
			}
		}
	})
	t.loop.Notify()
}

// update lets an unmodified draft follow the document through undo and through opened states, and
// retries a rejected text once the energy has changed.
func (t *Terms) update() {
	options := t.editor.Options()
	if text := options.TermsText(); text != t.documentText {
		if t.documentText, t.compileError = text, nil; !t.IsModified() {
			t.Draft, t.savedText = text, text
			t.loop.Post(t.loop.Notify)
		}
	}
	if previous := t.energy; options.Energy != previous {
		if t.energy = options.Energy; t.compileError != nil {
			t.apply(t.savedText)
		}
	}
}

// watch replaces the watched file, whose content is text.
func (t *Terms) watch(path, text string) {
	if t.fileText = text; path == t.Path {
		return
	}
	if t.stopWatching != nil {
		t.stopWatching()
	}
	if t.Path = path; path == "" {
		return
	}
	// Editors save by renaming a new file over the old one, which only a watch on the directory sees.
	target, err := filepath.EvalSymlinks(path)
	watcher, watcherErr := fsnotify.NewWatcher()
	if err = errors.Join(err, watcherErr); err == nil {
		err = watcher.Add(filepath.Dir(target))
	}
	if err != nil {
		t.status.ShowError(fmt.Errorf("changes to %s will not be noticed: %w", path, err))
	}
	if watcher != nil {
		ctx, cancel := context.WithCancel(t.loop.ctx)
		t.stopWatching = cancel
		t.loop.Go(func() { t.forwardChanges(ctx, watcher, target) })
	}
}

// forwardChanges reads the file after each burst of events, until ctx ends.
func (t *Terms) forwardChanges(ctx context.Context, watcher *fsnotify.Watcher, path string) {
	const debounce = 60 * time.Millisecond
	defer func() { _ = watcher.Close() }() // nothing was written
	var timer <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case err := <-watcher.Errors:
			if errors.Is(err, fsnotify.ErrEventOverflow) {
				timer = time.After(debounce)
			}
		case event := <-watcher.Events:
			if filepath.Clean(event.Name) == path {
				timer = time.After(debounce)
			}
		case <-timer:
			if text, err := format.ReadText(path); err == nil { // a removed file leaves the terms as they are
				t.loop.Post(func() {
					if ctx.Err() == nil {
						t.handleFileChange(text)
					}
				})
			}
		}
	}
}

func (t *Terms) handleFileChange(text string) {
	switch isNew := text != t.fileText; {
	case isNew && t.IsModified():
		t.fileText = text
		t.status.ShowMessage(filepath.Base(t.Path) + " has changed, and so has the editor's text. Revert loads the file; Save replaces it.")
	case isNew:
		t.fileText = text
		t.load(text)
	}
}
