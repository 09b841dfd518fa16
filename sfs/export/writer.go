package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/chiaro/chiaro/sfs/manifest"
)

// Writer writes results and records them in their directory's [manifest]. By default it replaces
// only files that Chiaro wrote.
type Writer struct {
	// Inputs are never replaced or removed, even with Overwrite.
	Inputs []string
	// Overwrite permits replacing files that Chiaro did not write.
	Overwrite bool
	// RunID, if set, marks the files as one result, which supersedes any other result in their
	// directory: the unmodified files of that result are removed. See [ComputeDigest].
	RunID string
}

// ExistingFilesError lists the files that a [Writer] would replace although Chiaro did not write them.
type ExistingFilesError struct{ Paths []string }

func (e *ExistingFilesError) Error() string {
	if len(e.Paths) == 1 {
		return fmt.Sprintf("%s exists and was not written by Chiaro, or was modified since; choose another --out, or pass --overwrite to replace it", e.Paths[0])
	}
	return fmt.Sprintf("%s exist and were not written by Chiaro, or were modified since; choose another --out, or pass --overwrite to replace them", JoinNames(e.Paths))
}

// JoinNames joins up to ten names with commas, and counts the rest.
func JoinNames(names []string) string {
	const maxCount = 10
	if len(names) > maxCount {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxCount], ", "), len(names)-maxCount)
	}
	return strings.Join(names, ", ")
}

// Check returns the error with which [Writer.Write] would refuse the files, and tests that their
// directories are writable. It uses only their paths and leaves nothing behind, so call it before a
// long computation.
func (w Writer) Check(files ...File) error {
	if err := w.checkOwnership(files); err != nil {
		return err
	}
	return checkWritable(files)
}

func (w Writer) checkOwnership(files []File) error {
	if err := checkTargets(w.Inputs, files); err != nil || w.Overwrite {
		return err
	}
	var foreign []string
	for _, f := range files {
		if _, err := os.Stat(f.Path); err != nil {
			continue
		}
		target := resolveSymlinks(f.Path)
		if manifest.IsOutput(target) || f.isRendering() && manifest.IsLegacyRendering(target) {
			continue
		}
		// Another process may have replaced the file between the reads of the manifest and of the file.
		if !manifest.IsOutput(target) {
			foreign = append(foreign, f.Path)
		}
	}
	if foreign != nil {
		return &ExistingFilesError{foreign}
	}
	return nil
}

// isRendering reports whether the file's name is free, as that of chiaro render's output is.
func (f File) isRendering() bool {
	_, isOutputName := FindOutput(filepath.Base(f.Path))
	return !isOutputName
}

// Write writes the files concurrently and creates their directories. Either all are renamed into
// place, in order, or the directory stays as it was.
func (w Writer) Write(ctx context.Context, files ...File) error {
	if err := w.checkOwnership(files); err != nil {
		return err
	}
	var superseded []string
	entries := map[string][]manifest.Entry{} // by directory
	err := writeAtomically(ctx, files, func(staged []stagedFile) error {
		for _, file := range staged {
			directory := filepath.Dir(file.targetPath)
			file.entry.RunID = w.RunID
			entries[directory] = append(entries[directory], file.entry)
		}
		for directory, added := range entries {
			if w.RunID != "" {
				superseded = append(superseded, w.listSuperseded(directory, added)...)
			}
			if err := manifest.Append(directory, added); err != nil {
				return wrapWriteError(filepath.Join(directory, manifest.FileName), err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = removeFiles(superseded)
	for directory := range entries {
		if content := manifest.Read(directory).Compact(); content != nil {
			_ = Write(ctx, nil, BytesFile(filepath.Join(directory, manifest.FileName), content)) // the longer manifest stays valid
		}
	}
	return err
}

// RemoveResults removes the unmodified files of the result in directory, apart from the inputs.
func (w Writer) RemoveResults(directory string) error {
	w.RunID = ""
	return removeFiles(w.listSuperseded(directory, nil))
}

// listSuperseded returns the paths of other results in directory that the added files do not replace.
func (w Writer) listSuperseded(directory string, added []manifest.Entry) (paths []string) {
	var replaced []string
	for _, entry := range added {
		replaced = append(replaced, entry.Name)
	}
	for _, name := range manifest.Read(directory).ListOtherResults(w.RunID, replaced) {
		if path := filepath.Join(directory, name); !isInput(w.Inputs, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func removeFiles(paths []string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("a file of the previous result cannot be removed: %w", err)
		}
	}
	return nil
}
