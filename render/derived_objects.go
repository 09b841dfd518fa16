package render

import (
	"image"
	"math/bits"
	"unsafe"
	"weak"

	"github.com/go-gl/gl/v3.3-core/gl"

	"github.com/chiaro/chiaro/sfs"
)

// Each method here returns one cached object of a drawable. All fetch their inputs before they
// bind any, since creating an object changes the bindings.

func (p *glState) layerTexture(s *drawable, layer *sfs.Layer) uint32 {
	key := objectKey{role: "values", source: s.key, layer: layer}
	return p.getOrCreate(key, 4*layer.Channels()*s.pixelCount(), func() object {
		if s.model != nil {
			return p.upload(s.model.layer(layer))
		}
		return p.fetchLayer(s.snapshot, layer)
	}).texture
}

func (p *glState) normalTexture(s *drawable) object {
	return p.getOrCreate(objectKey{role: "normals", source: s.key, shape: s.shape}, 6*s.pixelCount(), func() object {
		depth, given := p.layerTexture(s, s.shape), uint32(0)
		if s.model != nil {
			given = p.layerTexture(s, sfs.NormalsLayer)
		}
		o := p.beginTexture(s.size, gl.RGB10_A2)
		s.setDepth(p.useProgram("cover.vert", "normals.frag", features{}.with("GIVEN", given != 0)), depth)
		bindSampler("given", gl.TEXTURE_2D_ARRAY, given)
		gl.DrawArrays(gl.TRIANGLES, 0, 3)
		return o
	})
}

func (p *glState) colourTexture(s *drawable) object {
	key := objectKey{role: "paint", source: s.key, shape: s.shape, mask: weak.Make(s.mask)}
	if !s.view.Untextured {
		key.layer, key.valueRange = s.colours, s.legend.Range
	}
	if s.view.Edges {
		key.variant = 1 + max(s.size.X, s.size.Y)/1000
	}
	return p.getOrCreate(key, 6*s.pixelCount(), func() object {
		var values, inputDepth, mask, table uint32
		depth := p.layerTexture(s, s.shape)
		if key.layer != nil {
			values = p.layerTexture(s, key.layer)
		}
		if s.view.Edges {
			inputDepth = p.layerTexture(s, sfs.InputLayer)
		}
		if s.mask != nil {
			mask = p.getOrCreate(objectKey{role: "mask", mask: key.mask}, 4*len(s.mask.Values), func() object { return p.upload(s.mask) }).texture
		}
		if colours := s.legend.Colours; colours != nil {
			table = p.getOrCreate(objectKey{role: "colours", colours: colours}, 4*len(colours), func() object {
				o := newTexture(gl.TEXTURE_2D)
				gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, int32(len(colours)), 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, unsafe.Pointer(colours))
				return o
			}).texture
		}

		o := p.beginTexture(s.size, gl.RGBA8)
		kind := s.colours.Kind
		prog := p.useProgram("cover.vert", "paint.frag", features{}.
			with("CLAY", values == 0).with("NEEDS_DEPTH", values == 0 || s.model != nil).with("DEPTHS", values != 0 && kind == sfs.DepthKind).
			with("NORMALS", values != 0 && kind == sfs.NormalKind).with("RGB", values != 0 && kind == sfs.ColourKind).
			with("EDGES", inputDepth != 0).with("MASK", mask != 0))
		s.setDepth(prog, depth)
		prog.set("range", key.valueRange.Min, key.valueRange.Max)
		prog.setInt("edgeWidth", key.variant)
		bindSampler("values", gl.TEXTURE_2D_ARRAY, values)
		bindSampler("sensed", gl.TEXTURE_2D_ARRAY, inputDepth)
		bindSampler("mask", gl.TEXTURE_2D_ARRAY, mask)
		bindSampler("colours", gl.TEXTURE_2D, table)
		gl.DrawArrays(gl.TRIANGLES, 0, 3)
		return o
	})
}

// beginTexture creates a texture and binds it as the render target.
func (p *glState) beginTexture(size image.Point, format int32) object {
	expected := storageSpec{format, size, 1}
	o, ok := p.objectPool.take(expected)
	if !ok {
		o = newTexture(gl.TEXTURE_2D)
		// All levels are defined before the first use: to add them later, NVIDIA's driver copies the
		// texture through the host.
		gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR)
		for level := range bits.Len(uint(max(size.X, size.Y))) {
			w, h := max(1, size.X>>level), max(1, size.Y>>level)
			gl.TexImage2D(gl.TEXTURE_2D, int32(level), format, int32(w), int32(h), 0, gl.RGBA, gl.UNSIGNED_BYTE, nil)
		}
	}
	o.storageSpec, o.mipmapped = expected, new(bool)
	gl.BindTexture(gl.TEXTURE_2D, 0)
	gl.BindFramebuffer(gl.FRAMEBUFFER, p.scratch)
	gl.FramebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, o.texture, 0)
	gl.Viewport(0, 0, int32(size.X), int32(size.Y))
	return o
}

// ensureMipmaps generates the mipmaps of a bound texture from beginTexture, once.
func (o object) ensureMipmaps() {
	if !*o.mipmapped {
		gl.GenerateMipmap(gl.TEXTURE_2D)
		*o.mipmapped = true
	}
}

// indexBuffer returns the index buffer of the mesh with a vertex at every stride-th pixel, and the
// number of indices in it.
func (p *glState) indexBuffer(s *drawable, stride int) (buffer uint32, indices int) {
	cells := ((s.size.X - 2 + stride) / stride) * ((s.size.Y - 2 + stride) / stride)
	if cells == 0 {
		return 0, 0
	}
	key := objectKey{role: "faces", source: s.key, shape: s.shape, variant: stride}
	return p.getOrCreate(key, 24*cells, func() (o object) {
		depth := p.layerTexture(s, s.shape)
		// Nothing is rasterised, but GL requires a complete framebuffer.
		gl.BindFramebuffer(gl.FRAMEBUFFER, p.renderTarget(image.Pt(1, 1), 0))
		expected := storageSpec{gl.UNSIGNED_INT, image.Pt(cells, 1), 6}
		o, ok := p.objectPool.take(expected)
		if !ok {
			gl.GenBuffers(1, &o.buffer)
		}
		gl.BindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, o.buffer)
		if o.storageSpec = expected; !ok {
			gl.BufferData(gl.TRANSFORM_FEEDBACK_BUFFER, 24*cells, nil, gl.STATIC_COPY)
		}
		prog := p.useProgram("faces.vert", "", nil)
		s.setDepth(prog, depth)
		prog.setInt("stride", stride)
		gl.Enable(gl.RASTERIZER_DISCARD)
		gl.BeginTransformFeedback(gl.POINTS)
		gl.DrawArrays(gl.POINTS, 0, int32(cells))
		gl.EndTransformFeedback()
		gl.Disable(gl.RASTERIZER_DISCARD)
		gl.BindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, 0)
		return o
	}).buffer, 6 * cells
}

func (s *drawable) setDepth(prog *program, depth uint32) {
	prog.set("camera", s.camera.Fx, s.camera.Fy, s.camera.Cx, s.camera.Cy)
	bindSampler("depth", gl.TEXTURE_2D_ARRAY, depth)
}
