package render

import (
	"fmt"
	"image"
	"unsafe"

	"github.com/go-gl/gl/v3.3-core/gl"

	"github.com/chiaro/chiaro/sfs"
)

// stagingBuffer is the GL buffer that a back end fills, or the error that prevents sharing. Registering a
// buffer is slow, so all layers are uploaded through this one.
type stagingBuffer struct {
	buffer   uint32
	bytes    int
	shared   sfs.SharedBuffer
	shareErr error
}

func (s *stagingBuffer) close() {
	if s.shared != nil {
		s.shared.Close()
	}
	gl.DeleteBuffers(1, &s.buffer)
	s.buffer, s.bytes, s.shared = 0, 0, nil
}

// fill has the back end write a layer into the buffer.
func (s *stagingBuffer) fill(snapshot *sfs.Snapshot, layer *sfs.Layer) (err error) {
	if s.shareErr != nil {
		return s.shareErr
	}
	if bytes := 3 * 4 * snapshot.Width * snapshot.Height; bytes > s.bytes {
		s.close()
		gl.GenBuffers(1, &s.buffer)
		gl.BindBuffer(gl.ARRAY_BUFFER, s.buffer)
		gl.BufferData(gl.ARRAY_BUFFER, bytes, nil, gl.DYNAMIC_COPY)
		gl.BindBuffer(gl.ARRAY_BUFFER, 0)
		shared, err := snapshot.Share(s.buffer)
		if err != nil {
			s.close()
			s.shareErr = err
			return err
		}
		s.shared, s.bytes = shared, bytes
	}
	if err = snapshot.CopyTo(layer, s.shared); err != nil {
		s.close() // the next layer registers a new buffer
	}
	return err
}

// fetchLayer returns a new texture of a snapshot's layer, with one plane for each channel.
func (p *glState) fetchLayer(snapshot *sfs.Snapshot, layer *sfs.Layer) object {
	s := p.stagingBuffer[snapshot.Backend]
	if s == nil {
		s = &stagingBuffer{}
		p.stagingBuffer[snapshot.Backend] = s
	}
	shareErr := s.fill(snapshot, layer)
	p.reportSharing(shareErr)
	if shareErr == nil {
		gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, s.buffer)
		defer gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, 0)
		return p.createArrayTexture(image.Pt(snapshot.Width, snapshot.Height), layer.Channels(), nil)
	}
	values, err := snapshot.Read(layer)
	if err != nil {
		p.fail(err)
		return object{}
	}
	return p.upload(values)
}

// upload returns a new texture of a map on the host.
func (p *glState) upload(m *sfs.Map) object {
	return p.createArrayTexture(image.Pt(m.Width, m.Height), m.Channels, gl.Ptr(m.Values))
}

func (p *glState) createArrayTexture(size image.Point, channels int, values unsafe.Pointer) object {
	if max(size.X, size.Y) > p.maxTexture {
		p.fail(fmt.Errorf("the surface is %dx%d, and this graphics driver shows at most %d pixels a side; lower --max-size", size.X, size.Y, p.maxTexture))
		return object{}
	}
	expected := storageSpec{gl.R32F, size, channels}
	if o, ok := p.objectPool.take(expected); ok {
		gl.BindTexture(gl.TEXTURE_2D_ARRAY, o.texture)
		gl.TexSubImage3D(gl.TEXTURE_2D_ARRAY, 0, 0, 0, 0, int32(size.X), int32(size.Y), int32(channels), gl.RED, gl.FLOAT, values)
		return o
	}
	o := newTexture(gl.TEXTURE_2D_ARRAY)
	o.storageSpec = expected
	gl.TexImage3D(gl.TEXTURE_2D_ARRAY, 0, gl.R32F, int32(size.X), int32(size.Y), int32(channels), 0, gl.RED, gl.FLOAT, values)
	return o
}

// newTexture returns an empty texture, bound to the active unit.
func newTexture(target uint32) (o object) {
	gl.GenTextures(1, &o.texture)
	gl.BindTexture(target, o.texture)
	gl.TexParameteri(target, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
	gl.TexParameteri(target, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
	gl.TexParameteri(target, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE)
	gl.TexParameteri(target, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE)
	return o
}
