package format

import (
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// RealSense Viewer saves a stream's snapshot as NAME.raw without a header, and NAME_metadata.csv with
// its pixel format, size and intrinsics. rs-convert writes the same rows as "key: value" in a .txt.

var (
	realSenseSignature = lazy.Regexp(`(?im)^"?resolution x"? *([,;:\t])`)
	realSenseTimestamp = lazy.Regexp(`_[\d.]+$`)
)

// realSenseMetadata holds the values by lower-case key.
type realSenseMetadata map[string]string

func parseRealSenseMetadata(text string) (realSenseMetadata, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord, reader.LazyQuotes, reader.Comment = -1, true, '#'
	if match := realSenseSignature().FindStringSubmatch(text); match != nil {
		reader.Comma = rune(match[1][0])
	}
	rows, err := reader.ReadAll()
	metadata := realSenseMetadata{}
	for _, row := range rows {
		if len(row) > 1 {
			metadata[strings.ToLower(strings.TrimSpace(row[0]))] = strings.TrimSpace(row[1])
		}
	}
	return metadata, err
}

func (m realSenseMetadata) numbers(keys ...string) (values []float64, err error) {
	for _, key := range keys {
		parsed, err := ParseNumbers(strings.ReplaceAll(m[key], ",", "."))
		if err != nil || len(parsed) != 1 {
			return nil, fmt.Errorf("the RealSense metadata has %.20q for %q, expected one number", m[key], key)
		}
		values = append(values, parsed[0])
	}
	return values, nil
}

func parseRealSense(text string) ([]Calibration, error) {
	metadata, err := parseRealSenseMetadata(text)
	if err != nil {
		return nil, err
	}
	values, err := metadata.numbers("fx", "fy", "ppx", "ppy", "resolution x", "resolution y")
	if err != nil {
		return nil, err
	}
	var c Calibration
	err = errors.Join(c.setMatrix(values[:4]), c.setSize(values[4], values[5]))
	return []Calibration{c}, err
}

// RealSenseMetadataPath returns the path of the metadata that belongs to a .raw file or its preview.
func RealSenseMetadataPath(path string) string {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	if timestamp := realSenseTimestamp().FindString(stem); timestamp != "" {
		return strings.TrimSuffix(stem, timestamp) + "_metadata" + timestamp + ".txt"
	}
	return stem + "_metadata.csv"
}

func openRealSenseRaw(source rasterSource) (rasterDecoder, error) {
	metadata, err := parseFile(source.reader, RealSenseMetadataPath(source.path), maxCalibrationBytes, parseRealSenseMetadata)
	if err != nil {
		return rasterDecoder{}, fmt.Errorf("a .raw file has no header, and needs RealSense's metadata for its size: %w", err)
	}
	size, err := metadata.numbers("resolution x", "resolution y")
	if err != nil {
		return rasterDecoder{}, err
	}
	sample, channelCount := uint8Sample, 1
	switch pixelFormat := strings.ToUpper(metadata["format"]); pixelFormat {
	case "Z16", "Y16":
		sample.size = 2
	case "RGB8":
		channelCount = 3
	case "Y8":
	default:
		return rasterDecoder{}, fmt.Errorf("the RealSense pixel format %.20q is not Z16, Y16, Y8 or RGB8", pixelFormat)
	}
	info := sample.info("RealSense raw", int(size[0]), int(size[1]), channelCount)
	return rasterDecoder{info, func() (*sfs.Map, error) { return readRows(source, info, sample) }}, info.validateExactSize(source.Size())
}
