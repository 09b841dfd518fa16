package energy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/raster"
	"github.com/chiaro/chiaro/sfs/registration"
)

// Inputs is a frame on a back end, at the size of the result. It is immutable, reference-counted and
// safe for concurrent use, and is shared by all runs that differ only in options outside its Key.
type Inputs struct {
	*compute.Workspace
	Backend compute.Backend
	// Source is the frame as it was given. Frame is the same, unless the result is smaller than the
	// depth: then its depth, confidence and camera are downsampled to the result's size.
	Source, Frame *Frame
	Key           InputKey
	Camera        camera.Pinhole
	// Registration has been undone in Image and Albedo.
	Registration registration.Transform

	// Depth is resampled by nearest neighbour, and 0 in holes and outside the mask and the range.
	Depth *compute.DeviceImage
	Image [3]*compute.DeviceImage // 0 where unknown
	Known *compute.DeviceImage    // 1 where the image has a colour
	// These are nil where the frame has none. Scored is 1 at the pixels that errors are taken over.
	Albedo        [3]*compute.DeviceImage
	Previous      *compute.DeviceImage
	Truth, Scored *compute.DeviceImage

	PixelCount float64 // of the pixels with depth
	Distance   float64 // the geometric mean of their depths
	Exposure   float64 // the mean of their known luminances, or 0

	scope      *compute.Scope // owns the images above
	cache      sync.Map       // of releasers, by name
	references atomic.Int32
}

// InputKey holds the options on which the inputs depend.
type InputKey struct {
	Width, Height      int
	FillHoles          int
	MinDepth, MaxDepth float64
	// Registration is undone in the image and the albedo. With EstimatesRegistration, an estimate replaces it.
	Registration          registration.Transform
	EstimatesRegistration bool
}

// NewInputs uploads a valid frame. The caller releases the result.
func NewInputs(source *Frame, key InputKey, backend compute.Backend) (*Inputs, error) {
	estimate := make(chan registration.Transform, 1)
	if key.EstimatesRegistration { // during the upload
		go func() { estimate <- registration.Estimate(source.Depth, source.Image, source.Camera.Fx) }()
	} else {
		estimate <- key.Registration
	}
	f, intrinsics := source, source.Camera.Scaled(float64(key.Width)/float64(source.Depth.Width), float64(key.Height)/float64(source.Depth.Height))
	if key.Width*key.Height < source.Depth.Width*source.Depth.Height {
		f = new(*source)
		f.Depth, f.Camera = downsampleDepth(source.Depth, source.Camera, key.Width, key.Height), intrinsics
		if f.Confidence != nil {
			f.Confidence = f.Confidence.Resize(key.Width, key.Height)
		}
	}
	depth := prepareDepth(f, key)
	workspace, err := compute.NewWorkspace(backend, key.Width, key.Height, depth.Values)
	if err != nil {
		<-estimate // which reads the frame
		return nil, err
	}
	defer workspace.Close() // the images keep it open
	s := workspace.Scope()
	in := &Inputs{Workspace: workspace, Backend: backend, Source: source, Frame: f, Key: key, Camera: intrinsics, scope: s}

	raw := s.Upload(depth.Values)
	waitForDepth := kernel.CleanDepth{Depth: raw, Near: key.MinDepth, Far: key.MaxDepth}.Queue(s)
	s.Drop(raw)
	resized := f.Image.Resize(key.Width, key.Height)
	image := uploadColour(s, resized) // which is right for most frames
	if in.Registration = <-estimate; in.Registration != registration.Identity() {
		s.Drop(append(image.Image[:], image.Known)...)
		image = uploadColour(s, in.Align(resized))
		coverage := s.Upload(in.Registration.ComputeCoverage(key.Width, key.Height, source.Depth.Width, source.Depth.Height).Values)
		defer s.Drop(coverage, image.Known)
		image.Known = kernel.Blank{Depth: coverage, Value: image.Known}.Run(s).Value
	}
	valid := waitForDepth()
	in.Depth, in.PixelCount, in.Distance = valid.Depth, valid.Count, math.Exp(valid.LogSum/valid.Count)
	in.Image, in.Known = image.Image, image.Known
	if sums := (kernel.Exposure{Depth: in.Depth, Known: in.Known, Image: in.Image}).Run(s); sums.Count > 0 {
		in.Exposure = sums.Brightness / sums.Count
	}
	if f.Albedo != nil {
		albedo := uploadColour(s, in.Align(f.Albedo))
		in.Albedo = albedo.Image
		s.Drop(albedo.Known)
	}
	if f.Previous != nil {
		in.Previous = uploadDenseDepth(s, f.Previous)
	}
	if f.Truth != nil {
		in.Truth = uploadDenseDepth(s, f.Truth)
		in.Scored = kernel.Scored{Truth: in.Truth, Camera: in.Camera.Array()}.Run(s).Scored
	}
	if err = workspace.Err(); err == nil && in.PixelCount == 0 {
		err = explainEmptyDepth(f, key)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return in.Retain(), nil
}

// prepareDepth returns the masked depth at the size of the result. Its holes may have any marker.
func prepareDepth(f *Frame, key InputKey) *raster.Map {
	depth := fillHoles(f.Depth, f.Camera, key.FillHoles).Masked(f.Mask)
	if depth.Width == key.Width && depth.Height == key.Height {
		return depth
	}
	return depth.Nearest(key.Width, key.Height).Masked(f.Mask)
}

// uploadDenseDepth uploads a depth that is not confined to the input's valid pixels.
func uploadDenseDepth(s *compute.Scope, m *raster.Map) *compute.DeviceImage {
	raw := s.Upload(m.Nearest(s.Width, s.Height).Values)
	defer s.Drop(raw)
	return kernel.KeepFinite{Depth: raw}.Run(s).Depth
}

// Align resizes a map in the image's view to the result's size, and undoes the registration.
func (in *Inputs) Align(m *raster.Map) *raster.Map {
	return in.Registration.Align(m.Resize(in.Width, in.Height), in.Source.Depth.Width, in.Source.Depth.Height)
}

// uploadColour uploads a grey or RGB map of the scope's size as RGB.
func uploadColour(s *compute.Scope, m *raster.Map) kernel.CleanImageResult {
	var raw [3]*compute.DeviceImage
	for c := range raw {
		if raw[c] = raw[0]; c < m.Channels {
			raw[c] = s.Upload(m.Plane(c))
		}
	}
	defer s.Drop(raw[:]...)
	clean := kernel.CleanImage{Image: raw}.Run(s)
	for c := m.Channels; c < len(raw); c++ {
		s.Drop(clean.Image[c])
		clean.Image[c] = clean.Image[0]
	}
	return clean
}

func explainEmptyDepth(f *Frame, key InputKey) error {
	hasDepth := func(m *raster.Map) bool { return slices.ContainsFunc(m.Values, raster.IsDepth) }
	switch {
	case !hasDepth(f.Depth):
		return errors.New("the depth map has no valid pixel")
	case !hasDepth(prepareDepth(f, key)):
		return errors.New("the mask leaves no pixel with depth")
	}
	return fmt.Errorf("no pixel has a depth between min-depth %g and max-depth %g metres", key.MinDepth, key.MaxDepth)
}

// Retain adds a reference to the inputs and returns them.
func (in *Inputs) Retain() *Inputs {
	in.references.Add(1)
	return in
}

// Release drops a reference, unless in is nil. The last one releases the images and the cache.
func (in *Inputs) Release() {
	if in == nil || in.references.Add(-1) != 0 {
		return
	}
	for _, entry := range in.cache.Range {
		entry.(releaser).Release()
	}
	in.scope.Close()
}

// Zoom returns the number of the result's pixels along one pixel of the frame's depth.
func (in *Inputs) Zoom() float64 {
	return math.Sqrt(float64(in.Width*in.Height) / float64(in.Frame.Depth.Width*in.Frame.Depth.Height))
}

// Footprint returns the width of a pixel of the result at Distance, in metres.
func (in *Inputs) Footprint() float64 { return in.Distance / in.Camera.Fx }

// Extra returns the channels of an extra input, resized with a tent filter and with 0 in place of
// NaN and infinities, or nil if the frame has none. The inputs own them.
func (in *Inputs) Extra(name string) []*compute.DeviceImage {
	return in.uploadOnce("extra/"+name, in.Frame.Extra[name], in.resize)
}

// Confidence is [Inputs.Extra] for the frame's confidence map.
func (in *Inputs) Confidence() []*compute.DeviceImage {
	return in.uploadOnce("confidence", in.Frame.Confidence, in.resize)
}

// Normals is [Inputs.Extra] for the frame's normal map, which is in the image's view and is aligned with it.
func (in *Inputs) Normals() []*compute.DeviceImage {
	return in.uploadOnce("normals", in.Frame.Normals, in.Align)
}

func (in *Inputs) resize(m *raster.Map) *raster.Map { return m.Resize(in.Width, in.Height) }

func (in *Inputs) uploadOnce(name string, m *raster.Map, resample func(*raster.Map) *raster.Map) []*compute.DeviceImage {
	if m == nil {
		return nil
	}
	return Cached(in, name, 0, func(s *compute.Scope) (channels []*compute.DeviceImage) {
		resized := resample(m)
		for c := range resized.Channels {
			raw := s.Upload(resized.Plane(c))
			channels = append(channels, kernel.CleanValue{Value: raw}.Run(s).Value)
			s.Drop(raw)
		}
		return channels
	})
}

// SensorDepth returns the sensor's own surface: Depth, or its bilinear interpolation where the
// result is larger. Every "input" and "before" is measured on it. The inputs own it.
func (in *Inputs) SensorDepth() *compute.DeviceImage {
	if in.Zoom() == 1 {
		return in.Depth
	}
	return Cached(in, "sensor depth", 0, func(s *compute.Scope) *compute.DeviceImage {
		return in.UploadSensorSized(s, in.SensorMap())
	})
}

// UploadSensorSized interpolates a depth of the sensor's size bilinearly, at the pixels that have depth.
func (in *Inputs) UploadSensorSized(s *compute.Scope, depth *raster.Map) *compute.DeviceImage {
	upsampled := s.Upload(ResampleDepth(depth, in.Frame.Camera, in.Width, in.Height).Values)
	return kernel.Blank{Depth: in.Depth, Value: upsampled}.Run(s).Value
}

// SensorMap returns the frame's depth at its own size, with the holes filled that the options ask for.
func (in *Inputs) SensorMap() *raster.Map {
	return fillHoles(in.Frame.Depth, in.Frame.Camera, in.Key.FillHoles)
}

// AtSensorSize returns the inputs of the same frame at the size of its depth, which may be in itself.
// They are created once, so that their cache survives too, and in owns them. Only the solver calls it.
func (in *Inputs) AtSensorSize() (*Inputs, error) {
	const name = "sensor size"
	if in.Zoom() == 1 {
		return in, nil
	}
	if cached, ok := in.cache.Load(name); ok {
		return cached.(*Inputs), cached.(*Inputs).Err()
	}
	key := in.Key
	key.Width, key.Height = in.Source.Depth.Width, in.Source.Depth.Height
	key.Registration, key.EstimatesRegistration = in.Registration, false
	small, err := NewInputs(in.Source, key, in.Backend)
	if err == nil {
		in.cache.Store(name, small)
	}
	return small, err
}

// ComputeNormals returns the unit normals of a depth.
func (in *Inputs) ComputeNormals(s *compute.Scope, depth *compute.DeviceImage) [3]*compute.DeviceImage {
	return kernel.Normals{Depth: depth, Camera: in.Camera.Array(), Limit: camera.StepSlope}.Run(s).Normal
}

// ComputeAlbedo returns the frame's known albedo, or else the image divided by a shading.
func (in *Inputs) ComputeAlbedo(s *compute.Scope, shading *compute.DeviceImage) [3]*compute.DeviceImage {
	if in.Albedo[0] != nil {
		return in.Albedo
	}
	const minShading = 0.05 // times the exposure; it keeps the albedo finite in shadow
	return kernel.Albedo{Image: in.Image, Shading: shading, Floor: max(minShading*in.Exposure, 1e-12)}.Run(s).Albedo
}
