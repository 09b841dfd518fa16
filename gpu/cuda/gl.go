//go:build cuda

package cuda

import "errors"

// GLBuffer is a GL buffer that CUDA may write. Use it only where its GL context is current.
type GLBuffer struct {
	context  *Context
	resource resource
}

// Register makes a GL buffer, which already has its size, available to CUDA.
func (c *Context) Register(buffer uint32) (*GLBuffer, error) {
	b := &GLBuffer{context: c}
	return b, c.withContext("registering a GL buffer", func() (err error) {
		if b.resource, err = register(buffer); err != nil && !isGLDevice(c.device) {
			return errors.New("GL does not run on the GPU that CUDA uses")
		}
		return err
	})
}

// Fill maps the buffer during fill, whose work GL then waits for.
func (b *GLBuffer) Fill(s *Stream, fill func(p Pointer, bytes int) error) error {
	return b.context.withContext("filling a GL buffer", func() error { return b.resource.withMapping(s, fill) })
}

// Close ends the registration. It can only fail after the GPU has, which every other call reports.
func (b *GLBuffer) Close() { _ = b.context.withContext("releasing a GL buffer", b.resource.unregister) }
