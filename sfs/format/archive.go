package format

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// MaxMemberBytes is the largest uncompressed size of an archive member or of an LZFSE stream.
const MaxMemberBytes = 256 << 20

var archiveExtension = lazy.Regexp(`(?i)\.(?:zip|r3d)(?:$|[/\\])`)

// IsArchive reports whether path is a ZIP file, which is listed like a directory.
func IsArchive(path string) bool {
	_, member, ok := splitArchivePath(path)
	return ok && member == ""
}

// splitArchivePath splits a path at the first element that is an archive file.
func splitArchivePath(text string) (archivePath, member string, ok bool) {
	for _, match := range archiveExtension().FindAllStringIndex(text, -1) {
		archivePath = strings.TrimRight(text[:match[1]], `/\`)
		if stat, err := os.Stat(archivePath); err == nil && stat.Mode().IsRegular() {
			return archivePath, strings.Trim(filepath.ToSlash(text[match[1]:]), "/"), true
		}
	}
	return "", "", false
}

// archiveIndex is the central directory of a ZIP file, read on first use.
type archiveIndex struct {
	once     sync.Once
	err      error
	members  map[string]*zip.File
	children map[string]map[string]bool // by directory and name: whether the child is a directory
}

// pathReaderAt opens the file for each read, so that an index needs no Close.
type pathReaderAt string

func (p pathReaderAt) ReadAt(buffer []byte, offset int64) (int, error) {
	file, err := os.Open(string(p))
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }() // read-only
	return file.ReadAt(buffer, offset)
}

func (r *Reader) openArchive(archivePath string) (*archiveIndex, error) {
	cached, _ := r.archives.LoadOrStore(archivePath, new(archiveIndex))
	index := cached.(*archiveIndex)
	index.once.Do(func() { index.err = index.read(archivePath) })
	return index, index.err
}

func (a *archiveIndex) read(archivePath string) error {
	stat, err := os.Stat(archivePath)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(pathReaderAt(archivePath), stat.Size())
	if err != nil {
		return fmt.Errorf("the ZIP archive is truncated or corrupt (%s)", err.Error())
	}
	a.members, a.children = map[string]*zip.File{}, map[string]map[string]bool{"": {}}
	const maxNameLength = 1024
	for _, file := range archive.File {
		name := path.Clean("/" + strings.ReplaceAll(file.Name, `\`, "/"))[1:]
		if name == "" || len(name) > maxNameLength || file.FileInfo().IsDir() {
			continue
		}
		a.members[name] = file
		for isDirectory := false; name != ""; isDirectory = true {
			parent, base := path.Split(name)
			if name = strings.TrimSuffix(parent, "/"); a.children[name] == nil {
				a.children[name] = map[string]bool{}
			}
			a.children[name][base] = isDirectory
		}
	}
	return nil
}

func (r *Reader) listArchive(archivePath, directory string) (entries []Entry, err error) {
	index, err := r.openArchive(archivePath)
	if err != nil {
		return nil, err
	}
	children, ok := index.children[directory]
	if !ok {
		return nil, fs.ErrNotExist
	}
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if !isHidden(name) {
			entries = append(entries, Entry{filepath.Join(archivePath, directory, name), children[name]})
		}
	}
	return entries, nil
}

func (r *Reader) readMember(archivePath, member string, maxBytes int64) (*io.SectionReader, error) {
	index, err := r.openArchive(archivePath)
	if err != nil {
		return nil, err
	}
	file := index.members[member]
	switch maxBytes = min(maxBytes, MaxMemberBytes); {
	case file == nil:
		return nil, fs.ErrNotExist
	case file.UncompressedSize64 == 0:
		return nil, errEmpty
	case file.UncompressedSize64 > uint64(maxBytes):
		return nil, fmt.Errorf("it unpacks to %d MB, which exceeds the limit of %d MB", file.UncompressedSize64>>20, maxBytes>>20)
	}
	stream, err := file.Open()
	if err != nil {
		return nil, corruptionError("ZIP", err)
	}
	defer func() { _ = stream.Close() }() // read-only
	content, err := io.ReadAll(stream)    // fails beyond the declared size
	if err != nil {
		return nil, corruptionError("ZIP", err)
	}
	return newSection(content), nil
}

func newSection(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}
