package format

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// colmapCamera matches a line of cameras.txt: the id, the model, and the numbers.
var colmapCamera = lazy.Regexp(`(?m)^[ \t]*(\d+)[ \t,;]+([A-Z][A-Z_]+|(?i:\w*(?:pinhole|radial|opencv)\w*))([ \t,;]+\d[^#\n]*)`)

type colmapModel struct {
	name                         string
	focalCount, coefficientCount int
}

// colmapModels is indexed by the model id of cameras.bin. A model without a focal length is unsupported.
var colmapModels = []colmapModel{
	{"SIMPLE_PINHOLE", 1, 0}, {"PINHOLE", 2, 0}, {"SIMPLE_RADIAL", 1, 1}, {"RADIAL", 1, 2}, {"OPENCV", 2, 4},
	{"OPENCV_FISHEYE", 2, 4}, {"FULL_OPENCV", 2, 8}, {"FOV", 0, 0}, {"SIMPLE_RADIAL_FISHEYE", 1, 1}, {"RADIAL_FISHEYE", 1, 2},
}

func isCOLMAPBinary(path string) bool { return strings.EqualFold(filepath.Ext(path), ".bin") }

func colmapCameraName(id string) string { return "camera" + id }

func unsupportedCOLMAPModel(name string) error {
	return fmt.Errorf("the camera model %.30s is not supported; run COLMAP's image_undistorter first", name)
}

func parseCOLMAP(text string) (cameras []Calibration, err error) {
	for _, match := range colmapCamera().FindAllStringSubmatch(text, -1) {
		index := slices.IndexFunc(colmapModels, func(m colmapModel) bool { return strings.EqualFold(m.name, match[2]) && m.focalCount > 0 })
		if index < 0 {
			return nil, unsupportedCOLMAPModel(match[2])
		}
		c := Calibration{Name: colmapCameraName(match[1])}
		values, err := ParseNumbers(match[3])
		if err == nil {
			err = c.setCOLMAP(colmapModels[index], values)
		}
		if err != nil {
			return nil, fmt.Errorf("camera %.10s: %w", match[1], err)
		}
		cameras = append(cameras, c)
	}
	return cameras, nil
}

// setCOLMAP takes the width, the height and the model's parameters.
func (c *Calibration) setCOLMAP(model colmapModel, v []float64) error {
	if expected := 4 + model.focalCount + model.coefficientCount; len(v) != expected {
		return fmt.Errorf("it has %d numbers, expected %d for a %s camera", len(v), expected, model.name)
	}
	if model.focalCount == 1 {
		v = slices.Insert(v, 2, v[2])
	}
	// COLMAP puts the centre of the first pixel at (0.5, 0.5).
	c.Camera = sfs.Camera{Fx: v[2], Fy: v[3], Cx: v[4] - 0.5, Cy: v[5] - 0.5}
	if err := c.setSize(v[0], v[1]); err != nil {
		return err
	}
	return c.Distortion.setCoefficients(model.name, v[6:])
}

// decodeCOLMAPCameras reads cameras.bin.
func decodeCOLMAPCameras(file io.Reader) (cameras []Calibration, err error) {
	stream := bufio.NewReader(file)
	var count uint64
	if err := binary.Read(stream, binary.LittleEndian, &count); err != nil {
		return nil, err
	}
	for range count {
		var header struct {
			ID, Model     uint32
			Width, Height uint64
		}
		if err := binary.Read(stream, binary.LittleEndian, &header); err != nil {
			return nil, err
		}
		if header.Model >= uint32(len(colmapModels)) || colmapModels[header.Model].focalCount == 0 {
			return nil, unsupportedCOLMAPModel(fmt.Sprint(header.Model))
		}
		model := colmapModels[header.Model]
		parameters := make([]float64, 2+model.focalCount+model.coefficientCount)
		if err := binary.Read(stream, binary.LittleEndian, parameters); err != nil {
			return nil, err
		}
		c := Calibration{Name: colmapCameraName(fmt.Sprint(header.ID))}
		if err := c.setCOLMAP(model, append([]float64{float64(header.Width), float64(header.Height)}, parameters...)); err != nil {
			return nil, fmt.Errorf("camera %d: %w", header.ID, err)
		}
		cameras = append(cameras, c)
	}
	return cameras, nil
}

// addCOLMAPImage takes a world-to-camera transform as qw, qx, qy, qz, tx, ty, tz.
func (t *Trajectory) addCOLMAPImage(v [7]float64, cameraID, name string) error {
	worldToCamera, err := poseFromQuaternion([4]float64{v[1], v[2], v[3], v[0]}, [3]float64(v[4:]))
	if err != nil {
		return fmt.Errorf("image %.80q: %w", name, err)
	}
	t.Key, t.ConventionDeclared = ByName, true
	t.Poses = append(t.Poses, KeyedPose{Pose: worldToCamera.Inverse(), Name: name, CameraName: colmapCameraName(cameraID)})
	return nil
}

// decodeCOLMAPImages reads images.bin, skipping the keypoints.
func decodeCOLMAPImages(file *io.SectionReader) (trajectory Trajectory, err error) {
	stream := bufio.NewReader(file)
	var count uint64
	if err := binary.Read(stream, binary.LittleEndian, &count); err != nil {
		return trajectory, err
	}
	for range count {
		var header struct {
			ID       uint32
			Pose     [7]float64
			CameraID uint32
		}
		if err := binary.Read(stream, binary.LittleEndian, &header); err != nil {
			return trajectory, err
		}
		name, err := stream.ReadSlice(0)
		if errors.Is(err, bufio.ErrBufferFull) {
			return trajectory, corruptionError("COLMAP", errors.New("unterminated image name"))
		} else if err != nil {
			return trajectory, err
		}
		if err := trajectory.addCOLMAPImage(header.Pose, fmt.Sprint(header.CameraID), string(name[:len(name)-1])); err != nil {
			return trajectory, err
		}
		var keypointCount uint64
		if err := binary.Read(stream, binary.LittleEndian, &keypointCount); err != nil {
			return trajectory, err
		}
		const keypointBytes = 24
		if keypointCount > uint64(file.Size()/keypointBytes) {
			return trajectory, errTruncated
		}
		if _, err := stream.Discard(int(keypointCount) * keypointBytes); err != nil {
			return trajectory, err
		}
	}
	return trajectory, nil
}

// colmapImage matches the first of an image's two lines in images.txt. Keypoint lines have a multiple of
// three fields that are all numbers.
var colmapImage = lazy.Regexp(`^\s*\d+((?:\s+\S+){7})\s+(\d+)\s+(.*\.\pL\w*)\s*$`)

// decodeCOLMAPImagesText streams images.txt, whose keypoints can make it larger than MaxTextBytes.
func decodeCOLMAPImagesText(file io.Reader) (trajectory Trajectory, err error) {
	const maxImageLineBytes = 2048
	scanner := bufio.NewScanner(newTextDecoder(file))
	scanner.Buffer(nil, MaxTextBytes)
	for lineNumber := 1; scanner.Scan(); lineNumber++ {
		if len(scanner.Bytes()) > maxImageLineBytes {
			continue
		}
		if match := colmapImage().FindStringSubmatch(scanner.Text()); match != nil {
			var v [7]float64
			for i, field := range strings.Fields(match[1])[:len(v)] {
				if v[i], err = strconv.ParseFloat(field, 64); err != nil {
					return trajectory, fmt.Errorf("line %d: %.20q is not a number", lineNumber, field)
				}
			}
			if err := trajectory.addCOLMAPImage(v, match[2], match[3]); err != nil {
				return trajectory, fmt.Errorf("line %d: %w", lineNumber, err)
			}
		}
	}
	return trajectory, scanner.Err()
}
