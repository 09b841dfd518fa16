package fusion

import (
	"math"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion/voxel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// RaycastResult is the model as one camera sees it. Where a ray hits nothing, the depth is 0 and the
// other maps are NaN. The image is also NaN where no view had a colour.
type RaycastResult struct {
	Depth   *sfs.Map
	Normals *sfs.Map // in the camera's frame
	Image   *sfs.Map // linear RGB
}

// Raycast returns what a camera with the given pose sees. Surfaces that face away from it are
// transparent, so a room can be looked into from outside.
func (v *Volume) Raycast(viewport Viewport, cameraPose pose.Pose) (*RaycastResult, error) {
	if err := viewport.validate(); err != nil {
		return nil, err
	}
	hits := make([]voxel.Hit, viewport.Width*viewport.Height)
	if err := v.castRays(viewport, v.allocator.toGrid(cameraPose), hits); err != nil {
		return nil, err
	}
	p := &RaycastResult{sfs.NewMap(viewport.Width, viewport.Height, 1), sfs.NewMap(viewport.Width, viewport.Height, 3), sfs.NewMap(viewport.Width, viewport.Height, 3)}
	nan := float32(math.NaN())
	parallel.Spans(len(hits), 1<<13, func(from, to int) {
		for i := from; i < to; i++ {
			hit := &hits[i]
			p.Depth.Values[i] = hit.Depth
			for c := range 3 {
				normal, colour := nan, nan
				if hit.Depth > 0 {
					normal = hit.Normal[c]
				}
				if hit.HasColour() {
					colour = decodeColour(float32(hit.Colour[c]))
				}
				p.Normals.Values[c*len(hits)+i], p.Image.Values[c*len(hits)+i] = normal, colour
			}
		}
	})
	return p, nil
}

func (v *Volume) castRays(viewport Viewport, cameraPose pose.Pose, hits []voxel.Hit) error {
	l := &v.allocator
	rays := voxel.Rays{
		Intrinsics: viewport.getIntrinsics(), Rotation: toFloat32Matrix(cameraPose), Size: float32(l.voxelSize), Truncation: float32(l.truncation / l.voxelSize),
	}
	for a, c := range cameraPose.T {
		block := min(max(math.Floor(c/l.voxelSize/voxel.BlockSide), -maxBlockCoordinate), maxBlockCoordinate)
		rays.Base[a], rays.Origin[a] = int32(block), float32(c/l.voxelSize-0.5-block*voxel.BlockSide)
	}
	return v.store.Raycast(rays, l.computeDepthRanges(viewport, cameraPose), hits)
}

// computeDepthRanges projects each block's bounding sphere onto the tiles, so that rays skip the empty
// space in front of and behind the model.
func (l *allocator) computeDepthRanges(viewport Viewport, cameraPose pose.Pose) []voxel.DepthRange {
	const (
		radius   = voxel.BlockSide * 0.87 // in voxels: half a block's diagonal
		minDepth = 1                      // rays start this many voxels from the camera
		maxDepth = 1 << 22                // and end where float32 cannot tell voxels apart
	)
	across, down := parallel.Count(viewport.Width, voxel.TileSide), parallel.Count(viewport.Height, voxel.TileSide)
	ranges := make([]voxel.DepthRange, across*down)
	for i := range ranges {
		ranges[i].Near = maxDepth
	}
	// getTileRange returns the half-open range of tiles along one axis that a sphere at coordinate c can
	// cover.
	getTileRange := func(c, near, far, focal, centre float64, count int) (int, int) {
		low, high := c-radius, c+radius
		first := (min(low/near, low/far)*focal + centre) / voxel.TileSide
		last := (max(high/near, high/far)*focal + centre) / voxel.TileSide
		return int(min(max(first, 0), float64(count))), int(min(max(last+1, 0), float64(count)))
	}
	toCamera := cameraPose.Inverse()
	for _, k := range l.table.Keys {
		p := toCamera.Apply(l.getPosition(k, blockCentre))
		near, far := max(p[2]/l.voxelSize-radius, minDepth), p[2]/l.voxelSize+radius
		if !(far > minDepth && far < maxDepth) {
			continue
		}
		left, right := getTileRange(p[0]/l.voxelSize, near, far, viewport.Fx, viewport.Cx, across)
		top, bottom := getTileRange(p[1]/l.voxelSize, near, far, viewport.Fy, viewport.Cy, down)
		for y := top; y < bottom; y++ {
			for x := left; x < right; x++ {
				s := &ranges[y*across+x]
				if float32(near) < s.Near {
					s.Near = float32(near)
				}
				if float32(far) > s.Far {
					s.Far = float32(far)
				}
			}
		}
	}
	return ranges
}
