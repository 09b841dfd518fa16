package layout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// filesByRole holds the files of all frames.
type filesByRole [roleCount][]string

func groupBy(paths []string, key func(path string) string) map[string][]string {
	groups := map[string][]string{}
	for _, path := range paths {
		k := key(path)
		groups[k] = append(groups[k], path)
	}
	return groups
}

// newMatcher returns a function that finds a depth map's files among paths. Files match by name without
// role words; if no file does, by the numbers in the name; and images also by the nearest timestamp.
func newMatcher(r role, paths []string, depths map[string][]string) func(depthPath string) []string {
	byName := groupBy(paths, nameKey)
	var byNumber map[string][]string
	if !slices.ContainsFunc(slices.Collect(maps.Keys(byName)), func(key string) bool { return depths[key] != nil }) {
		byNumber = groupBy(paths, numberKey)
		delete(byNumber, "")
	}
	var stamps []timestamped[string]
	for i := 0; r == imageRole && i < len(paths); i++ {
		name, _ := splitRole(paths[i])
		if seconds, ok := parseTimestamp(name); ok {
			stamps = append(stamps, timestamped[string]{seconds, paths[i]})
		}
	}
	byTime := newTimeline(stamps)
	return func(depthPath string) []string {
		if len(paths) == 0 {
			return nil
		}
		name, _ := splitRole(depthPath)
		found := byName[sortKey(name)]
		if byNumber != nil { // no file matches by name
			found = byNumber[numberKey(depthPath)]
		}
		if found != nil {
			return found
		}
		if seconds, ok := parseTimestamp(name); ok {
			if path, ok := byTime.nearest(seconds, timeTolerance); ok {
				return []string{path}
			}
		}
		return nil
	}
}

// pairFiles returns a frame for each depth map, in natural order.
func pairFiles(files filesByRole) (frames []Frame) {
	depths := groupBy(files[depthRole], nameKey)
	var matchers [roleCount]func(string) []string
	for r := imageRole; r < roleCount; r++ {
		matchers[r] = newMatcher(r, files[r], depths)
	}
	for _, key := range slices.Sorted(maps.Keys(depths)) {
		var f Frame
		match := func(r role) string {
			paths := matchers[r](depths[key][0])
			if len(paths) > 1 {
				f.Err = fmt.Errorf("%s could both be one frame's %s; move one of them", strings.Join(paths[:2], " and "), roleWords[r][0])
			}
			return cmp.Or(paths...)
		}
		f.Depth, f.Image, f.Mask, f.Truth = match(depthRole), match(imageRole), match(maskRole), match(truthRole)
		if f.Confidence, f.PoseFile = match(confidenceRole), match(poseRole); key != "" {
			f.CameraFile = match(cameraRole)
		}
		name, _ := splitRole(f.Depth)
		f.Name, f.Time = cmp.Or(name, "frame"), frameTime(name, len(frames))
		frames = append(frames, f)
	}
	return frames
}

func hasImage(f Frame) bool { return f.Image != "" }
