package sequence

import (
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

var RotateLight = rotateLight

// NewExactTemporalState returns the state of a frame's unrefined depth.
func NewExactTemporalState(f *sfs.Frame, l sfs.Light, cameraToWorld *pose.Pose) *TemporalState {
	return &TemporalState{f.Depth, f.Camera, l, cameraToWorld}
}
