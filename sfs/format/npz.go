package format

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

const maxNPZArrays = 1000

// listNPZ returns the archive's members by array name, and the names in order.
func listNPZ(file *io.SectionReader) (members map[string]*zip.File, names []string, err error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, nil, fmt.Errorf("the NPZ archive is truncated or corrupt (%s)", err.Error())
	}
	if len(archive.File) > maxNPZArrays {
		return nil, nil, fmt.Errorf("it holds %d arrays, and the limit is %d", len(archive.File), maxNPZArrays)
	}
	members = map[string]*zip.File{}
	for _, member := range archive.File {
		if name, isArray := strings.CutSuffix(member.Name, ".npy"); isArray {
			members[name], names = member, append(names, name)
		}
	}
	return members, names, nil
}

func openNPZ(source rasterSource) (rasterDecoder, error) {
	members, arrayNames, err := listNPZ(source.SectionReader)
	if err != nil {
		return rasterDecoder{}, err
	}
	keywords := []string{"image", "img", "rgb", "color", "colour", "intensity"}
	if source.PreferDepth {
		keywords = []string{"depth", "disp"}
	}
	var names []string
	decoders := map[string]rasterDecoder{}
	lastErr := errors.New("it holds no NumPy array that is a raster")
	for _, name := range arrayNames {
		decoder, err := openNPZMember(members[name], source.Size())
		switch {
		case err != nil && (name == source.Channel || source.Channel == "" && strings.EqualFold(name, keywords[0])):
			return rasterDecoder{}, fmt.Errorf("array %q: %w", name, err)
		case err != nil:
			lastErr = fmt.Errorf("array %q: %w", name, err)
		case decoder.Width > 4 || decoder.Height > 4 || name == source.Channel || len(members) == 1: // not a small matrix
			decoder.Format, decoder.Channel = "NPZ", name
			names, decoders[name] = append(names, name), decoder
		}
	}
	if len(names) == 0 {
		return rasterDecoder{}, lastErr
	}
	name, err := selectChannel("array", names, source.DecodeOptions,
		func(name string) bool { return slices.Contains(keywords, name) },
		func(name string) bool { return containsAny(name, keywords...) })
	return decoders[name], err
}

// openNPZMember leaves the member open for decoding; it holds only memory.
func openNPZMember(member *zip.File, archiveSize int64) (rasterDecoder, error) {
	if member.UncompressedSize64/deflateRatio > uint64(archiveSize) {
		return rasterDecoder{}, errTruncated
	}
	stream, err := member.Open()
	if err != nil {
		return rasterDecoder{}, corruptionError("NPZ", err)
	}
	return openArray(stream, int64(member.UncompressedSize64))
}

// decodeNPZCalibration reads the intrinsics that a network saved beside its depth: a matrix or fx, fy,
// cx, cy, in pixels or as fractions of the image size.
func decodeNPZCalibration(file *io.SectionReader) ([]Calibration, error) {
	members, names, err := listNPZ(file)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(names, func(name string) bool { return slices.Contains(matrixKeys, strings.ToLower(name)) })
	if index < 0 {
		return nil, ErrNoCamera
	}
	stream, err := members[names[index]].Open()
	if err != nil {
		return nil, corruptionError("NPZ", err)
	}
	cameras, err := decodeNPYCalibration(stream)
	if err != nil {
		return nil, fmt.Errorf("array %q: %w", names[index], err)
	}
	return cameras, nil
}

func decodeNPYCalibration(stream io.Reader) ([]Calibration, error) {
	header, err := readNPYHeader(stream)
	if err != nil {
		return nil, err
	}
	count := 1
	for _, length := range header.shape {
		count = min(count*length, 17)
	}
	if count == 0 || count > 16 {
		return nil, fmt.Errorf("the shape %v is not that of one camera matrix", header.shape)
	}
	m, err := readRows(stream, Info{Width: count, Height: 1, Channels: 1}, header.sample)
	if err != nil {
		return nil, err
	}
	values := make([]float64, count)
	for i, v := range m.Values {
		values[i] = float64(v)
	}
	if slices.Equal(values, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1}) { // a placeholder
		return nil, ErrNoCamera
	}
	var c Calibration
	if err := c.setMatrix(values); err != nil {
		return nil, err
	}
	c.Normalised = c.Cx > 0 && c.Cx < 1 && c.Cy > 0 && c.Cy < 1
	return []Calibration{c}, nil
}
