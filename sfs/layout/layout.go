package layout

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Recording is the frames of a directory or an archive.
type Recording struct {
	// Layout is the layout's name.
	Layout string
	// Generic means that the layout was inferred from role words in file names, and implies no device.
	Generic bool
	// Independent means that each frame has its own directory, and may show another scene or camera.
	Independent bool
	// Frames has at least one entry, in recording order.
	Frames []Frame
	// CameraFiles may hold the intrinsics of the frames that have none of their own.
	CameraFiles []string
	// Manifests are the files that were read to list the frames.
	Manifests []string
	// Defaults apply where neither a flag nor a file gives a value.
	Defaults Defaults
	// Notes are sentences about what was assumed or omitted.
	Notes []string
	// Reader reads the recording's files.
	Reader *format.Reader

	// TrajectoryFile is the file from which the poses are read, if they share one.
	TrajectoryFile string
	// PoseConventionDeclared is [format.Trajectory.ConventionDeclared] for the frames' poses.
	PoseConventionDeclared bool

	root          *directory
	poseTolerance float64 // in seconds; 0 selects timeTolerance
	// posesByNumber means that line n of a trajectory without timestamps belongs to frame number n.
	posesByNumber bool
}

// Defaults are the values that a layout implies. Zero values imply nothing.
type Defaults struct {
	// IntegerUnit and FloatUnit are the metres per count of integer and of float depth.
	IntegerUnit, FloatUnit float64
	// DepthKind is a value of the --depth-kind flag.
	DepthKind string
	// Camera is the data set's published camera, for the size that it gives.
	Camera format.Calibration
	// SensorOrientation means that images are stored like the depth, whatever their EXIF tag says.
	SensorOrientation bool
}

// Frame is the files of one frame. Absent files are "".
type Frame struct {
	// Name is unique in the recording, and is a valid file name.
	Name string
	// Time is the timestamp in seconds or else the frame number, as a TUM trajectory writes it.
	Time string

	// Directory is set, in place of all other files, if the frame is a whole directory.
	Directory                             string
	Depth, Image, Mask, Truth, Confidence string
	CameraFile, ImageCameraFile           string
	// Calibration is the frame's entry in the manifest CalibrationFile, if that is set.
	Calibration     format.Calibration
	CalibrationFile string
	// Pose is set by [Recording.ReadPoses]. PoseFile is a file with only this frame's pose.
	Pose     *pose.Pose
	PoseFile string

	// Err says why the frame cannot be loaded.
	Err error
}

// definition declares a layout.
type definition struct {
	name string
	rank rank
	// list returns nil and no error if the directory does not have the layout.
	list func(*directory) (*Recording, error)
}

// rank orders the layouts: the first that matches is used.
type rank int

const (
	// specific layouts are identified by the files of one device or data set.
	specific rank = iota
	// byDirectory and byFileName layouts are identified by role words.
	byDirectory
	byFileName
	// Layouts from byContent on apply to an opened directory, but are not searched by [Locate].
	byContent
	bySubdirectory
)

// definitions is filled by the init function of each layout's file, and is read-only afterwards.
var definitions []definition

// ErrNoFrames is wrapped by the error of [Open] for a directory without any layout.
var ErrNoFrames = errors.New("no frames")

// Open lists the frames in a directory or a ZIP archive. It does not read poses; see [Recording.FindPoses].
func Open(path string) (*Recording, error) {
	root, err := listDirectory(new(format.Reader), path)
	if err != nil {
		return nil, err
	}
	recording, err := detect(root, bySubdirectory)
	if recording != nil || err != nil {
		return recording, err
	}
	for _, file := range root.files {
		if err := format.CheckSupported(file); err != nil {
			return nil, fmt.Errorf("%s has %w: %w", path, ErrNoFrames, err)
		}
	}
	return nil, fmt.Errorf("%s has %w: expected a recording of a supported device, a depth directory, "+
		"files like frame-0.depth.png, or a directory for each frame", path, ErrNoFrames)
}

func detect(root *directory, maxRank rank) (*Recording, error) {
	for _, d := range slices.SortedStableFunc(slices.Values(definitions), func(a, b definition) int { return cmp.Compare(a.rank, b.rank) }) {
		if d.rank > maxRank {
			break
		}
		recording, err := d.list(root)
		switch {
		case err != nil:
			return nil, err
		case recording == nil || len(recording.Frames) == 0:
			continue
		case recording.root == nil: // not the recording of a subdirectory
			recording.Layout, recording.Generic = d.name, d.rank > specific
			recording.finish(root)
		}
		return recording, nil
	}
	return nil, nil
}

// finish adds what all layouts share.
func (r *Recording) finish(root *directory) {
	r.root, r.Reader = root, root.reader
	nameCounts, withoutImage := map[string]int{}, 0
	for i := range r.Frames {
		f := &r.Frames[i]
		for name := f.Name; nameCounts[f.Name] > 0; {
			nameCounts[name]++
			f.Name = fmt.Sprintf("%s_%d", name, nameCounts[name])
		}
		if nameCounts[f.Name]++; f.Image == "" && f.Directory == "" {
			withoutImage++
		}
	}
	if withoutImage > 0 {
		r.addNote("%d of %d frames have no image, and are refined from depth alone.", withoutImage, len(r.Frames))
	}
	if r.CameraFiles == nil && !r.Independent {
		r.CameraFiles = r.findCameraFiles()
	}
}

// parentCameraNames are the cameras that 3DMatch and Replica keep above their sequences.
var parentCameraNames = []string{"camera-intrinsics.txt", "cam_params.json"}

// findCameraFiles returns the files in the root and its intrinsics directory that have no other role.
func (r *Recording) findCameraFiles() (paths []string) {
	used := map[string]bool{r.TrajectoryFile: true}
	for _, f := range r.Frames {
		used[f.PoseFile], used[f.CameraFile] = true, true
	}
	for _, path := range r.Manifests {
		used[path] = true
	}
	for _, path := range slices.Concat(r.root.files, r.root.subdirectory("intrinsic", "intrinsics").files) {
		if !used[path] && MayHoldCamera(path) {
			paths = append(paths, path)
		}
	}
	if !slices.ContainsFunc(paths, IsNamedLikeCamera) {
		if path := r.root.parent().file(parentCameraNames...); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (r *Recording) addNote(text string, values ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(text, values...))
}

// MaxNesting is the largest number of directories from a recording's root to a depth map.
const MaxNesting = 4

// Locate returns the recording that lists a depth map, and the frame's index. It searches levelCount
// directories upward, at most [MaxNesting]. The recording is nil if there is none. An error means that
// one of those directories has a manifest that cannot be read.
func Locate(depthPath string, levelCount int) (recording *Recording, index int, err error) {
	var ancestors []string
	for path := depthPath; len(ancestors) < min(levelCount, MaxNesting); {
		parent := filepath.Join(path, "..")
		if parent == path {
			break
		}
		ancestors, path = append(ancestors, parent), parent
	}
	// The outermost comes first, since a depth directory by itself also looks like a recording.
	reader := new(format.Reader)
	for level, path := range slices.Backward(ancestors) {
		root, listErr := listDirectory(reader, path)
		if listErr != nil {
			continue
		}
		// Generic layouts hold their depth maps in the root or in one of its subdirectories.
		candidate, detectErr := detect(root, [MaxNesting]rank{byFileName, byDirectory, specific, specific}[level])
		if candidate != nil {
			if index = candidate.FindFrame(depthPath); index >= 0 {
				return candidate, index, nil
			}
		}
		err = cmp.Or(detectErr, err)
	}
	return nil, -1, err
}

// FindFrame returns the index of the frame with the depth map at path, or -1.
func (r *Recording) FindFrame(path string) int {
	return slices.IndexFunc(r.Frames, func(f Frame) bool {
		if f.Directory != "" {
			return SamePath(f.Directory, filepath.Dir(path))
		}
		return SamePath(f.Depth, path)
	})
}

// SamePath reports whether two paths with the same base name refer to one file or archive member.
func SamePath(a, b string) bool {
	if filepath.Base(a) != filepath.Base(b) && a != "." && b != "." {
		return false
	}
	diskA, diskB := format.DiskPath(a), format.DiskPath(b)
	statA, errA := os.Stat(diskA)
	statB, errB := os.Stat(diskB)
	return errA == nil && errB == nil && os.SameFile(statA, statB) && a[len(diskA):] == b[len(diskB):]
}
