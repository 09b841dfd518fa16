// Package segment finds the object under a click in a depth map.
//
// It clusters the 3D points by distance, after removing the planes that the object stands on
// or leans against. All lengths follow from the clicked depth, so neither the unit nor the
// resolution matters. Time and memory are linear in the pixels, and results repeat exactly.
package segment

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

const (
	// relativeCellSize is the side of a cell as a fraction of the clicked depth. Points about that far
	// apart still belong together.
	relativeCellSize = 0.008
	// unsupportedCellScale multiplies that distance for an object without a supporting plane.
	unsupportedCellScale = 4
	// maxPlanes bounds the search: a table, a floor and two walls.
	maxPlanes = 4
	// A supporting plane holds at least these fractions of the frame's points and of the cluster's.
	minFrameFraction, minClusterFraction = 0.04, 0.15
	// relativeSnapRadius is how far from a click, as a fraction of the longer side, depth is looked for.
	relativeSnapRadius = 0.01
)

// Object returns a mask at the depth's size: 1 on the object at the pixel (x, y) and 0 elsewhere.
// A plane that is clicked is kept, with all that stands on it.
func Object(depth *sfs.Map, camera sfs.Camera, x, y int) (*sfs.Map, error) {
	clicked, ok := findNearestValid(depth, x, y)
	if !ok {
		return nil, fmt.Errorf("there is no depth at pixel (%d, %d); click on the object itself", x, y)
	}
	f := pointCloud{depth, camera}
	// In a coarse map, a cell must still span several pixels.
	cellSize := float64(depth.Values[clicked]) * max(relativeCellSize, 2.5/min(camera.Fx, camera.Fy))
	found := extractCluster(newVoxelGrid(f, cellSize), clicked)
	if len(found.supports) == 0 {
		// An object without support may extend across wider gaps, such as the shadow of a chin.
		if wider := extractCluster(newVoxelGrid(f, unsupportedCellScale*cellSize), clicked); len(wider.supports) == 0 {
			found = wider
		}
	}
	return found.computeMask(), nil
}

// pointCloud is the points of a depth map.
type pointCloud struct {
	depth  *sfs.Map
	camera sfs.Camera
}

func (f pointCloud) point(x, y int) r3.Vec {
	return pose.Vec(f.camera.Point(float64(x), float64(y), float64(f.depth.At(x, y, 0))))
}

// object is a cluster of a grid's cells, and the planes that were removed to find it.
type object struct {
	*voxelGrid
	cluster  []int32
	supports []plane
}

func (o *object) isAboveSupports(p r3.Vec) bool {
	return !slices.ContainsFunc(o.supports, func(s plane) bool { return s.signedDistance(p) < s.thickness })
}

// extractCluster removes supporting planes from the cluster at a pixel, the largest first.
func extractCluster(g *voxelGrid, pixel int) *object {
	o := &object{voxelGrid: g}
	start, click := g.cellIndices[pixel], g.point(pixel%g.depth.Width, pixel/g.depth.Width)
	o.cluster = g.floodFill(start, o.isAboveSupports)
	var objectPlanes []plane
	for range maxPlanes {
		unassigned := slices.DeleteFunc(slices.Clone(o.cluster), func(c int32) bool {
			return slices.ContainsFunc(objectPlanes, func(k plane) bool { return k.isInlier(g.cells[c].centre) })
		})
		p, pointCount := g.findLargestPlane(unassigned)
		if pointCount == 0 || pointCount < minFrameFraction*g.pointCount || pointCount < minClusterFraction*g.countPoints(unassigned) {
			break
		}
		if min(p.signedDistance(click), p.signedDistance(g.cells[start].centre)) < p.thickness || !g.isSupportingSurface(p, pointCount, o.cluster) {
			objectPlanes = append(objectPlanes, p) // a part of the object itself
			continue
		}
		o.supports = append(o.supports, p)
		o.cluster = g.floodFill(start, o.isAboveSupports)
	}
	return o
}

// computeMask classifies each pixel, since cells on the boundary hold both the object's foot and the plane.
func (o *object) computeMask() *sfs.Map {
	inside := make([]bool, len(o.cells))
	for _, c := range o.cluster {
		inside[c] = true
		o.visitNeighbours(c, func(n int32) { inside[n] = inside[n] || !o.isAboveSupports(o.cells[n].centre) })
	}
	mask := sfs.NewMap(o.depth.Width, o.depth.Height, 1)
	parallel.For(mask.Height, func(y int) {
		for x, c := range o.cellIndices[y*mask.Width:][:mask.Width] {
			if c != noCell && inside[c] && o.isAboveSupports(o.point(x, y)) {
				mask.Set(x, y, 0, 1)
			}
		}
	})
	return mask
}

// findNearestValid returns the index of the pixel with depth that is nearest to (x, y), within relativeSnapRadius.
func findNearestValid(depth *sfs.Map, x, y int) (index int, ok bool) {
	radius := int(relativeSnapRadius * float64(max(depth.Width, depth.Height)))
	best := radius*radius + 1
	for v := max(0, y-radius); v <= min(depth.Height-1, y+radius); v++ {
		for u := max(0, x-radius); u <= min(depth.Width-1, x+radius); u++ {
			if d := (u-x)*(u-x) + (v-y)*(v-y); d < best && sfs.IsDepth(depth.At(u, v, 0)) {
				index, best, ok = v*depth.Width+u, d, true
			}
		}
	}
	return index, ok
}
