package export

import (
	"cmp"
	"io"
	"math"
	"sync"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/energy/wu"
	"github.com/chiaro/chiaro/sfs/format"
)

// optInput is the content of an Opt input set.
type optInput struct {
	parameters          format.OptParameters
	depth, image, edges *sfs.Map
}

func (e *exporter) listOptFiles(prefix string) (files []File) {
	set := sync.OnceValues(e.buildOptInput)
	for _, suffix := range format.OptSuffixes {
		files = append(files, File{prefix + suffix, func(w io.Writer) error {
			in, err := set()
			switch {
			case err != nil:
				return err
			case suffix == format.OptParametersSuffix:
				return format.WriteOptParameters(w, in.parameters)
			case suffix == format.OptImageSuffix:
				return format.WriteImagedump(w, in.image)
			case suffix == format.OptEdgesSuffix:
				return format.WriteMaskImagedump(w, in.edges)
			}
			return format.WriteImagedump(w, in.depth)
		}})
	}
	return files
}

// buildOptInput converts the snapshot's problem to Opt's: the input depth with the light and the edges that
// were found, and the weights of Opt's example times those of the options.
func (e *exporter) buildOptInput() (in optInput, err error) {
	s := e.Snapshot
	depth, depthErr := e.readLayer(sfs.InputLayer)
	image, imageErr := e.readLayer(sfs.ImageLayer)
	normals, normalsErr := e.readLayer(sfs.NormalsLayer)
	edgeLayer, edgeLayerErr := e.readLayer(sfs.EdgesLayer)
	if err := cmp.Or(depthErr, imageErr, normalsErr, edgeLayerErr); err != nil {
		return in, err
	}
	set := wu.InputSetOf(s.Frame)
	fitted := set == nil || s.Options.Energy != sfs.Wu
	if fitted {
		set = &wu.InputSet{Fit: 100, Smooth: 100, Shading: 1, Edges: computeOptEdges(depth, edgeLayer, s.Camera)}
	}
	in = optInput{
		parameters: format.OptParameters{
			Fit: set.Fit * s.Options.Weight("fit"), Smooth: set.Smooth * s.Options.Weight("smooth"), Shading: set.Shading * s.Options.Weight("shading"),
			Camera: s.Camera, Light: s.Light,
		},
		depth: sfs.NewMap(s.Width, s.Height, 1), image: sfs.NewMap(s.Width, s.Height, 1), edges: set.Edges,
	}
	var observed, predicted float64
	for i, z := range depth.Values {
		grey := (float64(image.Plane(0)[i]) + float64(image.Plane(1)[i]) + float64(image.Plane(2)[i])) / 3
		shade := s.Light.Shade(float64(normals.Plane(0)[i]), float64(normals.Plane(1)[i]), float64(normals.Plane(2)[i]))
		if !math.IsNaN(grey) {
			in.image.Values[i] = float32(grey)
		}
		if !math.IsNaN(grey + shade) {
			observed, predicted = observed+grey, predicted+shade
		}
		if in.depth.Values[i] = z; z <= 0 {
			in.depth.Values[i] = float32(math.Inf(-1))
		}
	}
	if fitted && predicted > 0 { // Opt compares the shading with the image itself, without an albedo
		for k := range in.parameters.Light {
			in.parameters.Light[k] *= observed / predicted
		}
	}
	return in, nil
}

// computeOptEdges marks the differences to the right and downward that neither a discontinuity nor an edge crosses.
func computeOptEdges(depth, edgeLayer *sfs.Map, camera sfs.Camera) *sfs.Map {
	edges := sfs.NewMap(depth.Width, depth.Height, 2)
	for y := range depth.Height - 1 {
		for x := range depth.Width - 1 {
			for c, next := range [][2]int{{x + 1, y}, {x, y + 1}} {
				if edgeLayer.At(x, y, 0) < 0.5 && camera.Linked(depth.At(x, y, 0), depth.At(next[0], next[1], 0)) {
					edges.Set(x, y, c, 1)
				}
			}
		}
	}
	return edges
}
