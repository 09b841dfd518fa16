package texture

import (
	"cmp"
	"errors"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// MaxAtlasSide is the largest width and height of an atlas, which common GPUs can load.
const MaxAtlasSide = 8192

// Atlas is a texture under construction. One goroutine at a time uses it.
type Atlas struct {
	mesh      *export.Mesh
	texelSize float64 // in metres
	charts    []*chart
	image     *image.RGBA // sRGB
}

// NewAtlas parametrises a mesh and fills the atlas with its vertex colours, which texels keep if no
// view sees them. texelSize is in metres, and is increased as needed to fit MaxAtlasSide.
func NewAtlas(mesh *export.Mesh, texelSize float64) (*Atlas, error) {
	if len(mesh.Faces) == 0 || !(texelSize > 0) {
		return nil, errors.New("a texture needs a mesh with faces and a positive texel size")
	}
	a := &Atlas{mesh: mesh, texelSize: texelSize}
	for attempt := 0; a.image == nil; attempt++ {
		if attempt == 8 {
			return nil, errors.New("the mesh has too many separate parts for one texture atlas; use larger voxels")
		}
		a.charts = buildCharts(mesh, a.texelSize)
		if size := a.packCharts(); max(size.X, size.Y) <= MaxAtlasSide {
			a.image = image.NewRGBA(image.Rectangle{Max: size})
		} else {
			a.texelSize *= 1.1 * float64(max(size.X, size.Y)) / MaxAtlasSide
		}
	}
	parallel.For(len(a.charts), func(i int) { a.rasterizeChart(a.charts[i]) })
	return a, nil
}

// packCharts places the charts on shelves, tallest first, and returns the atlas's size.
func (a *Atlas) packCharts() (size image.Point) {
	area := 0
	for _, c := range a.charts {
		c.width, c.height = int((c.high.X-c.low.X)/a.texelSize)+2*padding+2, int((c.high.Y-c.low.Y)/a.texelSize)+2*padding+2
		area, size.X = area+c.width*c.height, max(size.X, c.width)
	}
	size.X = max(size.X, int(1.03*math.Sqrt(float64(area))))
	slices.SortStableFunc(a.charts, func(c, d *chart) int { return cmp.Compare(d.height, c.height) })
	var next image.Point
	for _, c := range a.charts {
		if next.X+c.width > size.X {
			next = image.Pt(0, size.Y)
		}
		c.left, c.top = next.X, next.Y
		next.X, size.Y = next.X+c.width, max(size.Y, next.Y+c.height)
	}
	return size
}

func (a *Atlas) getTexel(c *chart, x, y int) *[4]uint8 {
	return (*[4]uint8)(a.image.Pix[a.image.PixOffset(c.left+x, c.top+y):])
}

// rasterizeChart sets the chart's heights and colours, and extends both into the padding.
func (a *Atlas) rasterizeChart(c *chart) {
	c.heights, c.scores = make([]float32, c.width*c.height), make([]float32, c.width*c.height)
	for i := range c.heights {
		c.heights[i] = float32(math.NaN())
	}
	for _, face := range c.faces {
		a.rasterizeFace(c, a.mesh.Faces[face])
	}
	for range padding {
		before := slices.Clone(c.heights)
		for i, height := range before {
			if math.IsNaN(float64(height)) {
				continue
			}
			x, y := i%c.width, i/c.width
			for row := max(y-1, 0); row < min(y+2, c.height); row++ {
				for column := max(x-1, 0); column < min(x+2, c.width); column++ {
					if neighbor := &c.heights[row*c.width+column]; math.IsNaN(float64(*neighbor)) {
						*neighbor, *a.getTexel(c, column, row) = height, *a.getTexel(c, x, y)
					}
				}
			}
		}
	}
}

// rasterizeFace sets the texels whose centres the face covers, and the unset ones along its edges,
// so that faces narrower than a texel are covered too.
func (a *Atlas) rasterizeFace(c *chart, face [3]uint32) {
	var corners [3]r3.Vec
	colors := [3][3]uint8{{188, 188, 188}, {188, 188, 188}, {188, 188, 188}}
	for i, v := range face {
		if corners[i] = c.toTexel(a.mesh.Positions[v], a.texelSize); len(a.mesh.Colours) > 0 {
			colors[i] = a.mesh.Colours[v]
		}
	}
	setTexel := func(x, y int, weights [3]float64) {
		texel := a.getTexel(c, x, y)
		for channel := range 3 {
			texel[channel] = uint8(weights[0]*float64(colors[0][channel]) + weights[1]*float64(colors[1][channel]) + weights[2]*float64(colors[2][channel]) + 0.5)
		}
		texel[3] = 255
		c.heights[y*c.width+x] = float32(weights[0]*corners[0].Z + weights[1]*corners[1].Z + weights[2]*corners[2].Z)
	}
	p, q, r := corners[0], corners[1], corners[2]
	inverseArea := 1 / ((q.X-p.X)*(r.Y-p.Y) - (q.Y-p.Y)*(r.X-p.X))
	for y := math.Ceil(min(p.Y, q.Y, r.Y)); y <= max(p.Y, q.Y, r.Y); y++ {
		for x := math.Ceil(min(p.X, q.X, r.X)); x <= max(p.X, q.X, r.X); x++ {
			u, v := ((x-p.X)*(r.Y-p.Y)-(y-p.Y)*(r.X-p.X))*inverseArea, ((q.X-p.X)*(y-p.Y)-(q.Y-p.Y)*(x-p.X))*inverseArea
			if u >= 0 && v >= 0 && u+v <= 1 {
				setTexel(int(x), int(y), [3]float64{1 - u - v, u, v})
			}
		}
	}
	for i, from := range corners {
		to := corners[(i+1)%3]
		stepCount := math.Ceil(max(math.Abs(to.X-from.X), math.Abs(to.Y-from.Y), 1))
		for step := 0.0; step < stepCount; step++ {
			var weights [3]float64
			weights[i], weights[(i+1)%3] = 1-step/stepCount, step/stepCount
			x, y := int(to.X+(from.X-to.X)*weights[i]+0.5), int(to.Y+(from.Y-to.Y)*weights[i]+0.5)
			if math.IsNaN(float64(c.heights[y*c.width+x])) {
				setTexel(x, y, weights)
			}
		}
	}
}

// Finish returns the texture for the atlas's mesh. The atlas must not be used afterwards.
func (a *Atlas) Finish() *export.Texture {
	t := &export.Texture{Image: a.image, Faces: make([][3]uint32, len(a.mesh.Faces))}
	size := a.image.Rect.Size()
	coordinates := make([]int, len(a.mesh.Positions)) // by vertex: 1 + the index of its latest coordinate
	for _, c := range a.charts {
		firstCoordinate := len(t.Coordinates)
		for _, face := range c.faces {
			for corner, v := range a.mesh.Faces[face] {
				if coordinates[v] <= firstCoordinate {
					p := c.toTexel(a.mesh.Positions[v], a.texelSize)
					t.Coordinates = append(t.Coordinates, [2]float32{float32((float64(c.left) + p.X + 0.5) / float64(size.X)), float32((float64(c.top) + p.Y + 0.5) / float64(size.Y))})
					coordinates[v] = len(t.Coordinates)
				}
				t.Faces[face][corner] = uint32(coordinates[v] - 1)
			}
		}
	}
	fillGaps(a.image)
	return t
}

// fillGaps gives each unused texel the colour of the nearest used one in its row, so that no black
// bleeds into mipmaps.
func fillGaps(atlas *image.RGBA) {
	parallel.For(atlas.Rect.Dy(), func(y int) {
		row := atlas.Pix[y*atlas.Stride:][:4*atlas.Rect.Dx()]
		for start := 0; start < len(row); start += 4 {
			end := start
			for end < len(row) && row[end+3] == 0 {
				end += 4
			}
			for i := start; i < end; i += 4 {
				if start > 0 && (i-start < end-i || end == len(row)) {
					copy(row[i:i+4], row[start-4:])
				} else if end < len(row) {
					copy(row[i:i+4], row[end:])
				}
				row[i+3] = 255
			}
			start = end
		}
	})
}
