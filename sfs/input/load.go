package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/layout"
	"github.com/chiaro/chiaro/sfs/scene"
)

// Loaded is a frame and its provenance.
type Loaded struct {
	Frame *sfs.Frame
	// Spec names each role's file by its absolute path, and no directory.
	Spec   Spec
	Report Report
	// Dependencies lists every file on disk that the frame depends on, including manifests.
	Dependencies []string
}

// loader holds the state of one load.
type loader struct {
	Loaded
	source *resolver
	ctx    context.Context
	cancel context.CancelCauseFunc
	// imageSize is the size of the oriented image, or the depth's if there is no image.
	imageSize      Size
	imageHasColour bool
	// ignoreOrientation means that the depth lies as the sensor stored it, so that tags do not apply.
	ignoreOrientation bool
	// camera is the depth's, at the depth's size. colour is the image's own, if it has one.
	camera format.Calibration
	colour *colourCamera
}

// Load reads an input. Its errors name the file or the flag, and the cause. Without an image, the frame
// has one of NaN, which leaves every pixel out of the shading term.
func Load(ctx context.Context, spec Spec) (*Loaded, error) { return LoadArrays(ctx, spec, nil) }

// LoadFrame is [Load] for one frame of a recording. The fields of spec take precedence.
func LoadFrame(ctx context.Context, spec Spec, recording *layout.Recording, index int) (*Loaded, error) {
	source, err := resolveFrame(spec, recording, index)
	if err != nil {
		return nil, err
	}
	return source.load(ctx)
}

const noImageNote = "There is no image, so the frame is refined from depth alone."

// LoadDepth is [Load] for spec.Depth with its camera and the maps that spec names. Frame.Image is nil,
// so the frame can be scored and displayed but not refined.
func LoadDepth(ctx context.Context, spec Spec) (*Loaded, error) {
	return LoadDepthArrays(ctx, spec, nil)
}

// LoadArrays is [Load] with some rasters in memory: a path that is a key of arrays is decoded from that
// reader. No directory is searched if the depth is one of them.
func LoadArrays(ctx context.Context, spec Spec, arrays map[string]*io.SectionReader) (*Loaded, error) {
	source := newResolver(spec)
	source.reader.Memory = arrays
	if err := source.resolve(); err != nil {
		return nil, err
	}
	return source.load(ctx)
}

// LoadDepthArrays is [LoadDepth] with some rasters in memory, as for [LoadArrays].
func LoadDepthArrays(ctx context.Context, spec Spec, arrays map[string]*io.SectionReader) (*Loaded, error) {
	spec.Image = None
	loaded, err := LoadArrays(ctx, spec.WithDefaults(Spec{Mask: None, Truth: None, Confidence: None}), arrays)
	if err == nil {
		loaded.Frame.Image = nil
		loaded.Report.Notes = slices.DeleteFunc(loaded.Report.Notes, func(note string) bool { return note == noImageNote })
	}
	return loaded, err
}

// LoadIsolatedDepth reads spec.Depth with the camera and unit in spec. Unlike [LoadDepth] it does not
// search for a recording around the file, so its time does not grow with the directory's size.
func LoadIsolatedDepth(ctx context.Context, spec Spec) (*Loaded, error) {
	spec.Image = None
	return newResolver(spec).load(ctx)
}

func (r *resolver) load(ctx context.Context) (_ *Loaded, err error) {
	l := &loader{Frame: new(sfs.Frame), Spec: r.spec, source: r}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	defer l.cancel(nil)
	addOptionalMaps, err := l.startOptionalMaps()
	if err != nil {
		return nil, err
	}
	switch {
	case r.spec.IsSample():
		err = l.loadSample()
	case r.spec.Opt != "":
		err = l.loadOpt()
	default:
		err = l.loadFiles()
	}
	if err != nil {
		return nil, err
	}
	if err := addOptionalMaps(); err != nil {
		return nil, err
	}
	if err := l.measureDepth(); err != nil {
		return nil, err
	}
	if l.Spec, err = r.spec.makeAbsolute(); err != nil {
		return nil, err
	}
	for _, path := range r.listDependencies() {
		absolute, _ := filepath.Abs(path) // makeAbsolute has found the working directory
		l.Dependencies = append(l.Dependencies, absolute)
	}
	if l.Report.Files = listFileNames(l.Spec); !r.recording.Generic {
		l.Report.Layout = r.recording.Layout
	}
	return &l.Loaded, ctx.Err()
}

// listFileNames returns each role's file, relative to the deepest directory that holds the depth and the
// image. Files elsewhere get their base name.
func listFileNames(spec Spec) map[string]string {
	root := filepath.Dir(spec.Depth)
	isInside := func(path string) bool { return strings.HasPrefix(path, root+string(filepath.Separator)) }
	if isSet(spec.Image) && !isInside(spec.Image) {
		root = filepath.Dir(root)
	}
	names, pathFields := map[string]string{}, spec.pathFields()
	if pathFields == nil {
		return nil
	}
	for _, field := range Fields {
		if path := field.Value(&spec); slices.Contains(pathFields, path) {
			if names[field.Name] = filepath.Base(*path); isInside(*path) {
				names[field.Name] = filepath.ToSlash((*path)[len(root)+1:])
			}
		}
	}
	return names
}

// startRead decodes a raster concurrently. The returned function waits for it, or for the load to fail.
func (l *loader) startRead(path string, options format.DecodeOptions) func() (*format.Raster, error) {
	done := make(chan *format.Raster, 1)
	go func() {
		if raster, err := l.source.reader.ReadRaster(path, options); err != nil {
			l.cancel(err)
		} else {
			done <- raster
		}
	}()
	return func() (*format.Raster, error) {
		select {
		case raster := <-done:
			return raster, nil
		case <-l.ctx.Done():
			return nil, context.Cause(l.ctx)
		}
	}
}

func (l *loader) loadFiles() error {
	s := l.Spec
	if s.Depth == "" {
		return errors.New("an image needs a depth map to refine; name one with --depth")
	}
	waitForDepth := l.startRead(s.Depth, format.DecodeOptions{PreferDepth: true, Channel: s.DepthChannel})
	waitForImage := func() (*format.Raster, error) { return nil, nil }
	if isSet(s.Image) {
		waitForImage = l.startRead(s.Image, format.DecodeOptions{})
	}
	depth, err := waitForDepth()
	if err != nil {
		return err
	}
	if err := validateDepth(s.Depth, depth); err != nil {
		return err
	}
	image, err := waitForImage()
	if err != nil {
		return err
	}
	if image != nil && s.Depth == s.Image && depth.Channel == image.Channel {
		return fmt.Errorf("%s holds a depth map but no image; name one with --image, or give --image none", s.Depth)
	}
	if err := l.orientRasters(depth, image); err != nil {
		return err
	}
	l.Report.Depth, l.imageSize = newRasterInfo(depth.Info), sizeOf(depth.Pixels)
	if image != nil {
		if isDepthPreview(depth.Pixels, image) {
			return fmt.Errorf("%s is a picture of the depth in %s, not a photograph; name the photograph with --image, or give --image none", s.Image, s.Depth)
		}
		l.Report.Image, l.imageSize, l.imageHasColour = newRasterInfo(image.Info), sizeOf(image.Pixels), image.Channels >= 3
	}
	if err := l.loadCameras(); err != nil {
		return err
	}
	return l.convertRasters(depth, image)
}

// convertRasters sets the frame's depth and image, once the cameras are known. image may be nil.
func (l *loader) convertRasters(depth, image *format.Raster) (err error) {
	l.Frame.Camera = l.camera.Camera
	if l.Frame.Depth, err = l.convertDepth(l.Spec, depth, &l.Report); err != nil {
		return err
	}
	if image == nil {
		l.Frame.Image = sfs.NewMap(depth.Width, depth.Height, 1)
		for i := range l.Frame.Image.Values {
			l.Frame.Image.Values[i] = float32(math.NaN())
		}
		l.Report.Exposure.Value = 1
		l.Report.addNote(noImageNote)
		return nil
	}
	if l.Frame.Image, err = linearise(l.Spec, image, &l.Report); err != nil {
		return err
	}
	l.Frame.Image = l.alignImage(l.Frame.Image, bilinear)
	return nil
}

func (l *loader) loadSample() error {
	s := l.Spec
	s.Mask, s.Selection, s.Truth, s.Albedo, s.Confidence, s.Normals, s.Bind = "", "", "", "", "", "", ""
	if args := s.Args(); args != nil {
		return fmt.Errorf("%s describes your own files, but none are named; give a directory, or --depth and --image", args[0])
	}
	*l.Frame = *scene.Sample()
	l.camera.Camera = l.Frame.Camera
	sample := RasterInfo{Size: sizeOf(l.Frame.Depth), Format: "sample", Bits: 32, Float: true}
	l.Report = Report{
		Depth: sample, Image: sample,
		Unit: ResolvedValue[float64]{Value: 1}, Kind: ResolvedValue[string]{Value: ZDepth}, Invalid: ResolvedValue[[]string]{Value: []string{"0"}},
		Camera: ResolvedValue[sfs.Camera]{Value: l.Frame.Camera}, Transfer: ResolvedValue[format.Transfer]{Value: format.Linear},
		Exposure: ResolvedValue[float64]{Value: 1},
	}
	return nil
}

// startOptionalMaps starts to decode the maps besides depth and image. The returned function adds them to
// the frame, which must have its depth by then.
func (l *loader) startOptionalMaps() (func() error, error) {
	var steps []func() error
	start := func(path string, preferDepth bool, convert func(*format.Raster) (*sfs.Map, error), store func(*sfs.Map)) {
		if !isSet(path) {
			return
		}
		wait := l.startRead(path, format.DecodeOptions{PreferDepth: preferDepth})
		steps = append(steps, func() error {
			raster, err := wait()
			if err != nil {
				return err
			}
			if !l.ignoreOrientation {
				applyOrientation(raster, raster.Orientation)
			}
			m, err := convert(raster)
			store(m)
			return err
		})
	}
	s := l.Spec
	if isSet(s.Selection) {
		s.Mask = ""
	}
	start(s.Mask, false, func(r *format.Raster) (*sfs.Map, error) { return l.alignMask(convertMask(r)), nil }, func(m *sfs.Map) { l.Frame.Mask = m })
	start(s.Selection, false, func(r *format.Raster) (*sfs.Map, error) { return convertMask(r), nil }, func(m *sfs.Map) { l.Frame.Mask = m })
	start(s.Truth, true, l.convertTruth, func(m *sfs.Map) { l.Frame.Truth = m })
	start(s.Albedo, false, l.convertAlbedo, func(m *sfs.Map) { l.Frame.Albedo = m })
	start(s.Confidence, false, l.convertConfidence, func(m *sfs.Map) { l.Frame.Confidence = m })
	start(s.Normals, false, l.convertNormals, func(m *sfs.Map) { l.Frame.Normals = m })
	bindings, err := parseBindings(s.Bind)
	for _, b := range bindings {
		start(b.path, false, l.convertBinding, func(m *sfs.Map) { l.Frame = l.Frame.WithExtra(b.name, m) })
	}
	return func() error {
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// measureDepth adds the depth statistics to the report, and a note where they suggest a wrong unit.
func (l *loader) measureDepth() error {
	r, depth := &l.Report, l.Frame.Depth
	r.MedianDepth, r.ValidPixels = quantile(depth.Values, 0.5)
	if mask := l.Frame.Mask; mask != nil {
		r.MaskedMedian, _ = quantile(depth.Masked(mask).Values, 0.5)
	}
	switch {
	case r.ValidPixels == 0:
		return fmt.Errorf("%s%s has no valid depth: every pixel is %s", l.Spec.Opt, l.Spec.Depth, strings.Join(r.Invalid.Value, " or "))
	case l.Frame.Mask != nil && r.MaskedMedian == 0:
		r.addNote("The mask keeps no pixel that has a depth.")
	case r.Unit.Source != Assumed || r.Scale.Source != "":
	case r.MedianDepth > 6 || r.MedianDepth < 0.15:
		r.addNote("A median distance of %.3g m is unusual for a depth camera, so check the unit: TUM's is 0.0002, and that of the D405 and YCB is 0.0001. "+
			"A network's output may need --depth-kind inverse or relative.", r.MedianDepth)
	}
	return nil
}
