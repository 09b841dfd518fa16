package format

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Trajectory is the content of a pose file: camera-to-world transforms.
type Trajectory struct {
	Poses []KeyedPose
	Key   PoseKey
	// ConventionDeclared means that the format defines its axes, direction and unit, and that the poses
	// have been converted to OpenCV camera axes and metres. Other poses are as written.
	ConventionDeclared bool
}

// PoseKey says how the poses of a [Trajectory] are matched to frames.
type PoseKey int

// The keys.
const (
	ByOrder PoseKey = iota // one pose per frame, in order
	ByTime                 // by timestamp or frame number
	ByName                 // by the image's file name
)

// KeyedPose is one pose of a [Trajectory].
type KeyedPose struct {
	// Pose is the zero value where the tracker had none.
	pose.Pose
	Time float64
	Name string
	// Camera holds the frame's intrinsics where the file has them, and CameraName is the frame's
	// [Calibration.Name] where it refers to another file.
	Camera     sfs.Camera
	CameraName string
}

// ErrNoPoses is wrapped by the error for a well-formed file without poses.
var ErrNoPoses = errors.New("it holds no poses")

// ReadTrajectory reads a pose file: lines of a matrix or of a position and a quaternion, each with or
// without a leading timestamp; stacked matrices; a Redwood log; a CSV with named columns; ARKitScenes'
// .traj; COLMAP's images; or the JSON of BOP, nerfstudio or Record3D.
func (r *Reader) ReadTrajectory(path string) (Trajectory, error) {
	return readFile(r, path, unlimitedBytes, func(file *io.SectionReader) (trajectory Trajectory, err error) {
		switch name := strings.ToLower(filepath.Base(path)); {
		case isCOLMAPBinary(name):
			trajectory, err = decodeCOLMAPImages(file)
		case name == "images.txt":
			trajectory, err = decodeCOLMAPImagesText(file)
		case file.Size() > MaxTextBytes:
			err = fmt.Errorf("its size exceeds the limit of %d MB for a pose file", MaxTextBytes>>20)
		default:
			var text string
			if text, err = decodeText(file); err == nil {
				trajectory, err = parseTrajectory(text, filepath.Ext(name))
			}
		}
		if err == nil && !slices.ContainsFunc(trajectory.Poses, func(p KeyedPose) bool { return p.Pose != pose.Pose{} }) {
			err = ErrNoPoses
		}
		return trajectory, err
	})
}

var (
	quaternionColumn = lazy.Regexp(`(?i)(?:^|[\s,;"])q_?w(?:$|[\s,;"])`)
	// lostPose matches the values with which trackers mark a frame without a pose.
	lostPose = lazy.Regexp(`(?i)\b(?:nan|inf)\b`)
)

func parseTrajectory(text, extension string) (Trajectory, error) {
	if isJSONObject(text) {
		return parseJSONTrajectory(text)
	}
	var rows []poseRow
	for lineNumber, line := range contentLines(text) {
		if rows == nil && quaternionColumn().MatchString(line) {
			return parsePoseTable(strings.Join(strings.SplitAfter(text, "\n")[lineNumber-1:], ""), lineNumber-1)
		}
		masked := lostPose().ReplaceAllString(line, "0")
		values, err := ParseNumbers(masked)
		switch {
		case err != nil && rows == nil && isTitle(masked):
		case err != nil:
			return Trajectory{}, fmt.Errorf("line %d: %w", lineNumber, err)
		case values != nil:
			rows = append(rows, poseRow{lineNumber, values, masked != line})
		}
	}
	if rows == nil {
		return Trajectory{}, ErrNoPoses
	}
	if len(rows[0].values) <= 4 {
		var err error
		if rows, err = joinMatrixRows(rows); err != nil {
			return Trajectory{}, err
		}
	}
	return parsePoseRows(rows, extension)
}

// poseRow is the numbers of one line.
type poseRow struct {
	lineNumber int
	values     []float64
	lost       bool
}

// joinMatrixRows joins each four lines of four numbers. In a Redwood log a line of three numbers
// precedes each matrix.
func joinMatrixRows(rows []poseRow) (joined []poseRow, err error) {
	headerCount := 0
	if len(rows[0].values) == 3 {
		headerCount = 1
	}
	for block := range slices.Chunk(rows, headerCount+4) {
		matrix := poseRow{lineNumber: block[0].lineNumber}
		for _, row := range block[headerCount:] {
			matrix.values, matrix.lost = append(matrix.values, row.values...), matrix.lost || row.lost
		}
		if len(matrix.values) != 16 || len(block[0].values) != 4-headerCount {
			return nil, fmt.Errorf("line %d: expected four lines of four numbers, in a Redwood log after a line of three", matrix.lineNumber)
		}
		joined = append(joined, matrix)
	}
	return joined, nil
}

func parsePoseRows(rows []poseRow, extension string) (trajectory Trajectory, err error) {
	count := len(rows[0].values)
	axisAngle := count == 7 && extension == ".traj"
	switch {
	case axisAngle || count == 8 || count == 13 || count == 17:
		trajectory = Trajectory{Key: ByTime, ConventionDeclared: axisAngle}
	case count != 7 && count != 12 && count != 16:
		return trajectory, fmt.Errorf("line %d has %d numbers, expected \"tx ty tz qx qy qz qw\" or a 3x4 or 4x4 matrix, with or without a leading time", rows[0].lineNumber, count)
	}
	for _, row := range rows {
		var p KeyedPose
		v := row.values
		if len(v) != count {
			return trajectory, fmt.Errorf("line %d has %d numbers, and line %d has %d", row.lineNumber, len(v), rows[0].lineNumber, count)
		}
		if trajectory.Key == ByTime {
			p.Time, v = v[0], v[1:]
		}
		switch {
		case row.lost:
		case axisAngle: // world-to-camera
			worldToCamera := pose.FromRotationVector([3]float64(v))
			worldToCamera.T = [3]float64(v[3:])
			p.Pose = worldToCamera.Inverse()
		case len(v) == 7:
			p.Pose, err = poseFromQuaternion([4]float64(v[3:]), [3]float64(v))
		default:
			p.Pose, err = poseFromMatrix(v)
		}
		if err != nil {
			return trajectory, fmt.Errorf("line %d: %w", row.lineNumber, err)
		}
		trajectory.Poses = append(trajectory.Poses, p)
	}
	return trajectory, nil
}

// poseColumns holds the accepted names of each column of a pose table: the first seven are required.
var poseColumns = [...][]string{
	{"x", "tx", "px"}, {"y", "ty", "py"}, {"z", "tz", "pz"}, {"qx"}, {"qy"}, {"qz"}, {"qw"},
	{"frame", "timestamp", "time", "t"}, {"fx"}, {"fy"}, {"cx"}, {"cy"},
}

// parsePoseTable reads a table whose first line names the columns, such as Stray Scanner's odometry.csv.
func parsePoseTable(text string, lineOffset int) (trajectory Trajectory, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace, reader.FieldsPerRecord, reader.LazyQuotes, reader.Comma = true, -1, true, ' '
	firstLine, _, _ := strings.Cut(text, "\n")
	if i := strings.IndexAny(firstLine, ",;\t"); i >= 0 {
		reader.Comma = rune(firstLine[i])
	}
	header, err := reader.Read()
	if err != nil {
		return trajectory, err
	}
	var indices [len(poseColumns)]int
	for column, names := range poseColumns {
		indices[column] = -1
		for _, name := range slices.Backward(names) {
			if i := slices.IndexFunc(header, func(s string) bool { return strings.EqualFold(strings.ReplaceAll(strings.TrimSpace(s), "_", ""), name) }); i >= 0 {
				indices[column] = i
			}
		}
		if column < 7 && indices[column] < 0 {
			return trajectory, fmt.Errorf("its header has no column %q", names[0])
		}
	}
	if indices[7] >= 0 {
		trajectory.Key = ByTime
	}
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return trajectory, nil
		} else if err != nil {
			return trajectory, err
		}
		// A full row that starts with "#" is a spreadsheet's error value, not a comment.
		if strings.TrimSpace(strings.Join(record, "")) == "" || strings.HasPrefix(record[0], "#") && len(record) != len(header) {
			continue
		}
		p, err := parsePoseRecord(record, indices)
		if err != nil {
			lineNumber, _ := reader.FieldPos(0)
			return trajectory, fmt.Errorf("line %d: %w", lineOffset+lineNumber, err)
		}
		trajectory.Poses = append(trajectory.Poses, p)
	}
}

func parsePoseRecord(record []string, indices [len(poseColumns)]int) (p KeyedPose, err error) {
	var v [len(poseColumns)]float64
	lost := false
	for column, index := range indices {
		switch {
		case index >= len(record):
			return p, fmt.Errorf("it has only %d columns: the file is truncated", len(record))
		case index < 0:
		case lostPose().MatchString(record[index]):
			lost = lost || column < 7
		default:
			values, err := ParseNumbers(strings.ReplaceAll(record[index], ",", "."))
			if err != nil || len(values) != 1 {
				return p, fmt.Errorf("column %q is %.20q, expected a number", poseColumns[column][0], record[index])
			}
			v[column] = values[0]
		}
	}
	if p.Time, p.Camera = v[7], (sfs.Camera{Fx: v[8], Fy: v[9], Cx: v[10], Cy: v[11]}); !lost {
		p.Pose, err = poseFromQuaternion([4]float64(v[3:]), [3]float64(v[:]))
	}
	return p, err
}

var (
	transformsSignature = lazy.Regexp(`(?i)"transform_matrix"\s*:`)
	record3DSignature   = lazy.Regexp(`(?i)"poses"\s*:`)
	bopSignature        = lazy.Regexp(`(?i)"cam_R_w2c"\s*:`)
)

func parseJSONTrajectory(text string) (trajectory Trajectory, err error) {
	switch {
	case transformsSignature().MatchString(text):
		var transforms Transforms
		if err := parseJSON(text, &transforms); err != nil {
			return trajectory, err
		}
		return transforms.Trajectory()
	case record3DSignature().MatchString(text):
		var metadata Record3DMetadata
		if err := parseJSON(text, &metadata); err != nil {
			return trajectory, err
		}
		return metadata.Trajectory()
	case bopSignature().MatchString(text):
		return parseBOPTrajectory(text)
	}
	return trajectory, ErrNoPoses
}

// parseBOPTrajectory reads the world-to-camera transforms of scene_camera.json, in millimetres.
func parseBOPTrajectory(text string) (Trajectory, error) {
	trajectory := Trajectory{Key: ByTime, ConventionDeclared: true}
	var cameras map[int]struct {
		R *[9]float64 `json:"cam_R_w2c"`
		T [3]float64  `json:"cam_t_w2c"`
	}
	if err := parseJSON(text, &cameras); err != nil {
		return trajectory, err
	}
	for number, c := range cameras {
		if c.R == nil {
			continue
		}
		worldToCamera, err := poseFromRotation(*c.R, [3]float64{c.T[0] / 1000, c.T[1] / 1000, c.T[2] / 1000})
		if err != nil {
			return trajectory, fmt.Errorf("image %d: %w", number, err)
		}
		trajectory.Poses = append(trajectory.Poses, KeyedPose{Pose: worldToCamera.Inverse(), Time: float64(number)})
	}
	return trajectory, nil
}
