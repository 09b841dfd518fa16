package format

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

var (
	errTruncated = errors.New("the file is truncated; copy or save it again")
	errEmpty     = errors.New("the file is empty")
)

// Reader reads files, archive members and video frames. It caches archive and video indices, so that
// reading all frames of a recording takes linear time. The zero value is ready for concurrent use,
// and holds no file open.
type Reader struct {
	// Memory holds files that are read from memory instead of the disk, by path.
	Memory map[string]*io.SectionReader

	archives, videos sync.Map // by path: *archiveIndex, *video
}

// Entry is a file or a subdirectory.
type Entry struct {
	Path        string
	IsDirectory bool
}

// ListDirectory returns the entries of a directory, of a ZIP archive or of a directory inside one,
// sorted by name. Hidden entries are omitted.
func (r *Reader) ListDirectory(path string) ([]Entry, error) {
	if archivePath, member, ok := splitArchivePath(path); ok {
		entries, err := r.listArchive(archivePath, member)
		return entries, annotateError(path, err)
	}
	children, err := os.ReadDir(path)
	var entries []Entry
	for _, child := range children {
		entry := Entry{filepath.Join(path, child.Name()), child.IsDir()}
		if child.Type()&fs.ModeSymlink != 0 {
			target, err := os.Stat(entry.Path)
			entry.IsDirectory = err == nil && target.IsDir()
		}
		if !isHidden(child.Name()) {
			entries = append(entries, entry)
		}
	}
	return entries, annotateError(path, err)
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || name == "__MACOSX" }

// SplitFragment splits FILE#NAME, unless a file with the whole name exists.
func SplitFragment(text string) (path, name string) {
	i := strings.LastIndexByte(text, '#')
	if i < 0 || strings.ContainsAny(text[i:], `/\`) {
		return text, ""
	}
	if _, err := os.Stat(text); err == nil {
		return text, ""
	}
	return text[:i], text[i+1:]
}

// DiskPath returns the file on disk that holds path: the archive of a member, or FILE of FILE#NAME.
func DiskPath(path string) string {
	path, _ = SplitFragment(path)
	if archivePath, _, ok := splitArchivePath(path); ok {
		return archivePath
	}
	return path
}

// readFile calls decode on a file of at most maxBytes, and prefixes errors with the path.
func readFile[T any](r *Reader, path string, maxBytes int64, decode func(*io.SectionReader) (T, error)) (value T, err error) {
	defer func() { err = annotateError(path, err) }()
	if content := r.Memory[path]; content != nil {
		return decode(io.NewSectionReader(content, 0, content.Size()))
	}
	if archivePath, member, ok := splitArchivePath(path); ok && member != "" {
		content, err := r.readMember(archivePath, member, maxBytes)
		if err != nil {
			return value, err
		}
		return decode(content)
	}
	stat, err := os.Stat(path)
	switch {
	case err != nil:
		return value, err
	case stat.IsDir():
		return value, errors.New("it is a directory, not a file")
	case !stat.Mode().IsRegular():
		return value, errors.New("it is a pipe or a device, not a file")
	case stat.Size() == 0:
		return value, errEmpty
	case stat.Size() > maxBytes:
		return value, fmt.Errorf("its size exceeds the limit of %d MB for this kind of file", maxBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer func() { _ = file.Close() }() // read-only
	return decode(io.NewSectionReader(file, 0, stat.Size()))
}

// annotateError prefixes err, which may be nil, with the path.
func annotateError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && err == error(pathErr) {
		err = pathErr.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errTruncated
	}
	return fmt.Errorf("%s: %w", path, err)
}

// readAt returns length bytes at offset. It allocates only if the range is inside the file.
func readAt(r *io.SectionReader, offset, length int64) ([]byte, error) {
	if !inBounds(r, offset, length) {
		return nil, errTruncated
	}
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(r, offset, length), data)
	return data, err
}

func inBounds(r *io.SectionReader, offset, length int64) bool {
	return offset >= 0 && length >= 0 && offset <= r.Size() && length <= r.Size()-offset
}

// corruptionError describes an error from a decompressor or a decoding library. It does not wrap
// cause, so that an io.EOF inside a stream is not reported as a truncated file.
func corruptionError(formatName string, cause error) error {
	return fmt.Errorf("the %s data is corrupt or inconsistent with its header (%s)", formatName, cause.Error())
}
