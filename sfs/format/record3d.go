package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/go-compressions/lzfse"

	"github.com/chiaro/chiaro/sfs"
)

// Record3DMetadata is Record3D's "metadata" or "metadata.json". Its lists are indexed by frame number.
type Record3DMetadata struct {
	Width      float64     `json:"w"`
	Height     float64     `json:"h"`
	Matrix     []float64   `json:"K"`
	Intrinsics [][]float64 `json:"perFrameIntrinsicCoeffs"` // fx, fy, cx, cy for the image
	Poses      [][]float64 `json:"poses"`                   // qx, qy, qz, qw, tx, ty, tz in OpenGL camera axes
}

// Calibration returns the camera of a frame, at the image's size.
func (m *Record3DMetadata) Calibration(frameNumber int) (c Calibration, err error) {
	matrix := m.Matrix
	if frameNumber < len(m.Intrinsics) {
		matrix = m.Intrinsics[frameNumber]
	}
	return newCalibration(matrix, m.Width, m.Height)
}

// Trajectory returns the poses by frame number.
func (m *Record3DMetadata) Trajectory() (Trajectory, error) {
	trajectory := Trajectory{Key: ByTime, ConventionDeclared: true}
	for i, v := range m.Poses {
		if len(v) != 7 {
			return trajectory, fmt.Errorf("pose %d has %d numbers, expected 7", i, len(v))
		}
		cameraToWorld, err := poseFromQuaternion([4]float64(v), [3]float64(v[4:]))
		if err != nil {
			return trajectory, fmt.Errorf("pose %d: %w", i, err)
		}
		trajectory.Poses = append(trajectory.Poses, KeyedPose{Pose: fromOpenGLAxes(cameraToWorld), Time: float64(i)})
	}
	return trajectory, nil
}

// openRecord3D opens N.depth (float32 metres) or N.conf (bytes): an LZFSE stream without a size. The
// aspect ratio is that of N.jpg, or 3:4 if that is missing.
func openRecord3D(source rasterSource) (rasterDecoder, error) {
	byteCount, err := measureLZFSE(source.SectionReader)
	if err != nil {
		return rasterDecoder{}, err
	}
	extension, sample := filepath.Ext(source.path), float32Sample
	if strings.EqualFold(extension, ".conf") {
		sample = uint8Sample
	}
	pixelCount, aspect := byteCount/int64(sample.size), 0.75
	image, err := readFile(source.reader, strings.TrimSuffix(source.path, extension)+".jpg", unlimitedBytes,
		func(file *io.SectionReader) (rasterDecoder, error) {
			return openJPEG(rasterSource{SectionReader: file})
		})
	if err == nil {
		aspect = float64(image.Width) / float64(image.Height)
	}
	width := max(int64(math.Round(math.Sqrt(float64(pixelCount)*aspect))), 1)
	if byteCount%(width*int64(sample.size)) != 0 {
		return rasterDecoder{}, fmt.Errorf("its %d bytes are not a raster with the image's aspect ratio of %.3g", byteCount, aspect)
	}
	info := sample.info("Record3D", int(width), int(pixelCount/width), 1)
	return rasterDecoder{info, func() (*sfs.Map, error) {
		compressed, err := readAt(source.SectionReader, 0, source.Size())
		if err != nil {
			return nil, err
		}
		data, err := lzfse.Decompress(compressed)
		if err != nil {
			return nil, corruptionError("LZFSE", err)
		}
		return readRows(bytes.NewReader(data), info, sample)
	}}, info.validateSize()
}

// measureLZFSE sums the uncompressed sizes in the block headers, so that a truncated or oversized
// stream is rejected without decompressing it.
func measureLZFSE(file *io.SectionReader) (byteCount int64, err error) {
	order := binary.LittleEndian
	for offset := int64(0); ; {
		var header [32]byte
		if length, _ := file.ReadAt(header[:], offset); length < 4 { // the last blocks are shorter than header
			return 0, errTruncated
		}
		blockSize := int64(order.Uint32(header[4:]))
		switch magic := string(header[:4]); magic {
		case "bvx$":
			return byteCount, nil
		case "bvx-":
			offset += 8 + blockSize
		case "bvxn":
			offset += 12 + int64(order.Uint32(header[8:]))
		case "bvx2":
			const mask = 1<<20 - 1
			literalBytes, matchBytes := order.Uint64(header[8:])>>20&mask, order.Uint64(header[16:])>>40&mask
			offset += max(int64(order.Uint32(header[24:])), int64(len(header))) + int64(literalBytes+matchBytes)
		default:
			return 0, corruptionError("LZFSE", fmt.Errorf("block type %q", magic))
		}
		if byteCount += blockSize; byteCount > MaxMemberBytes {
			return 0, fmt.Errorf("it unpacks to more than the limit of %d MB", MaxMemberBytes>>20)
		}
	}
}
