package render

import (
	"fmt"
	"image"
	"image/color"
	"time"

	"github.com/go-gl/gl/v3.3-core/gl"
)

// renderTarget returns a framebuffer with colour and depth, and the given number of samples per pixel.
func (p *glState) renderTarget(size image.Point, samples int32) uint32 {
	key := objectKey{role: "target", size: size, variant: int(samples)}
	return p.getOrCreate(key, 8*size.X*size.Y*int(max(1, samples)), func() (o object) {
		gl.GenFramebuffers(1, &o.framebuffer)
		gl.BindFramebuffer(gl.FRAMEBUFFER, o.framebuffer)
		gl.GenRenderbuffers(2, &o.renderbuffers[0])
		for i, part := range [2]struct{ format, attachment uint32 }{{gl.RGBA8, gl.COLOR_ATTACHMENT0}, {gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT}} {
			gl.BindRenderbuffer(gl.RENDERBUFFER, o.renderbuffers[i])
			gl.RenderbufferStorageMultisample(gl.RENDERBUFFER, samples, part.format, int32(size.X), int32(size.Y))
			gl.FramebufferRenderbuffer(gl.FRAMEBUFFER, part.attachment, gl.RENDERBUFFER, o.renderbuffers[i])
		}
		if status := gl.CheckFramebufferStatus(gl.FRAMEBUFFER); status != gl.FRAMEBUFFER_COMPLETE {
			p.fail(fmt.Errorf("the graphics driver cannot draw %dx%d pixels (status %#04x)", size.X, size.Y, status))
		}
		return o
	}).framebuffer
}

// drawToImage fills dst with one drawable, or with two that meet at the column split.
func (p *glState) drawToImage(dst *image.RGBA, drawables []*drawable, split int, background color.RGBA) {
	size, samples := dst.Rect.Size(), int32(0)
	passes := make([]pass, len(drawables))
	for i, s := range drawables {
		passes[i] = p.prepare(s, size, background)
		if passes[i].smooth && s.view.Mesh {
			samples = p.samples
		}
	}
	tileSize := size
	if max(size.X, size.Y) > p.tile {
		tileSize = image.Pt(min(size.X, p.tile/2), min(size.Y, p.tile/2)) // a quarter of the memory
	}
	drawn, resolved := p.renderTarget(tileSize, samples), p.renderTarget(tileSize, 0)
	w, h := int32(tileSize.X), int32(tileSize.Y)
	gl.Viewport(0, 0, w, h)
	gl.PixelStorei(gl.PACK_ROW_LENGTH, int32(dst.Stride/4))

	// Drawing from a buffer whose allocation failed is undefined, so errors are checked first.
	for y := 0; y < size.Y && p.checkErrors(); y += tileSize.Y {
		for x := 0; x < size.X; x += tileSize.X {
			tile := image.Rectangle{Max: tileSize}.Add(image.Pt(x, y))
			gl.BindFramebuffer(gl.FRAMEBUFFER, drawn)
			clearFramebuffer(background)
			if len(passes) == 1 {
				p.draw(passes[0], tile)
			} else {
				p.drawWipe(passes[0], passes[1], tile, split)
			}
			if drawn != resolved {
				gl.BindFramebuffer(gl.DRAW_FRAMEBUFFER, resolved)
				gl.BlitFramebuffer(0, 0, w, h, 0, 0, w, h, gl.COLOR_BUFFER_BIT, gl.NEAREST)
			}
			gl.BindFramebuffer(gl.READ_FRAMEBUFFER, resolved)
			part := tile.Add(dst.Rect.Min).Intersect(dst.Rect)
			waitForGPU()
			gl.ReadPixels(0, 0, int32(part.Dx()), int32(part.Dy()), gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(dst.Pix[dst.PixOffset(part.Min.X, part.Min.Y):]))
		}
	}
}

// drawWipe draws two passes side by side, with a line between them.
func (p *glState) drawWipe(left, right pass, tile image.Rectangle, split int) {
	columns := func(from, to int) bool {
		from, to = max(from, tile.Min.X), min(to, tile.Max.X)
		gl.Scissor(int32(from-tile.Min.X), 0, int32(max(0, to-from)), int32(tile.Dy()))
		return from < to
	}
	gl.Enable(gl.SCISSOR_TEST)
	defer gl.Disable(gl.SCISSOR_TEST)
	if columns(0, split) {
		p.draw(left, tile)
	}
	if columns(split, left.size.X) {
		p.draw(right, tile)
	}
	half := 1 + left.size.X/2000
	if columns(split-half-1, split+half+1) {
		clearFramebuffer(color.RGBA{0x20, 0x22, 0x26, 0xff})
	}
	if columns(split-half, split+half) {
		clearFramebuffer(color.RGBA{0xff, 0xff, 0xff, 0xff})
	}
}

func clearFramebuffer(c color.RGBA) {
	gl.ClearColor(float32(c.R)/255, float32(c.G)/255, float32(c.B)/255, 1)
	gl.Clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT)
}

// waitForGPU sleeps until the queued commands have completed. ReadPixels would wait inside the driver,
// which blocks the window's own context.
func waitForGPU() {
	fence := gl.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
	defer gl.DeleteSync(fence)
	for gl.ClientWaitSync(fence, gl.SYNC_FLUSH_COMMANDS_BIT, 0) == gl.TIMEOUT_EXPIRED {
		time.Sleep(100 * time.Microsecond)
	}
}
