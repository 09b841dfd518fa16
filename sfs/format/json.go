package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// ReadJSON decodes a JSON file into target, keeping the fields that the file does not set. Errors give
// the line number.
func ReadJSON[T any](path string, target *T) error { return new(Reader).ReadJSON(path, target) }

// ReadJSON is like the function [ReadJSON].
func (r *Reader) ReadJSON[T any](path string, target *T) error {
	_, err := parseFile(r, path, MaxTextBytes, func(text string) (*T, error) { return target, parseJSON(text, target) })
	return err
}

func parseJSON[T any](text string, target *T) error {
	err := json.Unmarshal([]byte(text), target)
	lineNumber := func(offset int64) int { return 1 + strings.Count(text[:min(offset, int64(len(text)))], "\n") }
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON: %w", lineNumber(syntaxErr.Offset), err)
	}
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %q cannot be a JSON %s", lineNumber(typeErr.Offset), typeErr.Field, typeErr.Value)
	}
	return err
}

// WriteJSON writes a value as indented JSON.
func WriteJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// CheckVersion rejects one of Chiaro's own files whose format version exceeds maxVersion.
func CheckVersion(path string, version, maxVersion int) error {
	if version > maxVersion {
		return fmt.Errorf("%s has format version %d, and this Chiaro reads up to %d; update it", path, version, maxVersion)
	}
	return nil
}
