// Package graphfile reads and writes bundle adjustment problems: the text format of Bundle Adjustment in
// the Large (BAL), and JSON graphs of poses, landmarks and edges. docs/bundle.md defines both.
package graphfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/chiaro/chiaro/sfs/bundle"
)

// File is a problem with what is needed to write it in the format that it came from. Encode takes only
// the values of the vertices from Problem, so callers may change its observations and flags freely.
type File struct {
	Problem bundle.Problem
	format  format
}

// format is the part of a file that a problem does not hold.
type format interface {
	getExtension() string
	getSupportedIntrinsics() int32
	write(io.Writer, *bundle.Problem) error
}

// Read reads the file at path, which is decompressed if its name ends in .bz2, as BAL's downloads do.
func Read(path string) (*File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // it was only read
	var reader io.Reader = source
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".bz2":
		reader = bzip2.NewReader(source)
	case ".xz", ".7z", ".gz", ".zip", ".zst":
		return nil, fmt.Errorf("%s: %s files cannot be read; decompress it first", path, extension)
	}
	file, err := Decode(reader)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Decode reads a JSON graph if the text starts with "{", and BAL otherwise. The problem is valid.
func Decode(r io.Reader) (*File, error) {
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 1<<16)
	head, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	decode := decodeBAL
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		decode = decodeGraph
	}
	file, err := decode(text)
	if err != nil {
		return nil, err
	}
	if err := file.Problem.Validate(); err != nil {
		return nil, err
	}
	return file, nil
}

// Extension returns ".txt" for BAL and ".json" for a graph.
func (f *File) Extension() string { return f.format.getExtension() }

// SupportedIntrinsics returns the bits of Camera.Free whose adjustment the file's format can store.
func (f *File) SupportedIntrinsics() int32 { return f.format.getSupportedIntrinsics() }

// Encode writes the problem in the file's format. Numbers that are unchanged keep their exact values.
func (f *File) Encode(w io.Writer) error { return f.format.write(w, &f.Problem) }
