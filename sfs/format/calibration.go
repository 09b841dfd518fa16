package format

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Calibration is one camera of a file, with pixel centres at integer coordinates. Its focal lengths
// may be negative. Values that the file does not give are zero.
type Calibration struct {
	sfs.Camera
	// Name distinguishes the cameras of a file. It is a plain number where the file has one camera per
	// image: in BOP's scene_camera.json and Middlebury's calib.txt.
	Name          string
	Width, Height int
	Distortion    Distortion
	// Unit is the metres per depth count.
	Unit float64
	// Baseline, in metres, and DisparityOffset, in pixels, convert disparity to depth.
	Baseline, DisparityOffset float64

	// Normalised means that Camera is in fractions of the image size, with the origin at the image's
	// corner. Fy is then 0 if the pixels are square.
	Normalised bool
	// SensorMode marks one of several resolutions of a device. Modes crop the sensor differently, so
	// the camera applies only to rasters with its aspect ratio.
	SensorMode bool
	// Variant is RawVariant or RectifiedVariant where a file describes one camera in both states.
	Variant string
	// FromDepth, for a colour camera, maps points from the depth camera's frame to its own.
	FromDepth pose.Pose
}

// The values of [Calibration.Variant].
const (
	RawVariant       = "raw"
	RectifiedVariant = "rectified"
)

const maxCalibrationBytes = 4 << 20

var (
	// ErrNoCamera is wrapped by the error for a well-formed file without intrinsics.
	ErrNoCamera = errors.New("it holds no camera: neither a camera matrix nor fx, fy, cx and cy")
	// ErrMalformedCamera is wrapped by the error for a file that has the keys of a calibration but cannot
	// be used. Other errors may come from files that are not meant to be calibrations.
	ErrMalformedCamera = errors.New("malformed calibration")
)

// calibrationFormats lists the text formats that have a signature, in the order in which they are tried.
var calibrationFormats = []struct {
	signature func() *regexp.Regexp
	parse     func(text string) ([]Calibration, error)
}{
	{middleburySignature, parseMiddlebury},
	{azureKinectSignature, parseAzureKinect},
	{oakSignature, parseOAK},
	{nerfstudioSignature, parseNerfstudioCalibrations},
	{scannerAppSignature, parseScannerApp},
	{scanNetSignature, parseScanNetInfo},
	{zedSignature, parseZED},
	{kittiSignature, parseKITTI},
	{realSenseSignature, parseRealSense},
	{colmapCamera, parseCOLMAP},
}

var (
	keyLine       = lazy.Regexp(`(?m)^[ \t-]*"?[\w.]+"?[ \t]*[:=]`)
	intrinsicsKey = lazy.Regexp(`(?i)(?:\b|_)fx["']?\s*[:=]\s*["']?-?\d|camera_?matrix["']?\s*[:=]|<camera_?matrix|intrinsic_matrix`)
)

// ReadCalibrations reads every camera in a file. It returns at least one, or an error.
func (r *Reader) ReadCalibrations(path string) ([]Calibration, error) {
	return readFile(r, path, unlimitedBytes, func(file *io.SectionReader) ([]Calibration, error) {
		header, err := readAt(file, 0, min(file.Size(), 8))
		switch {
		case err != nil:
			return nil, err
		case strings.HasPrefix(string(header), "PK\x03\x04"):
			return validateCalibrations(decodeNPZCalibration(file))
		case strings.HasPrefix(string(header), npySignature):
			return validateCalibrations(decodeNPYCalibration(file))
		case file.Size() > maxCalibrationBytes:
			return nil, fmt.Errorf("its size exceeds the limit of %d MB for a camera file", maxCalibrationBytes>>20)
		case isCOLMAPBinary(path):
			return validateCalibrations(decodeCOLMAPCameras(file))
		}
		text, err := decodeText(file)
		if err != nil {
			return nil, err
		}
		return ParseCalibrations(text)
	})
}

// ReadCalibrations reads every camera in a file. It returns at least one, or an error.
func ReadCalibrations(path string) ([]Calibration, error) { return new(Reader).ReadCalibrations(path) }

// malformedCameraError keeps the message of its cause, and matches [ErrMalformedCamera].
type malformedCameraError struct{ error }

func (malformedCameraError) Unwrap() error { return ErrMalformedCamera }

// ParseCalibrations is [ReadCalibrations] for text.
func ParseCalibrations(text string) (cameras []Calibration, err error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it is not text, so it is not a camera file")
	}
	content := comment().ReplaceAllString(text, "")
	parse, hasKeys := parseMatrixText, intrinsicsKey().MatchString(content)
	if strings.ContainsAny(content, "{<") || len(keyLine().FindAllStringIndex(text, 2)) > 1 || len(bareKey().FindAllStringIndex(text, 4)) > 3 {
		parse = parseKeyed
	}
	for _, f := range calibrationFormats {
		if f.signature().MatchString(text) {
			parse, hasKeys = f.parse, true
			break
		}
	}
	if cameras, err = validateCalibrations(parse(text)); err != nil && hasKeys && !errors.Is(err, ErrNoCamera) {
		err = malformedCameraError{err}
	}
	return cameras, err
}

func validateCalibrations(cameras []Calibration, err error) ([]Calibration, error) {
	if err != nil {
		return nil, err
	}
	if len(cameras) == 0 {
		return nil, ErrNoCamera
	}
	for _, c := range cameras {
		if err := c.validate(); err != nil {
			return nil, err
		}
	}
	return cameras, nil
}

func (c Calibration) validate() error {
	if !allFinite(c.Distortion.K[:]...) || !allFinite(c.Distortion.Skew, c.Unit, c.Baseline, c.DisparityOffset) {
		return errors.New("its distortion, depth scale or baseline is out of range")
	}
	if c.Normalised && allFinite(c.Fx, c.Fy) && c.Fx > 0.01 && (c.Fy == 0 || c.Fy > 0.01) {
		return nil
	}
	return validateCamera(c.Camera)
}

func validateCamera(c sfs.Camera) error {
	if !allFinite(c.Fx, c.Fy, c.Cx, c.Cy) || min(math.Abs(c.Fx), math.Abs(c.Fy)) < 2 {
		return fmt.Errorf("fx %g, fy %g, cx %g, cy %g is not a camera in pixels", c.Fx, c.Fy, c.Cx, c.Cy)
	}
	return nil
}

// newCalibration returns the validated camera for a matrix as setMatrix takes it.
func newCalibration(matrix []float64, width, height float64) (c Calibration, err error) {
	if err := c.setMatrix(matrix); err != nil {
		return c, err
	}
	if err := c.setSize(width, height); err != nil {
		return c, err
	}
	return c, c.validate()
}

func (c *Calibration) setSize(width, height float64) error {
	for _, side := range []float64{width, height} {
		if side < 1 || side > MaxSide || side != math.Trunc(side) {
			return fmt.Errorf("%g by %g is not a size in pixels", width, height)
		}
	}
	c.Width, c.Height = int(width), int(height)
	return nil
}

// setMatrix takes fx, fy, cx and cy, or a 3x3, 3x4 or 4x4 matrix. The positions of the zeros
// distinguish row-major from column-major order.
func (c *Calibration) setMatrix(v []float64) error {
	columnCount := map[int]int{9: 3, 12: 4, 16: 4}[len(v)]
	switch {
	case len(v) == 4:
		c.Camera = sfs.Camera{Fx: v[0], Fy: v[1], Cx: v[2], Cy: v[3]}
		return nil
	case columnCount == 0:
		return fmt.Errorf("it has %d numbers, expected fx, fy, cx, cy or a 3x3 or 4x4 matrix", len(v))
	}
	for _, stride := range [][2]int{{columnCount, 1}, {1, columnCount}} {
		at := func(row, column int) float64 { return v[row*stride[0]+column*stride[1]] }
		if at(1, 0) == 0 && at(2, 0) == 0 && at(2, 1) == 0 && at(2, 2) == 1 && at(0, 0) != 0 && (at(0, 0) != 1 || at(0, 2) != 0) {
			c.Camera = sfs.Camera{Fx: at(0, 0), Fy: at(1, 1), Cx: at(0, 2), Cy: at(1, 2)}
			c.Distortion.Skew = at(0, 1) / c.Fx
			return nil
		}
	}
	return errors.New("its matrix is not of the form fx 0 cx, 0 fy cy, 0 0 1; it may be a pose")
}

// parseMatrixText reads bare numbers: a matrix after an optional size line or before a stereo baseline
// in metres, one row under a header, or ARKitScenes' row of width, height, fx, fy, cx and cy.
func parseMatrixText(text string) ([]Calibration, error) {
	t, err := parseTable(text)
	if err != nil || t.rows == nil {
		return nil, err
	}
	if len(t.rows) == 1 && len(t.heading) == len(t.rows[0]) && slices.Contains(t.heading, "fx") {
		var keyed strings.Builder
		for i, name := range t.heading {
			fmt.Fprintf(&keyed, "%q: %g\n", name, t.rows[0][i])
		}
		return parseKeyed(keyed.String())
	}
	var c Calibration
	values := slices.Concat(t.rows...)
	switch first, last := t.rows[0], t.rows[len(t.rows)-1]; {
	case len(t.rows) > 1 && len(first) == 2 && len(t.rows[1]) > 2, len(t.rows) == 1 && len(first) == 6:
		if err := c.setSize(values[0], values[1]); err != nil {
			return nil, err
		}
		values = values[2:]
	case len(values) == 10 && len(last) == 1 && last[0] > 0:
		values, c.Baseline = values[:9], last[0]
	case len(values) == 4 && len(first) == 3:
		return nil, errors.New("its matrix is truncated")
	}
	err = c.setMatrix(values)
	return []Calibration{c}, err
}
