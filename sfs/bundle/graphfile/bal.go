package graphfile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/pose"
)

// balFormat keeps the observations, and each camera's rotation vector and translation, as they were read.
type balFormat struct {
	observations []bundle.Observation
	extrinsics   [][6]float64
}

func (balFormat) getExtension() string { return ".txt" }

func (balFormat) getSupportedIntrinsics() int32 { return bundle.FreeFocal | bundle.FreeDistortion }

// flipAxes converts between BAL's camera frame (y up, z backward) and Chiaro's, in either direction.
func flipAxes(cameraToWorld pose.Pose) pose.Pose {
	return cameraToWorld.Mul(pose.Pose{R: [3][3]float64{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}})
}

func convertFromBAL(extrinsics [6]float64) pose.Pose {
	worldToCamera := pose.FromRotationVector([3]float64(extrinsics[:3]))
	worldToCamera.T = [3]float64(extrinsics[3:])
	return flipAxes(worldToCamera.Inverse())
}

func convertToBAL(cameraToWorld pose.Pose) [6]float64 {
	worldToCamera := flipAxes(cameraToWorld).Inverse()
	q, t, scale := worldToCamera.Quaternion(), worldToCamera.T, 2.0
	if sine := math.Sqrt(q.Imag*q.Imag + q.Jmag*q.Jmag + q.Kmag*q.Kmag); sine > 0 {
		scale = worldToCamera.RotationAngle() / sine
	}
	return [6]float64{scale * q.Imag, scale * q.Jmag, scale * q.Kmag, t[0], t[1], t[2]}
}

// numberScanner reads numbers that are separated by white space. After an error it returns zeros.
type numberScanner struct {
	words *bufio.Scanner
	err   error
}

func (s *numberScanner) readNumber() float64 {
	if s.err != nil {
		return 0
	}
	if !s.words.Scan() {
		if s.err = s.words.Err(); s.err == nil {
			s.err = io.ErrUnexpectedEOF
		}
		return 0
	}
	value, err := strconv.ParseFloat(string(s.words.Bytes()), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		s.err = fmt.Errorf("%.20q is not a finite number", s.words.Text())
		return 0
	}
	return value
}

// readInteger reads an integer in [0, end).
func (s *numberScanner) readInteger(name string, end int32) int32 {
	value := s.readNumber()
	if s.err == nil && (value < 0 || value >= float64(end) || value != math.Trunc(value)) {
		s.err = fmt.Errorf("the %s %.20s is not an integer in [0, %d)", name, s.words.Text(), end)
	}
	if s.err != nil {
		return 0
	}
	return int32(value)
}

// readRecords calls read count times, or until it fails.
func (s *numberScanner) readRecords(name string, count int32, read func()) {
	for i := int32(0); i < count && s.err == nil; i++ {
		if read(); s.err != nil {
			s.err = fmt.Errorf("BAL %s %d of %d: %w", name, i+1, count, s.err)
		}
	}
}

// decodeBAL grows its slices as records arrive, so a header with false counts allocates nothing.
func decodeBAL(r io.Reader) (*File, error) {
	s := numberScanner{words: bufio.NewScanner(r)}
	s.words.Split(bufio.ScanWords)
	cameraCount := s.readInteger("camera count", bundle.MaxCount+1)
	pointCount := s.readInteger("point count", bundle.MaxCount+1)
	observationCount := s.readInteger("observation count", bundle.MaxCount+1)
	if s.err != nil {
		return nil, fmt.Errorf("the file is not a JSON graph, and does not start with BAL's counts of cameras, points and observations: %w", s.err)
	}
	var p bundle.Problem
	var format balFormat
	s.readRecords("observation", observationCount, func() {
		p.Observations = append(p.Observations, bundle.Observation{
			Pose: s.readInteger("camera index", cameraCount), Landmark: s.readInteger("point index", pointCount),
			Measurement: [3]float64{s.readNumber(), -s.readNumber()}, Information: 1,
		})
	})
	s.readRecords("camera", cameraCount, func() {
		var extrinsics [6]float64
		for i := range extrinsics {
			extrinsics[i] = s.readNumber()
		}
		format.extrinsics = append(format.extrinsics, extrinsics)
		p.Poses = append(p.Poses, bundle.Pose{CameraToWorld: convertFromBAL(extrinsics), Camera: int32(len(p.Cameras))})
		focal := s.readNumber()
		p.Cameras = append(p.Cameras, bundle.Camera{Fx: focal, Fy: focal, K1: s.readNumber(), K2: s.readNumber(), Free: format.getSupportedIntrinsics()})
	})
	s.readRecords("point", pointCount, func() {
		p.Landmarks = append(p.Landmarks, bundle.Landmark{Position: [3]float64{s.readNumber(), s.readNumber(), s.readNumber()}})
	})
	if s.err == nil && s.words.Scan() {
		s.err = fmt.Errorf("%.20q follows the last of the %d points that the BAL header announces", s.words.Text(), pointCount)
	}
	if err := cmp.Or(s.err, s.words.Err()); err != nil {
		return nil, err
	}
	format.observations = slices.Clone(p.Observations)
	return &File{p, format}, nil
}

func (f balFormat) write(w io.Writer, p *bundle.Problem) error {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	_, _ = fmt.Fprintln(out, len(p.Poses), len(p.Landmarks), len(f.observations))
	for _, o := range f.observations {
		_, _ = fmt.Fprintln(out, o.Pose, o.Landmark, o.Measurement[0], -o.Measurement[1])
	}
	writeColumn := func(values ...float64) {
		for _, value := range values {
			_, _ = fmt.Fprintln(out, value)
		}
	}
	for i, v := range p.Poses {
		extrinsics, camera := f.extrinsics[i], p.Cameras[v.Camera]
		if v.CameraToWorld != convertFromBAL(extrinsics) {
			extrinsics = convertToBAL(v.CameraToWorld)
		}
		writeColumn(append(extrinsics[:], camera.Fx, camera.K1, camera.K2)...)
	}
	for _, v := range p.Landmarks {
		writeColumn(v.Position[:]...)
	}
	return out.Flush()
}
