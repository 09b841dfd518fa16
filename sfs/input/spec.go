package input

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/layout"
)

// Spec names an input. Each field holds what a user would type after its flag; [Fields] describes
// them. An empty field is resolved by [Load]. With no directory, Opt set, depth or image, the input is
// the built-in sample.
type Spec struct {
	// Folder is a directory or an archive that is searched for the files that the other fields omit.
	Folder string `json:"folder,omitempty"`
	Opt    string `json:"opt,omitempty"`

	Depth        string `json:"depth,omitempty"`
	DepthUnit    string `json:"depth-unit,omitempty"`
	DepthKind    string `json:"depth-kind,omitempty"`
	DepthScale   string `json:"depth-scale,omitempty"`
	DepthChannel string `json:"depth-channel,omitempty"`
	Invalid      string `json:"invalid,omitempty"`

	Image       string `json:"image,omitempty"`
	Transfer    string `json:"transfer,omitempty"`
	Exposure    string `json:"exposure,omitempty"`
	Orientation string `json:"orientation,omitempty"`

	Camera      string `json:"camera,omitempty"`
	CameraSize  string `json:"camera-size,omitempty"`
	ImageCamera string `json:"image-camera,omitempty"`
	ImagePose   string `json:"image-pose,omitempty"`

	Mask       string `json:"mask,omitempty"`
	Selection  string `json:"selection,omitempty"`
	Truth      string `json:"truth,omitempty"`
	Albedo     string `json:"albedo,omitempty"`
	Confidence string `json:"confidence,omitempty"`
	Normals    string `json:"normals,omitempty"`
	// Bind holds NAME=FILE entries, separated by [BindSeparator].
	Bind string `json:"bind,omitempty"`
}

// None in place of a file rejects the file that would be found for that role.
const None = "none"

// The kinds of values in a depth file.
const (
	ZDepth    = "z"
	RayLength = "ray"
	Disparity = "disparity"
	// Inverse and Relative depth are proportional to 1/z and to z; see Spec.DepthScale.
	Inverse  = "inverse"
	Relative = "relative"
	SUNRGBD  = layout.SUNRGBDKind
)

// The values of Spec.Orientation.
const (
	AsStored = "stored"
	Upright  = "upright"
)

// Field declares one field of a [Spec]. Its flag and its entry in a form come from this.
type Field struct {
	Name  string // the flag and the JSON key
	Label string
	// Help has the placeholder for the value in backquotes, as package flag expects.
	Help string
	// File is set where the value may be a path.
	File bool
	// Choices lists usual values. Others may be allowed too.
	Choices []string
	// Value returns the field itself.
	Value func(*Spec) *string
}

// Fields lists every field except Folder, in display order.
var Fields = []Field{
	{"depth", "Depth", "depth `FILE`: 16-bit PNG, PGM or TIFF; float TIFF, EXR, PFM, NPY, NPZ or imagedump", true, nil,
		func(s *Spec) *string { return &s.Depth }},
	{"image", "Image", "image `FILE` of the same view, at any size: grey, infrared or colour; none refines the depth alone", true, nil,
		func(s *Spec) *string { return &s.Image }},
	{"camera", "Camera", "the depth's camera: a `FILE`, or fx,fy,cx,cy in pixels", true, nil,
		func(s *Spec) *string { return &s.Camera }},
	{"depth-unit", "Depth unit", "`UNIT` of the depth file: m, cm, mm or metres per count (TUM: 0.0002)", false, []string{"m", "cm", "mm", "0.0002", "0.0001"},
		func(s *Spec) *string { return &s.DepthUnit }},
	{"mask", "Mask", "`FILE` that is not black where depth is to be kept", true, nil,
		func(s *Spec) *string { return &s.Mask }},
	{"truth", "True depth", "`FILE` of true depth, against which each iteration is scored", true, nil,
		func(s *Spec) *string { return &s.Truth }},
	{"albedo", "Known albedo", "image `FILE` of the known albedo", true, nil,
		func(s *Spec) *string { return &s.Albedo }},
	{"confidence", "Confidence", "`FILE` with the sensor's confidence in each depth pixel; brighter is more confident", true, nil,
		func(s *Spec) *string { return &s.Confidence }},
	{"normals", "Normal map", "`FILE` with normals from another method: a PNG like normals.png, or floats", true, nil,
		func(s *Spec) *string { return &s.Normals }},
	{"opt", "Opt input set", "`PREFIX` of an Opt input set, in place of depth, image and camera", true, nil,
		func(s *Spec) *string { return &s.Opt }},
	{"depth-kind", "Depth values", "`KIND` of the depth file's values: z, ray (length along the ray), disparity, inverse, relative or sun-rgbd", false,
		[]string{ZDepth, RayLength, Disparity, Inverse, Relative, SUNRGBD}, func(s *Spec) *string { return &s.DepthKind }},
	{"depth-scale", "Depth scale", "`SCALE` of inverse or relative depth: S for z = S/v or z = S*v, median=METRES, or range=NEAR,FAR", false, nil,
		func(s *Spec) *string { return &s.DepthScale }},
	{"depth-channel", "Depth channel", "`NAME` of the EXR channel or NPZ array that holds the depth", false, nil,
		func(s *Spec) *string { return &s.DepthChannel }},
	{"invalid", "Invalid depth", "a further stored `VALUE` that marks a hole, or none to keep 65535 and huge values", false, []string{None},
		func(s *Spec) *string { return &s.Invalid }},
	{"transfer", "Colour transfer", "the image's transfer `CURVE`: srgb, linear, bt709 or a gamma such as 1.8", false, []string{string(format.SRGB), string(format.Linear)},
		func(s *Spec) *string { return &s.Transfer }},
	{"exposure", "Exposure", "`FACTOR` by which the linear image is multiplied", false, nil,
		func(s *Spec) *string { return &s.Exposure }},
	{"orientation", "Image orientation", "`STATE` in which the image matches the depth: stored, or upright after its EXIF orientation", false, []string{AsStored, Upright},
		func(s *Spec) *string { return &s.Orientation }},
	{"camera-size", "Camera made for", "the resolution `WxH` that the camera was made for", false, nil,
		func(s *Spec) *string { return &s.CameraSize }},
	{"image-camera", "Colour camera", "the image's own camera, if it has one: a `FILE`, or fx,fy,cx,cy", true, nil,
		func(s *Spec) *string { return &s.ImageCamera }},
	{"image-pose", "Colour pose", "`FILE` with the 4x4 matrix from the depth camera's frame to the colour camera's", true, nil,
		func(s *Spec) *string { return &s.ImagePose }},
	{"selection", "Selection", "mask `FILE` in the pixels of the undistorted frame, as the window saves it; replaces --mask", true, nil,
		func(s *Spec) *string { return &s.Selection }},
	{"bind", "Term inputs", "`NAME=FILE` for an input that the --terms file declares; may be repeated", false, nil,
		func(s *Spec) *string { return &s.Bind }},
}

// IsSample reports whether the spec selects the built-in sample.
func (s Spec) IsSample() bool { return s.Folder == "" && s.Opt == "" && s.Depth == "" && s.Image == "" }

// Args returns the command-line arguments that give this spec. They are not quoted for a shell.
func (s Spec) Args() (args []string) {
	if strings.HasPrefix(s.Folder, "-") {
		s.Folder = "./" + s.Folder
	}
	if s.Folder != "" {
		args = append(args, s.Folder)
	}
	for _, f := range Fields {
		if value := *f.Value(&s); value != "" {
			args = append(args, "--"+f.Name, value)
		}
	}
	return args
}

// WithDefaults returns s with its empty fields taken from base.
func (s Spec) WithDefaults(base Spec) Spec {
	if s.Folder != "" {
		base.Folder = s.Folder
	}
	for _, f := range Fields {
		if value := *f.Value(&s); value != "" {
			*f.Value(&base) = value
		}
	}
	return base
}

// Files lists the files on disk that the spec names. An archive member or a video frame yields its container.
func (s Spec) Files() (paths []string) {
	if s.Opt != "" {
		for _, suffix := range format.OptSuffixes {
			paths = append(paths, optPrefix(s.Opt)+suffix)
		}
		s.Opt = ""
	}
	for _, value := range s.pathFields() {
		paths = append(paths, format.DiskPath(*value))
	}
	bindings, _ := parseBindings(s.Bind) // Load reports the error
	for _, b := range bindings {
		paths = append(paths, format.DiskPath(b.path))
	}
	return paths
}

// pathFields returns the fields that hold a path.
func (s *Spec) pathFields() (values []*string) {
	for _, f := range Fields {
		value := f.Value(s)
		isCamera := value == &s.Camera || value == &s.ImageCamera
		if f.File && isSet(*value) && (!isCamera || !isNumbers(*value)) {
			values = append(values, value)
		}
	}
	return values
}

func (s Spec) makeAbsolute() (_ Spec, err error) {
	convert := func(_, path string) string {
		absolute, absErr := filepath.Abs(path)
		err = cmp.Or(err, absErr)
		return absolute
	}
	for _, value := range s.pathFields() {
		*value = convert("", *value)
	}
	s = s.MapBindings(convert)
	return s, err
}

// isSet reports whether a field names a file or a value, and is neither empty nor [None].
func isSet(value string) bool { return value != "" && value != None }
