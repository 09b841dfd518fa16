package render

import (
	"image"
	"image/color"
	"math"

	"github.com/go-gl/gl/v3.3-core/gl"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Level of detail. In software, faces cost more than pixels.
const (
	// During a drag a software renderer draws at most coarseCells grid cells, and in a small image one
	// per coarseCellArea pixels.
	coarseCells, coarseCellArea = 12000, 50
	// minCellSize is the size, in image pixels at the pivot, up to which it merges cells otherwise.
	minCellSize = 1.5
	// largeSurfacePixels is the surface size from which a GPU merges such cells too, during a drag.
	largeSurfacePixels = 1 << 20
)

// pass is a drawable with the GL objects that are needed to draw it.
type pass struct {
	*drawable
	size       image.Point // of the image
	background color.RGBA
	smooth     bool

	colourTexture, normals object // zero where not needed
	depth, faces           uint32
	indices, stride        int
}

// prepare creates the objects that a drawable needs.
func (p *glState) prepare(s *drawable, size image.Point, background color.RGBA) pass {
	lowDetail := s.coarse && p.software && s.view.Mesh
	d := pass{drawable: s, size: size, background: background, smooth: s.view.Antialias && !lowDetail, stride: 1}
	d.depth = p.layerTexture(s, s.shape)
	if untextured := s.view.Mesh && s.view.Untextured && !s.view.Edges && s.mask == nil; !untextured {
		d.colourTexture = p.colourTexture(s)
	}
	if s.shadingStrength() > 0 {
		d.normals = p.normalTexture(s)
	}
	if (p.software || s.coarse && s.pixelCount() > largeSurfacePixels) && s.view.Mesh && !s.view.Wireframe {
		orbit := s.view.Orbit
		cell := orbit.Camera(size).Fx / orbit.Distance * orbit.Pivot[2] / min(s.camera.Fx, s.camera.Fy)
		d.stride = int(min(max(minCellSize/cell, 1), s.strideForCellCount(coarseCells)))
	}
	if lowDetail {
		d.stride = int(s.strideForCellCount(min(max(size.X*size.Y/coarseCellArea, coarseCells/3), coarseCells)))
	}
	if s.view.Mesh {
		d.faces, d.indices = p.indexBuffer(s, d.stride)
	}
	return d
}

// strideForCellCount returns the vertex stride that gives at most about that number of cells.
func (s *drawable) strideForCellCount(cells int) float64 {
	return math.Ceil(math.Sqrt(float64(s.pixelCount()) / float64(cells)))
}

// shadingStrength returns how much the lamp modulates the colours, in [0, 1].
func (s *drawable) shadingStrength() float64 {
	switch {
	case s.view.Untextured:
		return 1
	case !s.view.IsLit():
		return 0
	}
	return 0.55
}

// draw draws the part of a pass that falls in a tile of the image.
func (p *glState) draw(d pass, tile image.Rectangle) {
	if d.view.Mesh {
		p.drawMesh(d, tile)
	} else {
		p.drawImage(d, tile)
	}
}

// setSurface sets the uniforms of surface.frag. eye transforms from the eye's frame to the surface's.
func (d pass) setSurface(prog *program, eye pose.Pose, filter int32) {
	direct := func(name string, v [3]float64, length float64) {
		v = eye.Rotate(v)
		prog.set(name, length*v[0], length*v[1], length*v[2])
	}
	lamp := d.view.Lamp.Direction()
	// The intensity rises at grazing angles, so that a surface that faces the eye keeps its brightness.
	direct("lamp", lamp, 0.65/(0.22-0.78*lamp[2]))
	direct("halfway", [3]float64{lamp[0], lamp[1], lamp[2] - 1}, 1/math.Sqrt(2-2*lamp[2]))
	direct("eye", [3]float64{0, 0, -1}, 1)
	prog.set("relief", d.shadingStrength())
	minFilter := filter
	if d.smooth {
		minFilter = gl.LINEAR_MIPMAP_LINEAR
	}
	for sampler, o := range map[string]object{"paint": d.colourTexture, "normals": d.normals} {
		if bindSampler(sampler, gl.TEXTURE_2D, o.texture); o.texture == 0 {
			continue
		}
		if d.smooth {
			o.ensureMipmaps()
		}
		gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter)
		gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, minFilter)
	}
}

func (p *glState) drawMesh(d pass, tile image.Rectangle) {
	if d.indices == 0 {
		return
	}
	prog := p.useProgram("mesh.vert", "surface.frag", features{"MESH"}.with("CLAY", d.colourTexture.texture == 0).
		with("LIT", d.normals.texture != 0).with("WIRE", d.view.Wireframe))
	d.setDepth(prog, d.depth)
	d.setSurface(prog, d.view.Orbit.Pose(), gl.LINEAR)
	prog.set("toClip", toClip(d.view.Orbit, d.size, tile)...)
	prog.set("ground", 0.45, 0.45, 0.45)
	prog.set("stride", float64(d.stride))
	gl.Enable(gl.DEPTH_TEST)
	gl.BindBuffer(gl.ELEMENT_ARRAY_BUFFER, d.faces)
	gl.DrawElements(gl.TRIANGLES, int32(d.indices), gl.UNSIGNED_INT, nil)
	gl.Disable(gl.DEPTH_TEST)
}

// toClip returns the row-major matrix from the scene's frame to a tile's clip space.
func toClip(orbit view.Orbit, size image.Point, tile image.Rectangle) []float64 {
	camera, toEye := orbit.Camera(size), orbit.Pose().Inverse()
	near, far := orbit.ClipRange()
	w, h := float64(tile.Dx()), float64(tile.Dy())
	project := [4][4]float64{
		{2 * camera.Fx / w, 0, 2*(camera.Cx+0.5-float64(tile.Min.X))/w - 1, 0},
		{0, 2 * camera.Fy / h, 2*(camera.Cy+0.5-float64(tile.Min.Y))/h - 1, 0},
		{0, 0, (far + near) / (far - near), -2 * far * near / (far - near)},
		{0, 0, 1, 0},
	}
	var m []float64
	for _, row := range project {
		for c := range 3 {
			m = append(m, row[0]*toEye.R[0][c]+row[1]*toEye.R[1][c]+row[2]*toEye.R[2][c])
		}
		m = append(m, row[0]*toEye.T[0]+row[1]*toEye.T[1]+row[2]*toEye.T[2]+row[3])
	}
	return m
}

func (p *glState) drawImage(d pass, tile image.Rectangle) {
	surface, zoom := d.drawable.size, d.view.Zoom
	w, h := float64(surface.X), float64(surface.Y)
	left, top := zoom.ToPicture(-0.5, -0.5, surface, d.size)
	right, bottom := zoom.ToPicture(w-0.5, h-0.5, surface, d.size)
	if d.model != nil {
		left, top, right, bottom = 0, 0, float64(d.size.X), float64(d.size.Y)
	}
	magnified, filter := (right-left)/w, int32(gl.NEAREST)
	if d.smooth {
		filter = gl.LINEAR
	}
	squares := d.smooth && magnified >= 1 && d.normals.texture == 0 && d.model == nil
	d.smooth = d.smooth && magnified < 1

	prog := p.useProgram("image.vert", "surface.frag", features{}.with("LIT", d.normals.texture != 0).with("SQUARES", squares))
	d.setSurface(prog, pose.Identity(), filter)
	prog.set("ground", float64(d.background.R)/255, float64(d.background.G)/255, float64(d.background.B)/255)
	prog.set("texels", w, h)
	prog.set("magnified", magnified, magnified)
	// The image is clipped to the tile here, in double precision, so that high zoom levels stay exact.
	var box, shown [4]float64
	for axis, a := range [2]struct{ from, to, start, length float64 }{
		{left, right, float64(tile.Min.X), float64(tile.Dx())}, {top, bottom, float64(tile.Min.Y), float64(tile.Dy())},
	} {
		for end, at := range [2]float64{a.from, a.to} {
			at = min(max(at, a.start), a.start+a.length)
			box[2*end+axis], shown[2*end+axis] = 2*(at-a.start)/a.length-1, (at-a.from)/(a.to-a.from)
		}
	}
	prog.set("box", box[:]...)
	prog.set("shown", shown[:]...)
	gl.DrawArrays(gl.TRIANGLE_STRIP, 0, 4)
}
