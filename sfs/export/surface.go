package export

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// vertexSpan is the number of vertices in one task of a parallel loop.
const vertexSpan = 4096

// buildMesh returns the snapshot's surface with the attributes that the options select.
func (e *exporter) buildMesh(points bool) (*Mesh, error) {
	options := e.Options
	// Much of the time goes to downloads and to clearing new memory, which overlap only as separate tasks.
	var (
		normalMap             *sfs.Map
		normals               [][3]float32
		colourPlanes          [][]uint8
		colours               [][3]uint8
		normalsErr, colourErr error
		tasks                 sync.WaitGroup
	)
	defer tasks.Wait()
	hasNormals, hasColours := e.Snapshot.Has(sfs.NormalsLayer), options.Colour != NoColour
	if hasNormals {
		tasks.Go(func() { normalMap, normalsErr = e.readLayer(sfs.NormalsLayer) })
	}
	if hasColours {
		tasks.Go(func() { colourPlanes, colourErr = e.colourise(sfs.FindLayer(options.Colour)) })
	}
	depth, err := e.readLayer(sfs.DepthLayer)
	if err != nil {
		return nil, err
	}
	tasks.Go(func() {
		maxVertexCount := countPositive(depth.Values)
		tasks.Go(func() { colours = make([][3]uint8, maxVertexCount) })
		normals = make([][3]float32, maxVertexCount)
	})
	m, pixels := TriangulateDepth(depth, e.Snapshot.Camera, points || options.Points || options.Voxel > 0)
	tasks.Wait()
	if err := cmp.Or(normalsErr, colourErr); err != nil {
		return nil, err
	}
	if hasNormals {
		m.Normals = normals[:len(pixels)]
	}
	if hasColours {
		m.Colours = colours[:len(pixels)]
	}
	parallel.Spans(len(pixels), vertexSpan, func(begin, end int) {
		if hasNormals {
			gatherNormals(m.Normals[begin:end], pixels[begin:end], normalMap)
		}
		if hasColours {
			gatherColours(m.Colours[begin:end], pixels[begin:end], colourPlanes)
		}
	})
	for i, name := range options.Scalars {
		if slices.Index(options.Scalars, name) < i {
			continue
		}
		layer := sfs.FindLayer(name)
		values, err := e.readLayer(layer)
		if err != nil {
			return nil, err
		}
		m.Scalars = append(m.Scalars, Scalar{layer.Name, layer.Unit, selectVertices(values.Values, pixels)})
	}
	if options.Voxel > 0 {
		m = m.DownsampleVoxels(options.Voxel)
	}
	if options.Axes == OpenGLAxes {
		m.convertToOpenGLAxes()
	}
	return m.Simplify(context.Background(), options.Simplify)
}

func countPositive(values []float32) (count int) {
	for _, value := range values {
		if value > 0 {
			count++
		}
	}
	return count
}

func gatherNormals(dst [][3]float32, pixels []int32, normals *sfs.Map) {
	x, y, z := normals.Plane(0), normals.Plane(1), normals.Plane(2)
	for i, pixel := range pixels {
		dst[i][0], dst[i][1], dst[i][2] = normalise(x[pixel], y[pixel], z[pixel])
	}
}

// gatherColours takes one plane of grey, or three of red, green and blue.
func gatherColours(dst [][3]uint8, pixels []int32, planes [][]uint8) {
	red, green, blue := planes[0], planes[len(planes)/2], planes[len(planes)-1]
	for i, pixel := range pixels {
		dst[i][0], dst[i][1], dst[i][2] = red[pixel], green[pixel], blue[pixel]
	}
}
