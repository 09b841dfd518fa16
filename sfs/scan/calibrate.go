package scan

import (
	"context"
	"fmt"
	"image"
	"slices"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/tracking"
)

// Calibration is what a sample of the frames shows about the whole sequence.
type Calibration struct {
	// ColorCamera is nil unless the images were found not to be registered to the depth.
	ColorCamera *tracking.ColorCamera
	// Convention is that of the given poses.
	Convention tracking.Convention
	// PoseError, if set, says why tracking ignores all given poses but the first.
	PoseError error

	// ColorCamera applies to frames with this geometry.
	geometry frameGeometry
}

type frameGeometry struct {
	camera    sfs.Camera
	imageSize image.Point
}

func getGeometry(f *sfs.Frame) frameGeometry {
	return frameGeometry{f.Camera, image.Pt(f.Image.Width, f.Image.Height)}
}

// getColorCamera returns the colour camera of a frame, or nil if its image is registered.
func (c *Calibration) getColorCamera(f *sfs.Frame) *tracking.ColorCamera {
	if getGeometry(f) != c.geometry {
		return nil
	}
	return c.ColorCamera
}

// Describe returns a sentence for each way in which the frames are not read as they were given.
func (c *Calibration) Describe() (sentences []string) {
	if c.PoseError != nil {
		sentences = append(sentences, fmt.Sprintf("Only the first given pose is used: %v.", c.PoseError))
	}
	if c.Convention != (tracking.Convention{}) {
		sentences = append(sentences, fmt.Sprintf("The poses are read as %s, since overlapping frames then agree.", c.Convention))
	}
	if color := c.ColorCamera; color != nil {
		sentences = append(sentences, fmt.Sprintf("The images are not registered to the depth. Their camera is estimated as fx %.1f, fy %.1f, cx %.1f, cy %.1f, %.0f mm from the depth camera.",
			color.Camera.Fx, color.Camera.Fy, color.Camera.Cx, color.Camera.Cy, 1000*color.DepthToColor.TranslationNorm()))
	}
	return sentences
}

// maxEdgeSampleCount is the number of frames from which a colour camera is estimated.
const maxEdgeSampleCount = 10

// selectSamples returns the indices of 12 to 20 frames, or of all if there are fewer: groups spread over
// the sequence, with growing gaps within a group, so that some pairs both overlap and differ at any frame rate.
func selectSamples(frameCount int) (indices []int) {
	groupCount := min(max(frameCount/12, 3), 5)
	for group := range groupCount {
		offsets := []int{0, 1, 4, 14}
		if frameCount <= groupCount*offsets[3] {
			offsets = []int{0, 1, 2, 3}
		}
		for _, offset := range offsets {
			indices = append(indices, min(group*frameCount/groupCount+offset, frameCount-1))
		}
	}
	slices.Sort(indices)
	return slices.Compact(indices)
}

// calibrate sets p.calibration. It fails if the given poses contradict the frames and are to be fused as they are.
func (p *pipeline) calibrate(ctx context.Context) error {
	type sample struct {
		edges    *tracking.EdgeSample
		geometry frameGeometry
		frame    *tracking.Frame
		pose     pose.Pose
	}
	indices := selectSamples(p.frames.Len())
	var (
		edges  []*tracking.EdgeSample
		frames []*tracking.Frame
		poses  []pose.Pose
	)
	for s := range parallel.Ordered(ctx, len(indices), getReadAhead(), func(ctx context.Context, i int) (s sample) {
		loaded, err := p.frames.Load(ctx, indices[i])
		if err != nil {
			return s // the later passes report it
		}
		// A colour camera that the user or the data set states is never replaced.
		if i*maxEdgeSampleCount%len(indices) < maxEdgeSampleCount && loaded.Spec.ImageCamera == "" && loaded.Spec.ImagePose == "" {
			s.edges, s.geometry = tracking.NewEdgeSample(loaded.Frame), getGeometry(loaded.Frame)
		}
		if loaded.Pose != nil {
			s.frame, s.pose = tracking.NewFrame(p.clipFrame(loaded.Frame), nil), *loaded.Pose
		}
		return s
	}) {
		if s.edges != nil {
			edges, p.calibration.geometry = append(edges, s.edges), s.geometry
		}
		if s.frame != nil && !s.frame.IsEmpty() {
			frames, poses = append(frames, s.frame), append(poses, s.pose)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	p.calibration.ColorCamera = tracking.EstimateColorCamera(edges)
	switch convention, err := tracking.DetectConvention(frames, poses); {
	case err == nil:
		p.calibration.Convention = convention
	case p.Track:
		p.calibration.PoseError = err
	default:
		return fmt.Errorf("%w; check the depth's unit, the camera and the order of the poses, or estimate them with --track", err)
	}
	return nil
}
