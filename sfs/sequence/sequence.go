package sequence

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/layout"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Sequence is a recording and the user's settings for reading it. It is safe for concurrent use.
type Sequence struct {
	Directory string
	// Layout is the name of the directory's layout.
	Layout string
	// Independent means that each frame has its own directory, and may show another scene or camera.
	Independent bool
	// Entries has at least one entry, in recording order.
	Entries []Entry
	// Notes are sentences about what was assumed or omitted.
	Notes []string

	recording *layout.Recording
	// flags applies to every frame. inherited holds the flags of an earlier run, which flags overrides.
	flags, inherited input.Spec
}

// Entry identifies one frame.
type Entry struct {
	// Name is unique in the sequence, and is a valid file name.
	Name string
	// Time is the frame's timestamp or else its number, as a TUM trajectory writes it.
	Time string

	index int // in the recording
}

// Frame is a loaded entry.
type Frame struct {
	*input.Loaded
	// Pose is nil if the recording has none for this frame. PoseError says why its pose file is unusable.
	Pose      *pose.Pose
	PoseError error
	// PoseDeclared means that the pose's format defines its axes, direction and unit, and that Pose has
	// been converted from them. Other poses are as written.
	PoseDeclared bool
}

// ErrNoFrames is wrapped by the error of [Open] for a directory without any layout.
var ErrNoFrames = layout.ErrNoFrames

// Open lists the frames in spec.Folder, a directory or an archive. The spec's other fields, such as the
// camera and the depth's unit, apply to every frame.
func Open(spec input.Spec) (*Sequence, error) {
	if spec.Depth != "" || spec.Image != "" && spec.Image != input.None || spec.Opt != "" {
		return nil, fmt.Errorf("%w: a sequence is named by its directory, not by single files", ErrNoFrames)
	}
	recording, err := layout.Open(spec.Folder)
	if err != nil {
		return nil, err
	}
	recording.FindPoses()
	s := &Sequence{Directory: spec.Folder, Layout: recording.Layout, Independent: recording.Independent, Notes: recording.Notes, recording: recording, flags: spec}
	s.flags.Folder = ""
	for i, f := range recording.Frames {
		s.Entries = append(s.Entries, Entry{f.Name, f.Time, i})
	}
	return s, nil
}

// ReadPoses replaces the poses with those in a trajectory file. Call it before the sequence is shared.
func (s *Sequence) ReadPoses(path string) error { return s.recording.ReadPoses(path) }

// PoseFiles lists the files on disk that hold the poses.
func (s *Sequence) PoseFiles() []string {
	paths := []string{s.recording.TrajectoryFile}
	for _, f := range s.recording.Frames {
		paths = append(paths, f.PoseFile)
	}
	for i, path := range paths {
		paths[i] = format.DiskPath(path)
	}
	return slices.Compact(slices.DeleteFunc(paths, func(path string) bool { return path == "" }))
}

// InheritSpec applies to all frames the overrides with which one of them was loaded earlier, such as its
// camera or unit. It returns false, and does nothing, for a frame of another sequence. Call it before the
// sequence is shared.
func (s *Sequence) InheritSpec(saved input.Spec) bool {
	index := s.FindFrame(saved.Depth)
	if s.Independent || index < 0 {
		return false
	}
	// The frame's own files, such as its camera file, are not overrides.
	own, _, _ := input.ResolveFrame(input.Spec{}, s.recording, s.Entries[index].index)
	s.inherited = withoutFrameFiles(saved)
	for _, field := range input.Fields {
		if value := field.Value(&s.inherited); field.File && layout.SamePath(*value, *field.Value(&own)) {
			*value = ""
		}
	}
	return true
}

func withoutFrameFiles(s input.Spec) input.Spec {
	s.Depth, s.Image, s.Mask, s.Selection, s.Truth, s.Albedo, s.Confidence, s.Normals = "", "", "", "", "", "", "", ""
	return s
}

// WithChanges returns the sequence with the difference between two specs of one frame applied to all frames.
func (s *Sequence) WithChanges(before, after input.Spec) *Sequence {
	before, after = withoutFrameFiles(before), withoutFrameFiles(after)
	if s.Independent || before == after {
		return s
	}
	changed := *s
	for _, field := range input.Fields {
		if value := *field.Value(&after); value != *field.Value(&before) {
			*field.Value(&changed.flags) = value
		}
	}
	return &changed
}

// SourceSpec returns the spec that opens the sequence again, with the directory's absolute path.
func (s *Sequence) SourceSpec() input.Spec {
	spec := s.flags
	spec.Folder, _ = filepath.Abs(s.Directory) // the directory has been read, so the working directory exists
	return spec
}

// FindFrame returns the index of the frame with the depth map at depthPath, or -1.
func (s *Sequence) FindFrame(depthPath string) int {
	index := s.recording.FindFrame(depthPath)
	return slices.IndexFunc(s.Entries, func(e Entry) bool { return e.index == index })
}

// Len returns the number of frames.
func (s *Sequence) Len() int { return len(s.Entries) }

// HasPoses reports whether any frame has a pose.
func (s *Sequence) HasPoses() bool { return s.recording.HasPoses() }

// String describes the sequence in one line.
func (s *Sequence) String() string {
	poses := "no poses"
	if s.HasPoses() {
		poses = "with poses"
	}
	return fmt.Sprintf("%d frames (%s, %s)", len(s.Entries), s.Layout, poses)
}

// Spec returns the input of frame i.
func (s *Sequence) Spec(i int) (input.Spec, error) {
	spec, _, err := input.ResolveFrame(s.flags.WithDefaults(s.inherited), s.recording, s.Entries[i].index)
	return spec, err
}

// Dependencies lists every file on disk that decides the content of frame i, except its pose.
func (s *Sequence) Dependencies(i int) []string {
	_, paths, _ := input.ResolveFrame(s.flags.WithDefaults(s.inherited), s.recording, s.Entries[i].index) // Load reports the error
	return paths
}

// Load reads frame i.
func (s *Sequence) Load(ctx context.Context, i int) (*Frame, error) {
	index := s.Entries[i].index
	loaded, err := input.LoadFrame(ctx, s.flags.WithDefaults(s.inherited), s.recording, index)
	if err != nil {
		return nil, err
	}
	frame := &Frame{Loaded: loaded, PoseDeclared: s.recording.PoseConventionDeclared}
	switch files := &s.recording.Frames[index]; {
	case files.Pose != nil:
		frame.Pose = unmirrorPose(*files.Pose, loaded.Report.Mirrored)
	case files.PoseFile != "":
		var cameraToWorld pose.Pose
		if cameraToWorld, frame.PoseError = s.recording.Reader.ReadPose(files.PoseFile); frame.PoseError == nil {
			frame.Pose = unmirrorPose(cameraToWorld, loaded.Report.Mirrored)
		}
	}
	return frame, nil
}

// Validate reports an error that is not specific to one frame, such as a wrong flag or camera file: one
// that the first and the last frame share.
func (s *Sequence) Validate(ctx context.Context) error {
	if _, first := s.Load(ctx, 0); first != nil && s.Len() > 1 {
		if _, last := s.Load(ctx, s.Len()-1); last != nil && last.Error() == first.Error() {
			return first
		}
	}
	return nil
}

// unmirrorPose returns the pose for a camera whose negative focal lengths were made positive. That
// reverses axes of the camera, so the same axes of the world are reversed too.
func unmirrorPose(p pose.Pose, mirrored [2]bool) *pose.Pose {
	for axis, reversed := range mirrored {
		if reversed {
			p.T[axis] *= -1
			for other := range 3 {
				p.R[axis][other] *= -1
				p.R[other][axis] *= -1
			}
		}
	}
	return &p
}

// TrajectoryHeader is the first line of a TUM trajectory.
const TrajectoryHeader = "# timestamp tx ty tz qx qy qz qw\n"

// WritePose writes the entry's line of a TUM trajectory.
func (e Entry) WritePose(w io.Writer, p pose.Pose) error {
	q := p.Quaternion()
	_, err := fmt.Fprintf(w, "%s %.6f %.6f %.6f %.8f %.8f %.8f %.8f\n", e.Time, p.T[0], p.T[1], p.T[2], q.Imag, q.Jmag, q.Kmag, q.Real)
	return err
}
