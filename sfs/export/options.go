package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/simplify"
)

// Axes names the coordinate frame of an exported surface. Both have the camera at the origin.
type Axes string

// The coordinate frames.
const (
	OpenGLAxes Axes = "opengl" // upright in mesh viewers
	CameraAxes Axes = "camera" // OpenCV's, in which poses are usually given
)

func (a Axes) describe() string {
	if a == CameraAxes {
		return "camera at the origin, x right, y down, z forward (OpenCV)"
	}
	return "camera at the origin, x right, y up, z toward the camera (OpenGL)"
}

// NoColour is the [Options.Colour] that omits vertex colours.
const NoColour = "none"

// Options selects the outputs and their encoding. Start from [DefaultOptions].
type Options struct {
	// Only replaces the default outputs of a directory, and Also adds to them. See [FindOutput].
	Only []string `json:"only,omitempty"`
	Also []string `json:"also,omitempty"`

	Points bool `json:"points,omitempty"` // meshes have no faces
	ASCII  bool `json:"ascii,omitempty"`  // PLY is text
	// Voxel, if positive, downsamples to one point per voxel of that many metres. It implies Points.
	Voxel float64 `json:"voxel,omitempty"`
	// Simplify reduces the number of faces.
	Simplify simplify.Target `json:"simplify,omitzero"`
	// Colour names the layer of the vertex colours, and Scalars the layers of PLY vertex properties.
	Colour     string   `json:"colour"`
	Scalars    []string `json:"scalars,omitempty"`
	Axes       Axes     `json:"axes"`
	NormalBits int      `json:"normal-bits"`
}

// DefaultOptions returns the export options of chiaro refine.
func DefaultOptions() Options {
	return Options{Colour: sfs.ImageLayer.Name, Axes: OpenGLAxes, NormalBits: 8}
}

// Validate reports the first invalid option.
func (o Options) Validate() error {
	var outputNames, layerNames, scalarNames []string
	for _, output := range Outputs {
		outputNames = append(outputNames, output.Name)
	}
	for _, layer := range sfs.Layers {
		if layerNames = append(layerNames, layer.Name); layer.Channels() == 1 {
			scalarNames = append(scalarNames, layer.Name)
		}
	}
	for _, name := range slices.Concat(o.Only, o.Also) {
		if _, found := FindOutput(name); !found {
			return fmt.Errorf("%q is not an output; choose from %s, or LAYER.npy or LAYER.exr with a LAYER of %s",
				name, strings.Join(outputNames, ", "), strings.Join(layerNames, ", "))
		}
	}
	for _, name := range o.Scalars {
		if layer := sfs.FindLayer(name); layer == nil || layer.Channels() != 1 {
			return fmt.Errorf("--scalars: %q is not a single-channel layer; choose from %s", name, strings.Join(scalarNames, ", "))
		}
	}
	switch {
	case o.Colour != NoColour && sfs.FindLayer(o.Colour) == nil:
		return fmt.Errorf("--colour: %q is not a layer; choose from %s, %s", o.Colour, strings.Join(layerNames, ", "), NoColour)
	case o.Axes != OpenGLAxes && o.Axes != CameraAxes:
		return fmt.Errorf("--axes must be %s or %s, not %q", OpenGLAxes, CameraAxes, o.Axes)
	case o.NormalBits != 8 && o.NormalBits != 16:
		return fmt.Errorf("--normal-bits must be 8 or 16, not %d", o.NormalBits)
	case o.Voxel != 0 && !(o.Voxel >= 1e-6 && o.Voxel <= 1e3):
		return fmt.Errorf("--thin must be a voxel size from 0.000001 to 1000 metres, not %g", o.Voxel)
	case o.Simplify != simplify.Target{} && (o.Points || o.Voxel != 0):
		return fmt.Errorf("--simplify %s reduces faces, which --points and --thin do not write", o.Simplify)
	}
	return o.Simplify.Validate()
}

// listOutputs returns the selected outputs, each once, with the run record last.
func (o Options) listOutputs() (outputs []Output) {
	names := slices.Concat(o.Only, o.Also)
	for _, output := range Outputs {
		if output.Default && len(o.Only) == 0 {
			names = append(names, output.Name)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); slices.Contains(names, RunFile) {
		names = append(slices.DeleteFunc(names, func(name string) bool { return name == RunFile }), RunFile)
	}
	for _, name := range names {
		if output, found := FindOutput(name); found {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

// listLayers returns the layers that the options name.
func (o Options) listLayers() (layers []*sfs.Layer) {
	names := append([]string{o.Colour}, o.Scalars...)
	for _, name := range slices.Concat(o.Only, o.Also) {
		if layer, _ := parseArrayName(name); layer != nil {
			names = append(names, layer.Name)
		}
	}
	for _, name := range names {
		if layer := sfs.FindLayer(name); layer != nil {
			layers = append(layers, layer)
		}
	}
	return layers
}

// CheckLayers rejects a named layer that a run with solverOptions does not have.
func (o Options) CheckLayers(solverOptions sfs.Options) error {
	var available []string
	for _, layer := range solverOptions.Layers() {
		available = append(available, layer.Name)
	}
	for _, layer := range o.listLayers() {
		if !slices.Contains(available, layer.Name) {
			return fmt.Errorf("the %s energy has no layer %s; choose from %s", solverOptions.Energy, layer.Name, strings.Join(available, ", "))
		}
	}
	return nil
}
