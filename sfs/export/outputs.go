package export

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// Output is one kind of file that a result can be written as.
type Output struct {
	// Name is the file name in an output directory. That of the Opt input set is a prefix.
	Name        string
	Label, Help string
	// Default is set for the outputs that a directory receives unless [Options.Only] is set.
	Default bool

	listFiles func(e *exporter, path string) []File
}

// RunFile is the name of the run record in an output directory. It is renamed into place last.
const RunFile = "run.json"

// Outputs lists every output but the layers' arrays, which [FindOutput] also resolves.
var Outputs = []Output{
	{"mesh.ply", "Mesh (PLY)", "The surface with normals and colours.", true, meshFile(".ply", false)},
	{"points.ply", "Points (PLY)", "Every valid pixel as a point, with normals and colours.", false, meshFile(".ply", true)},
	{"mesh.obj", "Mesh (OBJ)", "The surface as Wavefront OBJ.", false, meshFile(".obj", false)},
	{"mesh.glb", "Mesh (GLB)", "The surface as binary glTF.", false, meshFile(".glb", false)},
	{"depth.npy", "Depth (NPY)", "float32 metres, 0 where there is none.", true, arrayFile(sfs.DepthLayer, format.WriteNPY)},
	{"depth.png", "Depth (16-bit PNG)", "Counts in the input's unit, or millimetres where that was float.", false, singleFile((*exporter).writeDepthPNG)},
	{"depth.pfm", "Depth (PFM)", "float32 metres.", false, arrayFile(sfs.DepthLayer, format.WritePFM)},
	{"depth.exr", "Depth (EXR)", "float32 metres in the channel Y.", false, arrayFile(sfs.DepthLayer, format.WriteEXR)},
	{"normals.png", "Normal map (PNG)", "OpenGL's convention: red is right, green up, blue toward the camera.", true, singleFile((*exporter).writeNormalsPNG)},
	{"albedo.png", "Albedo (PNG)", "The estimated albedo, as the window shows it.", true, imageFile(sfs.AlbedoLayer)},
	{"shading.png", "Shading (PNG)", "The predicted shading, as the window shows it.", true, imageFile(sfs.ShadingLayer)},
	{"light.json", "Light (JSON)", "The nine coefficients, with their basis and frame.", false, singleFile((*exporter).writeLight)},
	{CameraFile, "Camera (JSON)", "The camera of the refined depth, as Open3D reads it.", false, singleFile((*exporter).writeCamera)},
	{"opt", "Opt input set", "The five files that Opt's shape_from_shading example reads.", false, (*exporter).listOptFiles},
	{RunFile, "Record of the run (JSON)", "Inputs, assumptions, settings, light and every iteration.", true, (*exporter).listRunRecord},
}

// FindOutput returns the entry of [Outputs] with the given name or, for LAYER.npy and LAYER.exr, the
// output that holds that layer as float32.
func FindOutput(name string) (Output, bool) {
	if i := slices.IndexFunc(Outputs, func(o Output) bool { return o.Name == name }); i >= 0 {
		return Outputs[i], true
	}
	layer, encode := parseArrayName(name)
	if layer == nil {
		return Output{}, false
	}
	label := layer.Label + " (" + strings.ToUpper(filepath.Ext(name)[1:]) + ")"
	return Output{Name: name, Label: label, Help: layer.Help, listFiles: arrayFile(layer, encode)}, true
}

type arrayEncoder func(io.Writer, *sfs.Map) error

// parseArrayName returns the layer and the encoder of LAYER.npy or LAYER.exr, or nil.
func parseArrayName(name string) (*sfs.Layer, arrayEncoder) {
	if stem, found := strings.CutSuffix(name, ".npy"); found {
		return sfs.FindLayer(stem), format.WriteNPY
	}
	if stem, found := strings.CutSuffix(name, ".exr"); found {
		return sfs.FindLayer(stem), format.WriteEXR
	}
	return nil, nil
}

func (o Output) isRaster() bool {
	return slices.Contains([]string{".npy", ".exr", ".pfm", ".png"}, filepath.Ext(o.Name))
}

func singleFile(write func(*exporter, io.Writer) error) func(*exporter, string) []File {
	return func(e *exporter, path string) []File {
		return []File{{path, func(w io.Writer) error { return write(e, w) }}}
	}
}

func meshFile(extension string, points bool) func(*exporter, string) []File {
	return singleFile(func(e *exporter, w io.Writer) error {
		m, err := e.buildMesh(points)
		if err != nil {
			return err
		}
		return m.write(w, extension, e.Options.ASCII)
	})
}

func arrayFile(layer *sfs.Layer, encode arrayEncoder) func(*exporter, string) []File {
	return singleFile(func(e *exporter, w io.Writer) error {
		values, err := e.readLayer(layer)
		if err != nil {
			return err
		}
		return encode(w, values)
	})
}

func imageFile(layer *sfs.Layer) func(*exporter, string) []File {
	return singleFile(func(e *exporter, w io.Writer) error {
		planes, err := e.colourise(layer)
		if err != nil {
			return err
		}
		return format.WritePNG(w, e.Snapshot.Width, e.Snapshot.Height, planes...)
	})
}
