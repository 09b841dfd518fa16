package model

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/sfs/simplify"
)

// Values of [Exporter.OutputName] besides the names of [export.Outputs].
const (
	// AllOutputs selects a directory of results, as chiaro refine writes it.
	AllOutputs = ""
	// NPYArray and EXRArray select [Exporter.ArrayLayer] as float32.
	NPYArray = ".npy"
	EXRArray = ".exr"
)

// Exporter writes the window's files in the background. A file is written completely or not at all.
// It never replaces an input, and replaces a file that Chiaro did not write only after the user agrees.
type Exporter struct {
	// Directory is the one last written to, or empty.
	Directory string
	// OutputName, ArrayLayer and Options are the export dialog's selection.
	OutputName, ArrayLayer string
	Options                export.Options
	// OnExistingFiles asks whether to replace the user's files, and calls overwrite if so.
	OnExistingFiles func(paths []string, overwrite func())

	services
	results *Results
	store   *Store
}

func newExporter(s services, results *Results, store *Store) *Exporter {
	return &Exporter{
		OutputName: export.Outputs[0].Name, ArrayLayer: sfs.NormalsLayer.Name, Options: export.DefaultOptions(),
		OnExistingFiles: func(paths []string, _ func()) { s.status.ShowError(&export.ExistingFilesError{Paths: paths}) },
		services:        s, results: results, store: store,
	}
}

// StartDirectory returns the directory that a save dialog shows first.
func (e *Exporter) StartDirectory() string { return cmp.Or(e.Directory, e.editor.InputDirectory()) }

// FileStem returns the prefix of the file names that are suggested for the open input.
func (e *Exporter) FileStem() string { return strings.ToLower(e.editor.document.Name()) }

// SelectedOutput returns the selected output. ok is false for [AllOutputs].
func (e *Exporter) SelectedOutput() (output export.Output, ok bool) {
	if e.OutputName == NPYArray || e.OutputName == EXRArray {
		return export.FindOutput(e.ArrayLayer + e.OutputName)
	}
	return export.FindOutput(e.OutputName)
}

// SuggestOutputName returns the default file name for the selected output.
func (e *Exporter) SuggestOutputName() string {
	stem := e.FileStem() + "-refined"
	switch output, ok := e.SelectedOutput(); {
	case !ok:
		return stem
	case strings.HasPrefix(output.Name, "mesh."):
		return stem + filepath.Ext(output.Name)
	default:
		return stem + "-" + output.Name
	}
}

// PrepareSave pauses playback, so that the result does not change while the user chooses a path.
func (e *Exporter) PrepareSave() { e.solver.PausePlayback() }

// SaveTarget is a path that the user has chosen, and has agreed to replace if it exists.
type SaveTarget struct {
	Path string

	overwrite bool   // the user has also agreed to replace the other files of the same output
	retry     func() // repeats the save with overwrite
}

// SaveWhenSolved calls save once the solver is idle, unless it has failed. It may call save a second
// time, after [Exporter.OnExistingFiles].
func (e *Exporter) SaveWhenSolved(path string, save func(SaveTarget)) {
	e.Directory = filepath.Dir(path)
	var attempt func(overwrite bool)
	attempt = func(overwrite bool) {
		e.solver.WhenIdle(func() {
			if err := e.solver.State.Err; err != nil {
				e.status.OnAlert("There is no result to save", err)
			} else if e.solver.HasSnapshot() {
				save(SaveTarget{Path: path, overwrite: overwrite, retry: func() { attempt(true) }})
			}
		})
	}
	attempt(false)
}

// start runs write as a task with the given label, and reports success with doneLabel.
func (e *Exporter) start(label, doneLabel string, target SaveTarget, refs SnapshotRefs, write func(context.Context, export.Writer, func(float64)) error) {
	writer := export.Writer{Inputs: append(e.results.listInputFiles(), e.editor.document.listFiles()...), Overwrite: target.overwrite}
	e.tasks.Start(ConcurrentTask, label, refs, func(ctx context.Context, setProgress func(float64)) (func(), error) {
		err := write(ctx, writer, setProgress)
		if existing, ok := errors.AsType[*export.ExistingFilesError](err); ok {
			if !slices.Equal(existing.Paths, []string{target.Path}) {
				return func() { e.OnExistingFiles(existing.Paths, target.retry) }, nil
			}
			writer.Overwrite = true
			err = write(ctx, writer, setProgress)
		}
		return func() { e.status.ShowMessage(doneLabel + " " + target.Path) }, err
	})
}

// ContentFunc writes a file's content. It runs in the background.
type ContentFunc func(ctx context.Context, w io.Writer, setProgress func(fraction float64)) error

// WriteFile writes one file, and releases the references afterwards.
func (e *Exporter) WriteFile(target SaveTarget, refs SnapshotRefs, content ContentFunc) {
	e.start("Saving", "Saved", target, refs, func(ctx context.Context, writer export.Writer, setProgress func(float64)) error {
		return writer.Write(ctx, export.File{Path: target.Path, Write: func(w io.Writer) error { return content(ctx, w, setProgress) }})
	})
}

// WriteState saves the window's state.
func (e *Exporter) WriteState(target SaveTarget) {
	file := e.store.captureState().toFile(target.Path)
	e.WriteFile(target, nil, func(_ context.Context, w io.Writer, _ func(float64)) error { return file.Write(w) })
}

// WriteOutput exports the selected output of the current snapshot.
func (e *Exporter) WriteOutput(target SaveTarget) {
	document, snapshot, options := e.editor.document, e.solver.Snapshot(), e.Options
	output, isSingleOutput := e.SelectedOutput()
	if output.Name == "points.ply" {
		options.Simplify = simplify.Target{}
	} else {
		options.Voxel = 0 // a positive value would turn a mesh into points
	}
	e.start("Exporting", "Exported", target, Retain(snapshot), func(ctx context.Context, writer export.Writer, _ func(float64)) (err error) {
		result := export.Result{Snapshot: snapshot, Input: document.maskedInput(), Options: options, Overwrite: writer.Overwrite}
		if result.Input.Spec, err = e.materialiseSpec(ctx, document); err != nil {
			return err
		}
		// A Result protects only its own inputs, so the other results' files are checked here.
		files := []export.File{{Path: target.Path}}
		if !isSingleOutput {
			files = options.ListFiles(target.Path)
		}
		if err := (export.Writer{Inputs: writer.Inputs, Overwrite: true}).Check(files...); err != nil {
			return err
		}
		if !isSingleOutput {
			return result.WriteDirectory(ctx, target.Path)
		}
		return result.WriteOutput(ctx, matchExtension(output, target.Path), target.Path)
	})
}

// matchExtension returns the output with the same stem and the extension of path, or else output itself.
func matchExtension(output export.Output, path string) export.Output {
	stem := strings.TrimSuffix(output.Name, filepath.Ext(output.Name))
	if sibling, ok := export.FindOutput(stem + strings.ToLower(filepath.Ext(path))); ok {
		return sibling
	}
	return output
}

// materialiseSpec returns the spec that loads the document's frame. It writes the selection, if any, to
// the store's directory under a content hash, so that the file is never replaced by another mask.
func (e *Exporter) materialiseSpec(ctx context.Context, document Document) (input.Spec, error) {
	spec := document.Input.Spec
	encoded, err := encodeMask(document.Selection)
	if encoded == nil || err != nil {
		return spec, err
	}
	spec.Selection = filepath.Join(e.store.directory, "masks", fmt.Sprintf("%.8x.png", sha256.Sum256(encoded)))
	return spec, export.Writer{Overwrite: true}.Write(ctx, export.BytesFile(spec.Selection, encoded))
}

// materialiseTerms writes the user's terms, if any, to a file that never changes, and returns the flag that names it.
func (e *Exporter) materialiseTerms(ctx context.Context, options sfs.Options) ([]string, error) {
	text := []byte(options.TermsText())
	if len(text) == 0 {
		return nil, nil
	}
	path := filepath.Join(e.store.directory, "terms", fmt.Sprintf("%.8x%s", sha256.Sum256(text), TermsExtension))
	return []string{"--terms", path}, export.Writer{Overwrite: true}.Write(ctx, export.BytesFile(path, text))
}

// CopyCommand passes setClipboard the shell command that reproduces the current snapshot.
func (e *Exporter) CopyCommand(setClipboard func(string)) {
	e.solver.PausePlayback()
	e.solver.WhenIdle(func() {
		document, snapshot := e.editor.document, e.solver.Snapshot()
		if snapshot == nil {
			return
		}
		if snapshot.Stop == sfs.Running && e.solver.State.Err == nil {
			document.Options = snapshot.GetReproducingOptions()
		}
		backend := gpu.NameOf(e.solver.State.Backend) // back ends differ in rounding
		e.tasks.Start(ConcurrentTask, "Copying the command", nil, func(ctx context.Context, _ func(float64)) (func(), error) {
			spec, err := e.materialiseSpec(ctx, document)
			if err != nil {
				return nil, err
			}
			termsFlags, err := e.materialiseTerms(ctx, document.Options)
			if err != nil {
				return nil, err
			}
			command, err := quoteCommand(slices.Concat([]string{"chiaro", "refine"}, spec.Args(), termsFlags, session.FormatFlags(document.Options),
				[]string{"--backend", backend, "--out", "refined"}))
			return func() {
				setClipboard(command)
				if e.status.ShowMessage("Copied: " + command); document.Frame.Previous != nil {
					e.status.ShowMessage("Copied. The command refines this frame alone, without the previous frame's surface and light.")
				}
			}, err
		})
	})
}

// quoteCommand joins arguments into a Bash command line. It overwrites arguments.
func quoteCommand(arguments []string) (command string, err error) {
	for i, argument := range arguments {
		if arguments[i], err = syntax.Quote(argument, syntax.LangBash); err != nil {
			return "", err
		}
	}
	return strings.Join(arguments, " "), nil
}
