package export

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/manifest"
)

// File is a file to be written. Its Write function receives a buffered writer.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// BytesFile returns a file with the given content.
func BytesFile(path string, content []byte) File {
	return File{path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
}

// JSONFile returns a file that holds value as JSON.
func JSONFile[T any](path string, value T) File {
	return File{path, func(w io.Writer) error { return format.WriteJSON(w, value) }}
}

// Write writes files that are not results, such as preferences: it replaces any file but the inputs,
// and records nothing in the manifest. Results go through a [Writer]. Either all files are renamed
// into place or none is.
func Write(ctx context.Context, inputs []string, files ...File) error {
	if err := checkTargets(inputs, files); err != nil {
		return err
	}
	return writeAtomically(ctx, files, func([]stagedFile) error { return nil })
}

// stagedFile is a complete file under its temporary name.
type stagedFile struct {
	temporaryPath, targetPath string
	entry                     manifest.Entry
}

// writeAtomically writes the files concurrently under temporary names, calls beforeRename, and
// renames them in order. It creates their directories.
func writeAtomically(ctx context.Context, files []File, beforeRename func([]stagedFile) error) error {
	staged := make([]stagedFile, len(files))
	err := parallel.Try(len(files), func(i int) error {
		return wrapWriteError(files[i].Path, staged[i].write(ctx, files[i]))
	})
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err == nil {
		err = beforeRename(staged)
	}
	for i, file := range staged {
		if err == nil {
			err = wrapWriteError(files[i].Path, os.Rename(file.temporaryPath, file.targetPath))
		}
		if err != nil && file.temporaryPath != "" {
			_ = os.Remove(file.temporaryPath) // the first error is the one to report
		}
	}
	return err
}

// write sets temporaryPath as soon as that file exists.
func (s *stagedFile) write(ctx context.Context, f File) (err error) {
	s.targetPath = resolveSymlinks(f.Path)
	if err := os.MkdirAll(filepath.Dir(s.targetPath), 0o777); err != nil {
		return err
	}
	file, err := createTemporaryFile(s.targetPath)
	if err != nil {
		return err
	}
	s.temporaryPath = file.Name()
	defer func() { err = errors.Join(err, file.Close()) }()
	checksum := manifest.NewChecksum()
	buffer := bufio.NewWriterSize(contextWriter{ctx, io.MultiWriter(file, checksum)}, 1<<18)
	if err := f.Write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	s.entry = manifest.Entry{Name: filepath.Base(s.targetPath), Size: size, Checksum: checksum.Sum32()}
	// A replacement inherits the permissions, and must be durable before the old file goes.
	if existing, err := os.Stat(s.targetPath); err == nil {
		_ = file.Chmod(existing.Mode().Perm()) // not every file system has permissions
		return file.Sync()
	}
	return nil
}

// checkTargets rejects a path that is an input or not a regular file.
func checkTargets(inputs []string, files []File) error {
	for _, f := range files {
		existing, err := os.Stat(f.Path)
		switch {
		case err != nil:
		case !existing.Mode().IsRegular():
			return wrapWriteError(f.Path, errors.New("it is a directory or a device"))
		case isInput(inputs, f.Path):
			return wrapWriteError(f.Path, errors.New("it is an input; choose another name or directory"))
		}
	}
	return nil
}

func isInput(inputs []string, path string) bool {
	existing, err := os.Stat(path)
	if err != nil {
		return false
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
			return true
		}
	}
	return false
}

// checkWritable creates and removes a file in each target's nearest existing directory.
func checkWritable(files []File) error {
	checked := map[string]bool{}
	for _, f := range files {
		directory := filepath.Dir(resolveSymlinks(f.Path))
		for _, err := os.Stat(directory); errors.Is(err, fs.ErrNotExist) && directory != filepath.Dir(directory); _, err = os.Stat(directory) {
			directory = filepath.Dir(directory)
		}
		if checked[directory] {
			continue
		}
		checked[directory] = true
		probe, err := createTemporaryFile(filepath.Join(directory, filepath.Base(f.Path)))
		if err != nil {
			return wrapWriteError(f.Path, err)
		}
		_, _ = probe.Close(), os.Remove(probe.Name()) // another shard may have removed it
	}
	return nil
}

// resolveSymlinks returns the target of a symbolic link, since a rename would replace the link itself.
func resolveSymlinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// wrapWriteError names the final path in place of the temporary one. It returns nil for nil.
func wrapWriteError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s cannot be written: %w", path, err)
}

// temporaryFileTimeout is the age at which a temporary file is attributed to a killed process.
const temporaryFileTimeout = time.Hour

// createTemporaryFile creates a hidden file beside path. The names are numbered, so that a later
// export finds and removes an expired one without listing the directory.
func createTemporaryFile(path string) (*os.File, error) {
	for n := 0; ; n++ {
		name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%.60s.partial%d", filepath.Base(path), n))
		if existing, err := os.Lstat(name); err == nil && time.Since(existing.ModTime()) > temporaryFileTimeout {
			_ = os.Remove(name) // if it stays, the next number is used
		}
		if file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// RemoveTemporaryFiles removes what killed exports have left in a directory. No export into it may
// be in progress.
func RemoveTemporaryFiles(directory string) {
	names, _ := fs.Glob(os.DirFS(directory), ".*.partial[0-9]*") // the pattern is valid
	for _, name := range names {
		_ = os.Remove(filepath.Join(directory, name)) // one that stays is harmless
	}
}

// contextWriter fails once its context is cancelled.
type contextWriter struct {
	ctx context.Context
	w   io.Writer
}

func (c contextWriter) Write(data []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(data)
}
