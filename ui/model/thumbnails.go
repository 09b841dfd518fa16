package model

import (
	"image"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// The size of a thumbnail in pixels.
const (
	ThumbnailWidth  = 106
	ThumbnailHeight = 80
)

const maxThumbnails = 24

// Thumbnail returns the image for one of cellCount equal parts of the sequence, or nil while it is loading.
func (s *Sequence) Thumbnail(cell, cellCount int) *image.RGBA {
	thumbnails := s.state.thumbnails
	return thumbnails[(2*cell+1)*len(thumbnails)/(2*cellCount)]
}

func (s *Sequence) loadThumbnails(state *sequenceState) {
	state.thumbnails = make([]*image.RGBA, min(state.frames.Len(), maxThumbnails))
	s.loadThumbnail(state, 0)
}

// loadThumbnail loads the thumbnails from index on, one at a time, so that it ends soon after the
// sequence is closed.
func (s *Sequence) loadThumbnail(state *sequenceState, index int) {
	count := len(state.thumbnails)
	if index == count || state != s.state {
		return
	}
	load := s.newFrameLoader(state.frames, (2*index+1)*state.frames.Len()/(2*count))
	s.loop.Go(func() {
		var thumbnail *image.RGBA
		if frame, err := load(); err == nil { // the error is reported when the frame is requested
			thumbnail = newThumbnail(frame.Frame.Image)
		}
		s.loop.Post(func() {
			state.thumbnails[index] = thumbnail
			s.loop.Notify()
			s.loadThumbnail(state, index+1)
		})
	})
}

// newThumbnail returns the centre crop of a linear image, in sRGB.
func newThumbnail(m *sfs.Map) *image.RGBA {
	thumbnail := image.NewRGBA(image.Rect(0, 0, ThumbnailWidth, ThumbnailHeight))
	scale := min(float64(m.Width)/ThumbnailWidth, float64(m.Height)/ThumbnailHeight)
	linear := make([]float32, len(thumbnail.Pix))
	for i := range linear {
		x := float64(m.Width)/2 + (float64(i/4%ThumbnailWidth)+0.5-ThumbnailWidth/2)*scale
		y := float64(m.Height)/2 + (float64(i/4/ThumbnailWidth)+0.5-ThumbnailHeight/2)*scale
		if linear[i] = 1; i%4 < 3 {
			linear[i] = m.At(int(x), int(y), min(i%4, m.Channels-1))
		}
	}
	format.ToSRGB(thumbnail.Pix, linear, 1)
	return thumbnail
}
