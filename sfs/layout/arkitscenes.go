package layout

import (
	"fmt"
	"strings"
)

// ARKitScenes: lowres_depth/, lowres_wide/, confidence/ and lowres_wide_intrinsics/, each named
// VIDEO_SECONDS, and lowres_wide.traj.
func init() { definitions = append(definitions, definition{"ARKitScenes", specific, listARKitScenes}) }

// arkitScenesTolerance is below the 16.7 ms between frames. The names of one frame differ by up to 1 ms.
const arkitScenesTolerance = 0.005

func listARKitScenes(root *directory) (*Recording, error) {
	if !root.has("lowres_depth") {
		return nil, nil
	}
	list := func(name string) timeline[string] {
		var stamps []timestamped[string]
		for _, path := range root.subdirectory(name).files {
			stem := Stem(path)
			if seconds, ok := parseTimestamp(stem[strings.LastIndexByte(stem, '_')+1:]); ok {
				stamps = append(stamps, timestamped[string]{seconds, path})
			}
		}
		return newTimeline(stamps)
	}
	images, confidences, cameras := list("lowres_wide"), list("confidence"), list("lowres_wide_intrinsics")
	r := &Recording{TrajectoryFile: root.file("lowres_wide.traj"), Defaults: arkitDefaults, poseTolerance: arkitScenesTolerance}
	for _, depth := range list("lowres_depth") {
		f := Frame{Name: frameName(depth.value), Time: formatSeconds(depth.seconds), Depth: depth.value}
		f.Image, _ = images.nearest(depth.seconds, arkitScenesTolerance)
		f.Confidence, _ = confidences.nearest(depth.seconds, arkitScenesTolerance)
		if f.CameraFile, _ = cameras.nearest(depth.seconds, arkitScenesTolerance); f.CameraFile == "" && cameras != nil {
			f.Err = fmt.Errorf("%s has no .pincam of the same time", f.Depth)
		}
		r.Frames = append(r.Frames, f)
	}
	return r, nil
}
