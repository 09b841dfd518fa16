package format

import (
	"fmt"
	"io"
	"iter"
	"strings"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextBytes is the size of the largest text file that is read.
const MaxTextBytes = 64 << 20

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText reads a text file as UTF-8, or as its byte-order mark declares. Line endings become "\n".
func ReadText(path string) (string, error) {
	return parseFile(new(Reader), path, MaxTextBytes, func(text string) (string, error) { return text, nil })
}

// parseFile calls parse on the text of a file of at most maxBytes.
func parseFile[T any](r *Reader, path string, maxBytes int64, parse func(string) (T, error)) (T, error) {
	return readFile(r, path, maxBytes, func(file *io.SectionReader) (value T, err error) {
		text, err := decodeText(file)
		if err != nil {
			return value, err
		}
		return parse(text)
	})
}

func newTextDecoder(file io.Reader) io.Reader {
	return transform.NewReader(file, encoding.BOMOverride(encoding.UTF8.NewDecoder()))
}

func decodeText(file io.Reader) (string, error) {
	text, err := io.ReadAll(newTextDecoder(file))
	return lineEndings.Replace(string(text)), err
}

// contentLines yields the trimmed lines that are neither blank nor comments, with their line numbers.
func contentLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		lineNumber := 0
		for line := range strings.Lines(text) {
			if lineNumber, line = lineNumber+1, strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(lineNumber, line) {
				return
			}
		}
	}
}

// ScanLines calls visit for each line of a text file that is neither blank nor a comment. Errors are
// prefixed with the path and the line number.
func ScanLines(path string, visit func(line string) error) error {
	return new(Reader).ScanLines(path, visit)
}

// ScanLines is like the function [ScanLines].
func (r *Reader) ScanLines(path string, visit func(line string) error) error {
	text, err := parseFile(r, path, MaxTextBytes, func(text string) (string, error) { return text, nil })
	if err != nil {
		return err
	}
	for lineNumber, line := range contentLines(text) {
		if err := visit(line); err != nil {
			return fmt.Errorf("%s, line %d: %w", path, lineNumber, err)
		}
	}
	return nil
}
