package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
)

// TUM RGB-D: depth.txt and rgb.txt list timestamps and files.
func init() { definitions = append(definitions, definition{"TUM", specific, listTUM}) }

// tumUnit is the metres per count of TUM's 16-bit depth.
const tumUnit = 1.0 / 5000

func listTUM(root *directory) (*Recording, error) {
	depthList, imageList := root.file("depth.txt"), root.file("rgb.txt")
	if depthList == "" || imageList == "" {
		return nil, nil
	}
	depths, err := readFileList(root, depthList)
	if err != nil {
		return nil, err
	}
	images, err := readFileList(root, imageList)
	if err != nil {
		return nil, err
	}
	r := &Recording{Manifests: []string{depthList, imageList}, Defaults: Defaults{IntegerUnit: tumUnit}}
	for _, depth := range depths {
		image, _ := images.nearest(depth.seconds, timeTolerance)
		r.Frames = append(r.Frames, Frame{Name: frameName(depth.value), Time: formatSeconds(depth.seconds), Depth: depth.value, Image: image})
	}
	if !slices.ContainsFunc(r.Frames, hasImage) {
		return nil, fmt.Errorf("no time in %s is within %g s of one in rgb.txt", depthList, timeTolerance)
	}
	return r, nil
}

// readFileList reads lines of a timestamp and a path.
func readFileList(root *directory, path string) (timeline[string], error) {
	var stamps []timestamped[string]
	err := root.reader.ScanLines(path, func(line string) error {
		separator := max(strings.IndexAny(line, " \t,"), 0)
		seconds, err := format.ParseNumbers(line[:separator])
		if err != nil || len(seconds) != 1 {
			return fmt.Errorf("%.40q is not a time and a file", line)
		}
		stamps = append(stamps, timestamped[string]{seconds[0], root.resolve(strings.TrimLeft(line[separator:], " \t,"))})
		return nil
	})
	if err == nil && stamps == nil {
		err = fmt.Errorf("%s lists no files", path)
	}
	return newTimeline(stamps), err
}
