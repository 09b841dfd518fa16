package scan

import (
	"context"
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/texture"
)

const (
	// keyframeSpacing is the camera displacement between texture keyframes, relative to the depth.
	keyframeSpacing = 0.15
	// texelsPerPixel is the atlas's resolution relative to the images' at the median depth. It exceeds 1
	// because nearer surfaces are seen finer, and because resampling blurs.
	texelsPerPixel = 1.5
	// maxRaycastWidth bounds the resolution of the occlusion test.
	maxRaycastWidth = 320
)

// selectKeyframes returns the sharpest frame of each stretch of the path, except where an earlier
// keyframe has nearly the same view.
func selectKeyframes(results []FrameResult) (keyframes []FrameResult) {
	isNear := func(a, b FrameResult, spacing float64) bool {
		motion := a.Pose.Inverse().Mul(b.Pose)
		return motion.TranslationNorm()/a.medianDepth+motion.RotationAngle() < spacing
	}
	results = slices.DeleteFunc(slices.Clone(results), func(r FrameResult) bool { return !r.isFused() || r.sharpness == 0 })
	for len(results) > 0 {
		best, length := results[0], 1
		for ; length < len(results) && isNear(results[0], results[length], keyframeSpacing); length++ {
			if results[length].sharpness > best.sharpness {
				best = results[length]
			}
		}
		if !slices.ContainsFunc(keyframes, func(k FrameResult) bool { return isNear(k, best, keyframeSpacing/2) }) {
			keyframes = append(keyframes, best)
		}
		results = results[length:]
	}
	return keyframes
}

// BakeTexture sets the texture of a mesh of the model, which may have been simplified. It reads the
// keyframes again. If no frame has an image, the mesh stays as it is.
func (m *Model) BakeTexture(ctx context.Context, mesh *export.Mesh) error {
	var p *pipeline
	m.update(func() { p = m.pipeline })
	keyframes := selectKeyframes(m.FrameResults())
	if len(keyframes) == 0 {
		return nil
	}
	type loadedView struct {
		*texture.PreparedView
		err error
	}
	var atlas *texture.Atlas
	for loaded := range parallel.Ordered(ctx, len(keyframes), min(getReadAhead(), 8), func(ctx context.Context, i int) loadedView {
		view, err := m.loadView(ctx, p, keyframes[i])
		if err != nil {
			return loadedView{err: err}
		}
		return loadedView{view.Prepare(), nil}
	}) {
		err := loaded.err
		if err == nil && atlas == nil {
			depths := make([]float64, len(keyframes))
			for i, k := range keyframes {
				depths[i] = k.medianDepth
			}
			slices.Sort(depths)
			atlas, err = texture.NewAtlas(mesh, depths[len(depths)/2]/loaded.Camera.Fx/texelsPerPixel)
		}
		if err != nil {
			return fmt.Errorf("baking the texture: %w", err)
		}
		atlas.AddView(loaded.PreparedView)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	mesh.Texture = atlas.Finish()
	return nil
}

// loadView reads a keyframe and raycasts the model from its pose.
func (m *Model) loadView(ctx context.Context, p *pipeline, keyframe FrameResult) (*texture.View, error) {
	loaded := p.loadFrame(ctx, keyframe.Index)
	if loaded.SkipReason != nil {
		return nil, loaded.SkipReason
	}
	frame := p.registerFrame(loaded.source)
	width, height := float64(frame.Depth.Width), float64(frame.Depth.Height)
	view := &texture.View{
		Image: frame.Image, Camera: frame.Camera.Scaled(float64(frame.Image.Width)/width, float64(frame.Image.Height)/height),
		Pose: keyframe.Pose, SensorDepth: frame.Depth, Quality: keyframe.sharpness,
	}
	viewport := fusion.Viewport{Width: min(frame.Image.Width, maxRaycastWidth)}
	viewport.Height = max(1, viewport.Width*frame.Image.Height/frame.Image.Width)
	viewport.Camera = frame.Camera.Scaled(float64(viewport.Width)/width, float64(viewport.Height)/height)
	return view, m.WithVolume(func(v *fusion.Volume) error {
		model, err := v.Raycast(viewport, keyframe.Pose)
		if err == nil {
			view.ModelDepth, view.ModelNormals, view.ModelImage, view.DepthTolerance = model.Depth, model.Normals, model.Image, 1.5*v.Grid().VoxelSize
		}
		return err
	})
}
