package input

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/layout"
	"github.com/chiaro/chiaro/sfs/manifest"
)

// resolver fills the empty fields of a spec from named files, directories and the depth's recording.
type resolver struct {
	spec   Spec
	reader *format.Reader
	// recording holds frame. Both are zero if the depth belongs to no recording.
	recording *layout.Recording
	frame     layout.Frame
	// unitFile is the camera file from which spec.DepthUnit was copied, if any.
	unitFile string
	// searchLevels is the number of directories above the depth that are searched for its recording. Each
	// search lists them, so callers that loop over frames reduce it to stay linear.
	searchLevels int
}

func newResolver(spec Spec) *resolver {
	return &resolver{spec: spec, reader: new(format.Reader), recording: new(layout.Recording), searchLevels: layout.MaxNesting}
}

// Recognise assigns roles to files, and finds the remaining ones in directories. Each named file must
// fill a role. With an error it returns the fields found so far.
func Recognise(paths ...string) (Spec, error) { return Spec{}.Complete(paths...) }

// Complete is [Recognise] for the fields that the spec leaves empty.
func (s Spec) Complete(paths ...string) (Spec, error) {
	r := newResolver(s)
	err := r.complete(paths)
	return r.spec, err
}

// resolve completes a spec as [Load] receives it.
func (r *resolver) resolve() error {
	directory := r.spec.Folder
	switch r.spec.Folder = ""; {
	case directory != "":
		return r.complete([]string{directory})
	case r.spec.Depth == "" || r.spec.Opt != "":
		return nil
	case r.reader.Memory[r.spec.Depth] != nil:
		r.spec.Image = cmp.Or(r.spec.Image, None)
		return nil
	}
	if err := r.locate(r.spec.Image == ""); err != nil {
		return err
	}
	return r.applyDefaults(nil)
}

// resolveFrame returns the resolver for one frame of a recording.
func resolveFrame(spec Spec, recording *layout.Recording, index int) (*resolver, error) {
	frame := recording.Frames[index]
	if spec.Folder = frame.Directory; frame.Directory != "" {
		r := newResolver(spec)
		r.searchLevels = 1
		return r, r.resolve()
	}
	spec.Depth = frame.Depth
	r := &resolver{spec: spec, reader: recording.Reader, recording: recording, frame: frame}
	if frame.Err != nil {
		return r, frame.Err
	}
	return r, r.applyDefaults(nil)
}

// ResolveFrame returns the spec of one frame of a recording, and every file on disk that its load depends
// on. The fields of spec take precedence. It reads no pixels.
func ResolveFrame(spec Spec, recording *layout.Recording, index int) (resolved Spec, dependencies []string, err error) {
	r, err := resolveFrame(spec, recording, index)
	return r.spec, r.listDependencies(), err
}

func (r *resolver) listDependencies() []string {
	paths := r.spec.Files()
	others := slices.Concat(r.recording.Manifests, []string{r.unitFile, r.frame.CalibrationFile})
	if _, unitFile := r.findRecordedUnit(); unitFile != "" {
		others = append(others, unitFile)
	}
	for _, path := range paths {
		if strings.HasSuffix(strings.ToLower(path), ".raw") {
			others = append(others, format.RealSenseMetadataPath(path))
		}
	}
	for _, path := range filter(others, isSet) {
		paths = append(paths, format.DiskPath(path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (r *resolver) complete(paths []string) error {
	var named, listed, directories []string
	for _, path := range paths {
		stat, err := os.Stat(format.DiskPath(path))
		switch {
		case errors.Is(err, os.ErrNotExist):
			return fmt.Errorf("%s: no such file or directory", path)
		case err != nil:
			return err
		case stat.IsDir() || format.DiskPath(path) != path && isListable(r.reader, path) || format.IsArchive(path):
			files, err := layout.ListFiles(path)
			if err != nil {
				return err
			}
			listed, directories = append(listed, files...), append(directories, path)
		default:
			named = append(named, path)
		}
	}
	named, listed = r.excludeAssigned(named), r.excludeAssigned(listed)
	if err := r.findDepth(named, listed, directories); err != nil {
		return err
	}
	if r.spec.Opt == "" {
		if r.spec.Depth == "" {
			return noDepthError(paths, slices.Concat(named, listed))
		}
		if err := r.assignRoles(named, listed); err != nil {
			return err
		}
	}
	for _, path := range r.excludeAssigned(named) {
		return r.unassignedError(path)
	}
	return nil
}

func isListable(reader *format.Reader, path string) bool {
	_, err := reader.ListDirectory(path)
	return err == nil
}

// assignRoles fills the fields besides the depth: named files come first, then the recording, then the
// listed files.
func (r *resolver) assignRoles(named, listed []string) error {
	if r.recording.Frames == nil {
		if err := r.locate(r.spec.Image == "" && listed == nil && r.excludeAssigned(named) == nil); err != nil {
			return err
		}
	}
	if err := cmp.Or(r.assignRasters(r.excludeAssigned(named)), r.assignDerivedMaps(named)); err != nil {
		return err
	}
	if !r.recording.Generic && r.recording.Frames != nil {
		listed = nil
	}
	r.spec.Image = cmp.Or(r.spec.Image, r.frame.Image)
	if r.spec.Image == "" && slices.ContainsFunc(r.recording.Frames, func(f layout.Frame) bool { return f.Image != "" }) {
		r.spec.Image = None // the other images belong to other frames
	}
	r.spec.Mask, r.spec.Truth = cmp.Or(r.spec.Mask, r.frame.Mask), cmp.Or(r.spec.Truth, r.frame.Truth)
	if err := r.assignRasters(r.excludeAssigned(listed)); err != nil {
		return err
	}
	if err := r.assignCameras(filter(named, func(path string) bool { return !format.HasRasterSuffix(path) || layout.IsNamedLikeCamera(path) })); err != nil {
		return err
	}
	return r.applyDefaults(filter(listed, layout.MayHoldCamera))
}

// locate finds the recording that holds spec.Depth. A single frame of a generic layout counts only if
// isOnlyInput, so that naming a depth and an image does not add other files from their directory.
func (r *resolver) locate(isOnlyInput bool) error {
	recording, index, err := layout.Locate(r.spec.Depth, r.searchLevels)
	switch {
	case err != nil && (r.spec.Camera == "" || r.spec.DepthUnit == ""):
		return fmt.Errorf("%w; repair it, or give --camera and --depth-unit", err)
	case recording == nil || recording.Generic && recording.Frames[index].Err != nil:
	case recording.Generic && len(recording.Frames) == 1 && !isOnlyInput:
	default:
		r.setFrame(recording, index)
	}
	return nil
}

func (r *resolver) setFrame(recording *layout.Recording, index int) {
	recording.Reader.Memory = r.reader.Memory
	r.recording, r.frame, r.reader = recording, recording.Frames[index], recording.Reader
}

// isRecording reports whether the depth's recording is found again when the resolved spec is loaded.
func (r *resolver) isRecording() bool {
	return len(r.recording.Frames) > 1 || r.recording.Frames != nil && !r.recording.Generic
}

// applyDefaults fills the empty fields from the recording, from the depth's own file and from the camera
// files of the depth's directory.
func (r *resolver) applyDefaults(cameraFiles []string) error {
	s, f := &r.spec, r.frame
	*s = s.WithDefaults(Spec{Image: f.Image, Mask: f.Mask, Truth: f.Truth, Confidence: f.Confidence})
	if s.Image == "" {
		if s.Image = None; r.depthFileHasImage() {
			s.Image = s.Depth
		}
	}
	if r.recording.CameraFiles != nil {
		cameraFiles = r.recording.CameraFiles
	}
	if r.recording.Frames == nil {
		cameraFiles = prefer(slices.Concat(r.findResultCameras(), cameraFiles), manifest.IsOutput)
	}
	if s.Camera != "" {
		r.copyUnit(cameraFiles)
		return nil
	}
	if s.Camera = f.CameraFile; s.Camera != "" && s.Image == f.Image {
		s.ImageCamera = cmp.Or(s.ImageCamera, f.ImageCameraFile)
	}
	if s.Camera != "" || f.CalibrationFile != "" {
		return nil
	}
	if strings.HasSuffix(strings.ToLower(s.Depth), ".npz") {
		if _, err := r.reader.ReadCalibrations(s.Depth); err == nil {
			s.Camera = s.Depth
			return nil
		} else if !errors.Is(err, format.ErrNoCamera) {
			return err
		}
	}
	return r.assignCameras(cameraFiles)
}

// findResultCameras returns the camera that Chiaro wrote beside a refined depth that the user named. It
// holds the result's size and the unit of depth.png.
func (r *resolver) findResultCameras() (paths []string) {
	if !manifest.IsOutput(r.spec.Depth) {
		return nil
	}
	entries, _ := r.reader.ListDirectory(filepath.Dir(r.spec.Depth)) // the manifest there was just read
	for _, entry := range entries {
		if layout.IsNamedLikeCamera(entry.Path) && manifest.IsOutput(entry.Path) {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// depthFileHasImage reports whether the depth's file has a separate channel or array with an image.
func (r *resolver) depthFileHasImage() bool {
	depth, err := r.reader.ReadInfo(r.spec.Depth, format.DecodeOptions{PreferDepth: true, Channel: r.spec.DepthChannel})
	if err != nil || depth.Channel == "" {
		return false
	}
	image, err := r.reader.ReadInfo(r.spec.Depth, format.DecodeOptions{})
	return err == nil && image.Channel != depth.Channel
}

// copyUnit keeps the depth scale of a directory's camera file when a flag replaces its camera. The scale
// is copied into the spec, which does not name that directory after loading.
func (r *resolver) copyUnit(cameraFiles []string) {
	if r.spec.DepthUnit != "" || r.isRecording() || cameraFiles == nil {
		return
	}
	info, err := r.reader.ReadInfo(r.spec.Depth, format.DecodeOptions{PreferDepth: true, Channel: r.spec.DepthChannel})
	if cameras, _ := readCameraFlag(r.reader, "camera", r.spec.Camera); err != nil || info.Float || slices.ContainsFunc(cameras, hasUnit) {
		return
	}
	if unit, path := r.findUnit(cameraFiles); path != "" {
		r.spec.DepthUnit, r.unitFile = strconv.FormatFloat(unit, 'g', -1, 64), path
	}
}

func hasUnit(c cameraCandidate) bool { return c.Unit > 0 }

// findRecordedUnit returns the depth scale in the recording's own camera files, and the file, or "".
func (r *resolver) findRecordedUnit() (unit float64, path string) {
	if r.frame.Calibration.Unit > 0 {
		return r.frame.Calibration.Unit, r.frame.CalibrationFile
	}
	if r.spec.DepthUnit != "" {
		return 0, ""
	}
	return r.findUnit(filter(append([]string{r.frame.CameraFile}, r.recording.CameraFiles...), func(path string) bool {
		return path != "" && path != r.spec.Camera
	}))
}

// findUnit returns the depth scale on which the camera files agree, and the first such file, or "".
func (r *resolver) findUnit(cameraFiles []string) (unit float64, path string) {
	cameras, _ := r.readCameraFiles(cameraFiles) // their cameras are not needed, so they may be malformed
	cameras = filter(preferFrameNumber(cameras, r.spec.Depth), hasUnit)
	if cameras == nil || slices.ContainsFunc(cameras, func(c cameraCandidate) bool { return c.Unit != cameras[0].Unit }) {
		return 0, ""
	}
	return cameras[0].Unit, cameras[0].path
}

// excludeAssigned returns the paths that no field of the spec names.
func (r *resolver) excludeAssigned(paths []string) []string {
	assigned := r.spec.Files()
	for _, value := range r.spec.pathFields() {
		assigned = append(assigned, *value)
	}
	return filter(paths, func(path string) bool {
		return !slices.ContainsFunc(assigned, func(other string) bool { return layout.SamePath(path, other) })
	})
}

func noDepthError(paths, files []string) error {
	for _, path := range files {
		if err := format.CheckSupported(path); err != nil {
			return err
		}
	}
	return fmt.Errorf("there is no depth map in %s; name one with --depth", strings.Join(paths, ", "))
}

// unassignedError explains why a named file fills no role.
func (r *resolver) unassignedError(path string) error {
	if err := format.CheckSupported(path); err != nil {
		return err
	}
	if !format.HasRasterSuffix(path) {
		if _, err := r.reader.ReadCalibrations(path); err != nil {
			return fmt.Errorf("%s fits no role: as a camera, %w", path, errors.Unwrap(err))
		}
	}
	return fmt.Errorf("%s fits no role that is still free; name it with a flag such as --image, --mask or --image-camera, or omit it", path)
}
