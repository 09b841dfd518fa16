// Package evaluation reads depth files of any method and scores them with [metrics], for one frame
// or for a data set.
package evaluation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/manifest"
	"github.com/chiaro/chiaro/sfs/metrics"
)

// InputName is the name of the sensor's depth in a table.
const InputName = "input"

// Source is a method's depth file, or its directory of results.
type Source struct {
	Name, Path string
	Alignment  metrics.Alignment
}

// ParseSources parses arguments of the form [NAME=]PATH, where both parts may contain "=". Without
// a name, a source takes its file's stem, or its path if stems repeat.
func ParseSources(args []string) ([]Source, error) {
	sources, stemCounts := make([]Source, len(args)), map[string]int{}
	for i, arg := range args {
		var err error
		if sources[i], err = parseSource(arg); err != nil {
			return nil, err
		}
		stemCounts[deriveName(sources[i].Path)]++
	}
	for i := range sources {
		if source := &sources[i]; source.Name == "" {
			if source.Name = deriveName(source.Path); stemCounts[source.Name] > 1 {
				source.Name = filepath.Clean(source.Path)
			}
		}
		if slices.ContainsFunc(sources[:i], func(other Source) bool { return other.Name == sources[i].Name }) {
			return nil, fmt.Errorf("two results are called %q; name them as NAME=PATH", sources[i].Name)
		}
	}
	return sources, nil
}

// parseSource splits at the first "=" that leaves an existing path.
func parseSource(arg string) (Source, error) {
	for path, found := arg, true; found; _, path, found = strings.Cut(path, "=") {
		if _, err := os.Stat(path); err == nil {
			return Source{Name: strings.TrimSuffix(arg[:len(arg)-len(path)], "="), Path: path}, nil
		}
	}
	return Source{}, fmt.Errorf("%s: no such file or directory", arg[strings.LastIndexByte(arg, '=')+1:])
}

func deriveName(path string) string {
	absolute, _ := filepath.Abs(path) // path exists, so the working directory is known
	if isDirectory(path) {
		return filepath.Base(absolute)
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// ScoreFrame scores depths against the frame's true depth, within the frame's mask.
func ScoreFrame(frame *sfs.Frame, methods []metrics.Method) ([]metrics.Row, error) {
	if frame.Truth == nil {
		return nil, errNoTruth
	}
	camera := frame.Camera
	if !frame.Truth.SameSize(frame.Depth) {
		camera = camera.Scaled(float64(frame.Truth.Width)/float64(frame.Depth.Width), float64(frame.Truth.Height)/float64(frame.Depth.Height))
	}
	reference, err := metrics.NewReference(frame.Truth, camera, frame.Mask)
	if err != nil {
		return nil, err
	}
	return metrics.Compare(reference, methods, metrics.NoAlignment)
}

var errNoTruth = errors.New("there is no true depth")

// LoadDepth reads a method's depth for a frame, from a file or an output directory, in metres and otherwise unchanged. An integer file
// has the unit of the frame's depth if that is integer too. Any depth but one of Chiaro's, which is
// undistorted already, is undistorted as the frame's is.
func LoadDepth(ctx context.Context, path string, frame *input.Loaded) (*sfs.Map, error) {
	path, err := resolveDepthPath(path)
	if err != nil {
		return nil, err
	}
	spec := input.Spec{Camera: frame.Spec.Camera, CameraSize: frame.Spec.CameraSize}
	if report := frame.Report; isInteger(path) && !report.Depth.Float && report.Kind.Value != input.Disparity {
		spec.DepthUnit = fmt.Sprint(report.Unit.Value)
	}
	return loadResult(ctx, path, spec, input.LoadIsolatedDepth)
}

// resolveDepthPath returns path or, for a directory, the depth file in it.
func resolveDepthPath(path string) (string, error) {
	if !isDirectory(path) {
		return path, nil
	}
	if file := findDepthFile(filepath.Join(path, "depth")); file != "" {
		return file, nil
	}
	return "", fmt.Errorf("%s has no depth.npy or other depth file", path)
}

// FindResult returns the depth file that a directory holds for the frame of the given name, or "". The
// directory has either one result, or those of a data set.
func FindResult(directory, frameName string) string {
	return findDepthFile(append(listResultStems(directory, frameName), filepath.Join(directory, "depth"))...)
}

// listResultStems returns the paths, without an extension, of a frame's depth among a data set's results.
func listResultStems(directory, frameName string) []string {
	return []string{filepath.Join(directory, frameName, "depth"), filepath.Join(directory, frameName)}
}

func isInteger(path string) bool {
	info, err := new(format.Reader).ReadInfo(path, format.DecodeOptions{PreferDepth: true})
	return err == nil && !info.Float
}

// loadResult reads the depth at path with the camera and unit of spec.
func loadResult(ctx context.Context, path string, spec input.Spec, load func(context.Context, input.Spec) (*input.Loaded, error)) (*sfs.Map, error) {
	spec.Depth, spec.DepthKind = path, input.ZDepth
	if manifest.IsOutput(path) {
		// A plain camera beside the result also gives the unit of its depth.png.
		spec.Camera, spec.CameraSize = "", ""
		for _, name := range []string{export.CameraFile, export.AlternateCameraFile} {
			if camera := filepath.Join(filepath.Dir(path), name); manifest.IsOutput(camera) {
				spec.Camera = camera
			}
		}
		if !isInteger(path) {
			spec.DepthUnit = "m"
		}
	}
	loaded, err := load(ctx, spec)
	if err != nil {
		return nil, err
	}
	return loaded.Frame.Depth, nil
}

// findDepthFile returns the first of the paths that exists with a raster's extension, or "". Float
// formats come first, and a result of Chiaro before the input that it lies beside.
func findDepthFile(stems ...string) string {
	var found []string
	for _, stem := range stems {
		for _, extension := range append([]string{".npy", ".exr", ".pfm"}, format.RasterExtensions()...) {
			if info, err := os.Stat(stem + extension); err == nil && !info.IsDir() {
				found = append(found, stem+extension)
			}
		}
	}
	if len(found) == 0 {
		return ""
	}
	return found[max(slices.IndexFunc(found, manifest.IsOutput), 0)]
}

// EvaluateFiles scores depth files, or directories with a depth.npy, against spec.Truth. It uses the
// spec's camera, mask and depth unit. The unit is that of the integer files, or of all files if none
// is integer. The report is that of the true depth.
func EvaluateFiles(ctx context.Context, spec input.Spec, sources []Source) ([]metrics.Row, *input.Report, error) {
	paths := []string{spec.Truth}
	for _, source := range sources {
		path, err := resolveDepthPath(source.Path)
		if err != nil {
			return nil, nil, err
		}
		paths = append(paths, path)
	}
	anyInteger := slices.ContainsFunc(paths, isInteger)
	newSpec := func(path string) input.Spec {
		fileSpec := input.Spec{Depth: path, Camera: spec.Camera, CameraSize: spec.CameraSize}
		if !anyInteger || isInteger(path) {
			fileSpec.DepthUnit = spec.DepthUnit
		}
		return fileSpec
	}
	truthSpec := newSpec(spec.Truth)
	truthSpec.Mask = spec.Mask
	truth, err := input.LoadDepth(ctx, truthSpec)
	if err != nil {
		return nil, nil, err
	}
	methods := make([]metrics.Method, len(sources))
	for i, source := range sources {
		methods[i] = metrics.Method{Name: source.Name, Depth: truth.Frame.Depth, Alignment: source.Alignment}
		if paths[i+1] == spec.Truth { // which may be disparity or ray lengths
			continue
		}
		if methods[i].Depth, err = loadResult(ctx, paths[i+1], newSpec(paths[i+1]), input.LoadDepth); err != nil {
			return nil, nil, err
		}
	}
	truth.Frame.Truth = truth.Frame.Depth
	rows, err := ScoreFrame(truth.Frame, methods)
	return rows, &truth.Report, err
}
