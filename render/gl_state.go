package render

import (
	"errors"
	"fmt"
	"image"
	"weak"

	"github.com/go-gl/gl/v3.3-core/gl"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
)

// glBudget is the number of bytes of textures and buffers that are kept between images.
const glBudget = 192 << 20

// glState holds all GL state. Only the renderer's goroutine accesses it.
type glState struct {
	objectPool objectPool
	software   bool
	maxTexture int
	tile       int // the largest side that is drawn without tiling
	samples    int32

	vertices      uint32 // an empty vertex array, since the shaders generate the vertices
	scratch       uint32 // the framebuffer through which textures are filled
	programs      map[string]*program
	objects       cache[objectKey, object]
	stagingBuffer map[string]*stagingBuffer // by back end
	reportSharing func(shareErr error)

	// err is the job's first error. Later calls have no effect on it, and run returns it.
	err error
}

// objectKey identifies an object's content. Fields that its role does not use are zero.
type objectKey struct {
	role       string
	source     sourceKey
	layer      *sfs.Layer
	shape      *sfs.Layer
	mask       weak.Pointer[sfs.Map]
	colours    *assets.Colours
	valueRange chart.Range
	size       image.Point
	variant    int
}

// object is a set of GL names that are created and deleted together. Unused ones are zero.
type object struct {
	texture, buffer, framebuffer uint32
	renderbuffers                [2]uint32
	// mipmapped is set once the texture's mipmaps have been generated.
	mipmapped *bool
	// storageSpec is set for the objects that can be reused through the pool.
	storageSpec storageSpec
}

func (o object) delete() {
	gl.DeleteFramebuffers(1, &o.framebuffer)
	gl.DeleteRenderbuffers(2, &o.renderbuffers[0])
	gl.DeleteTextures(1, &o.texture)
	gl.DeleteBuffers(1, &o.buffer)
}

func newGLState(software bool, sharing func(error)) *glState {
	limit := func(name uint32) int {
		var values [2]int32
		gl.GetIntegerv(name, &values[0])
		return int(values[0])
	}
	p := &glState{
		software: software, reportSharing: sharing,
		maxTexture: limit(gl.MAX_TEXTURE_SIZE),
		tile:       min(4096, limit(gl.MAX_RENDERBUFFER_SIZE), limit(gl.MAX_VIEWPORT_DIMS)),
		samples:    int32(min(4, limit(gl.MAX_SAMPLES))),
		programs:   map[string]*program{}, stagingBuffer: map[string]*stagingBuffer{},
	}
	gl.GenVertexArrays(1, &p.vertices)
	gl.BindVertexArray(p.vertices)
	gl.GenFramebuffers(1, &p.scratch)
	gl.Disable(gl.DITHER)
	return p
}

func (p *glState) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// getOrCreate returns the cached object for a key, and creates it on a miss.
func (p *glState) getOrCreate(key objectKey, bytes int, create func() object) object {
	o, ok := p.objects.get(key)
	if !ok {
		o = create()
		p.objects.put(key, o, int64(bytes))
	}
	return o
}

// checkErrors collects GL's errors, and reports whether the job has had no error so far.
func (p *glState) checkErrors() bool {
	// GL keeps one flag for each kind of error. A lost context may never stop reporting its own.
	for range 8 {
		switch code := gl.GetError(); code {
		case gl.NO_ERROR:
			return p.err == nil
		case gl.OUT_OF_MEMORY:
			p.err = errors.New("the graphics card is out of memory; try a smaller picture or a lower --max-size")
		default:
			p.fail(fmt.Errorf("OpenGL reported the error %#04x", code))
		}
	}
	return false
}

// run executes one job and returns its first error.
func (p *glState) run(job func(*glState)) error {
	p.err = nil
	if job(p); p.checkErrors() {
		p.objects.endGeneration(glBudget, p.objectPool.put)
	} else {
		p.objects.evictTo(-1, object.delete) // some objects may be incomplete
	}
	return p.err
}

// trimCaches deletes all objects but those of the last frame.
func (p *glState) trimCaches() {
	p.objects.retainLastFrame(object.delete)
	p.objectPool.clear()
	gl.Finish() // a driver may defer the deletions until then
}

func (p *glState) close() {
	for _, s := range p.stagingBuffer {
		s.close()
	}
	p.objectPool.clear()
	p.objects.evictTo(-1, object.delete)
	gl.UseProgram(0)
	for _, program := range p.programs {
		gl.DeleteProgram(program.name)
	}
	gl.DeleteFramebuffers(1, &p.scratch)
	gl.DeleteVertexArrays(1, &p.vertices)
}
