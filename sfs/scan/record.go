package scan

import (
	"cmp"
	"io"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/sequence"
	"github.com/chiaro/chiaro/sfs/simplify"
	"github.com/chiaro/chiaro/sfs/tracking"
)

// RunRecord is the content of a model's run.json. The keys that it shares with [export.RunRecord]
// have the same meaning, so either can supply the settings of another run.
type RunRecord struct {
	Version       int           `json:"version"`
	Input         input.Spec    `json:"input"`
	AbsoluteInput input.Spec    `json:"absolute_input,omitzero"`
	Assumed       input.Report  `json:"assumed"`
	Settings      sfs.Options   `json:"settings"`
	Backend       string        `json:"backend"`
	Fusion        FusionRecord  `json:"fusion"`
	Notes         []string      `json:"notes,omitempty"`
	Frames        []FrameRecord `json:"frames"`
}

// FusionRecord holds the settings of fusion, and what calibration and tracking found.
type FusionRecord struct {
	VoxelSize  float64         `json:"voxel"`
	Truncation float64         `json:"truncation"`
	Refine     bool            `json:"refine"`
	Track      bool            `json:"track"`
	Simplify   simplify.Target `json:"simplify,omitzero"`
	// PoseFile is the file that replaced the sequence's poses, as the user named it.
	PoseFile       string              `json:"poses,omitempty"`
	PoseConvention tracking.Convention `json:"pose_convention"`
	// ColorCamera and DepthToColor, the rows of a 3x4 matrix, are set if they were estimated.
	ColorCamera  *sfs.Camera  `json:"image_camera,omitempty"`
	DepthToColor [][4]float64 `json:"image_pose,omitempty"`
	// Loops holds pairs of indices into the frames, and Chi2 the adjustment's cost by iteration.
	Loops [][2]int  `json:"loops,omitempty"`
	Chi2  []float64 `json:"chi2,omitempty"`
}

// FrameRecord is the outcome for one frame.
type FrameRecord struct {
	Name      string   `json:"name"`
	Fused     bool     `json:"fused"`
	Error     string   `json:"error,omitempty"`
	Tracked   bool     `json:"tracked"`
	Keyframe  bool     `json:"keyframe,omitempty"`
	Residual  float64  `json:"residual_metres,omitempty"`
	DepthOnly bool     `json:"depth_only"`
	Notes     []string `json:"notes,omitempty"`
}

// BuildRunRecord returns the record of a finished run over the sequence.
func (m *Model) BuildRunRecord(s *sequence.Sequence) *RunRecord {
	p, trajectory := m.pipeline, m.Trajectory()
	record := &RunRecord{
		Version: export.RunVersion, Input: s.SourceSpec(), Settings: p.Options, Backend: p.Backend.Name(), Notes: p.calibration.Describe(),
		Fusion: FusionRecord{
			VoxelSize: m.volume.Grid().VoxelSize, Truncation: cmp.Or(p.Grid.Truncation, fusion.DefaultTruncation),
			Refine: !p.Raw, Track: trajectory != nil, PoseConvention: p.calibration.Convention,
		},
	}
	if color := p.calibration.ColorCamera; color != nil {
		record.Fusion.ColorCamera = &color.Camera
		for i, row := range color.DepthToColor.R {
			record.Fusion.DepthToColor = append(record.Fusion.DepthToColor, [4]float64{row[0], row[1], row[2], color.DepthToColor.T[i]})
		}
	}
	if trajectory != nil {
		record.Fusion.Loops, record.Fusion.Chi2 = trajectory.Loops, trajectory.Chi2
	}
	for i, r := range m.FrameResults() {
		frame := FrameRecord{Name: s.Entries[i].Name, Fused: r.isFused(), Tracked: r.Tracked && r.isFused(), DepthOnly: r.DepthOnly, Notes: r.Notes}
		if !r.isFused() {
			frame.Error = r.SkipReason.Error()
		} else if trajectory != nil {
			frame.Keyframe, frame.Residual = trajectory.Frames[i].Keyframe, trajectory.Frames[i].Residual
		}
		record.Frames = append(record.Frames, frame)
	}
	return record
}

// ListDepthOnlyFrames returns the names of the fused frames that were refined without their shading.
func (r *RunRecord) ListDepthOnlyFrames() (names []string) {
	for _, frame := range r.Frames {
		if frame.Fused && frame.DepthOnly {
			names = append(names, frame.Name)
		}
	}
	return names
}

// ComputeRunID returns the [export.Writer.RunID] of the model: equal for runs with the same result.
func (r *RunRecord) ComputeRunID() string { return export.ComputeDigest(r) }

// File returns the record as a file, with the input's paths relative to it.
func (r *RunRecord) File(path string) export.File {
	return export.File{Path: path, Write: func(w io.Writer) error {
		stored := *r
		stored.Input, stored.AbsoluteInput = export.MakeRelative(r.Input, path), r.Input
		return format.WriteJSON(w, stored)
	}}
}
