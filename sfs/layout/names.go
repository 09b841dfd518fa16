package layout

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// role is a file's function in its frame. A name with several role words has the greatest of their
// roles, so depth_image is a depth and gt_depth is a truth.
type role int

const (
	noRole role = iota
	imageRole
	depthRole
	maskRole
	truthRole
	poseRole
	cameraRole
	confidenceRole // only specific layouts assign it, since devices encode confidence differently
	roleCount
)

// roleWords name the directories and the files of each role, in order of preference.
var roleWords = [roleCount][]string{
	imageRole:      {"color", "colour", "rgb", "image", "images", "img", "gray", "grey", "ir"},
	depthRole:      {"depth", "depths"},
	maskRole:       {"mask", "masks"},
	truthRole:      {"truth", "gt"},
	poseRole:       {"pose", "poses"},
	cameraRole:     {"camera", "cameras", "intrinsics"},
	confidenceRole: {"confidence", "conf"},
}

var textExtensions = []string{".txt", ".json", ".yaml", ".yml", ".intr", ".csv", ".ini", ".conf", ".pincam"}

// accepts reports whether a file's extension suits the role.
func (r role) accepts(path string) bool {
	if r == poseRole || r == cameraRole {
		return hasExtension(path, textExtensions...)
	}
	return format.HasRasterSuffix(path)
}

var (
	digits = lazy.Regexp(`\d+`)
	// TUM names files by seconds, and Redwood's scans by a count and microseconds.
	timestampName = lazy.Regexp(`^(\d+\.\d+)$|^\d{7}-(\d{12})$`)

	cameraNames    = lazy.Regexp(`(?i)camera|intrinsic|calib|(?:^|[^a-z])(?:cam|k)(?:$|[^a-z])`)
	nonCameraNames = lazy.Regexp(`(?i)pose|extrinsic|traj|odometry|associat|groundtruth|^(?:run|imu|accelerometer)$`)
	// derivedMapNames match rasters that are neither a photograph nor a depth.
	derivedMapNames = lazy.Regexp(`(?i)normal(?:$|[^i])|albedo|shading|confidence|label|(?:^|[^a-z])(?:conf|seg)(?:$|[^a-z])`)
)

// Stem returns the base name without its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// MayHoldCamera reports whether a file in a directory is worth parsing as a calibration.
func MayHoldCamera(path string) bool {
	return hasExtension(path, textExtensions...) && !nonCameraNames().MatchString(Stem(path))
}

// IsNamedLikeCamera reports whether a file's name says that it is a calibration.
func IsNamedLikeCamera(path string) bool {
	return cameraNames().MatchString(Stem(path)) || hasExtension(path, ".intr", ".pincam")
}

// IsNamedLikeDerivedMap reports whether a raster's name says that it holds normals, albedo, shading,
// confidence or labels.
func IsNamedLikeDerivedMap(path string) bool { return derivedMapNames().MatchString(Stem(path)) }

// replaceRuns replaces each maximal run of bytes that satisfy isMember. A regular expression would take
// most of the time of listing a long recording.
func replaceRuns(text string, isMember func(byte) bool, replace func(run string) string) string {
	result := make([]byte, 0, 2*len(text))
	for start, end := 0, 0; start < len(text); start = end {
		for end < len(text) && isMember(text[end]) == isMember(text[start]) {
			end++
		}
		if isMember(text[start]) {
			result = append(result, replace(text[start:end])...)
		} else {
			result = append(result, text[start:end]...)
		}
	}
	return string(result)
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// splitRole returns a file's stem without its role words, and its role.
func splitRole(path string) (name string, found role) {
	name = replaceRuns(Stem(path), isLetter, func(word string) string {
		lowerCase := strings.ToLower(word)
		for r, words := range &roleWords {
			if slices.Contains(words, lowerCase) {
				found = max(found, role(r))
				return ""
			}
		}
		return word
	})
	return strings.Trim(name, " ._-"), found
}

// sortKey pads numbers, so that 9 sorts before 10 and equals 009.
func sortKey(name string) string {
	const zeros = "000000000000000000000000"
	return replaceRuns(name, isDigit, func(number string) string { return zeros[min(len(number), len(zeros)):] + number })
}

// nameKey is equal for the files of one frame that differ only in their role words.
func nameKey(path string) string {
	name, _ := splitRole(path)
	return sortKey(name)
}

// numberKey is equal for files with the same numbers in their names, and "" for a file without any.
func numberKey(path string) string {
	return sortKey(strings.Join(digits().FindAllString(Stem(path), -1), "-"))
}

// parseTimestamp returns the seconds in a name that is a timestamp.
func parseTimestamp(name string) (seconds float64, ok bool) {
	match := timestampName().FindStringSubmatch(name)
	if match == nil {
		return 0, false
	}
	seconds, err := strconv.ParseFloat(cmp.Or(match[1], match[2]+"e-6"), 64)
	return seconds, err == nil
}

func formatSeconds(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 6, 64) }

// frameTime returns [Frame.Time] for a frame's name and index.
func frameTime(name string, index int) string {
	if seconds, ok := parseTimestamp(name); ok {
		return formatSeconds(seconds)
	}
	if numbers := digits().FindAllString(name, -1); len(numbers) == 1 {
		return cmp.Or(strings.TrimLeft(numbers[0], "0"), "0")
	}
	return strconv.Itoa(index)
}

// frameName returns [Frame.Name] for a depth map that a manifest lists.
func frameName(depthPath string) string {
	return cmp.Or(strings.Trim(Stem(depthPath), `. /\`), "frame")
}

// number returns the frame number, or -1 if Time is a timestamp.
func (f *Frame) number() int {
	if number, err := strconv.Atoi(f.Time); err == nil {
		return number
	}
	return -1
}
