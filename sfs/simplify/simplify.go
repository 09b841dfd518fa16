// Package simplify reduces a triangle mesh by half-edge collapses, ranked by Garland and Heckbert's quadric
// error. The result's vertices are a subset of the input's, so their attributes carry over unchanged. It keeps
// the topology: no hole closes and no component vanishes. It does not depend on the number of cores.
//
// There is no priority queue. Each pass estimates the cost below which a share of the vertices lie, and
// collapses those in index order, which reads memory in sequence and runs in parallel.
package simplify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// MaxCount is the largest number of vertices or faces in a mesh.
const MaxCount = 1 << 29

const (
	sampleCount = 4096 // vertices from which a pass estimates its threshold
	// A pass admits between these shares of the vertices. A larger share needs fewer passes, and follows the
	// order of the costs less closely.
	minShare, maxShare = 0.01, 0.5
	// A pass has up to maxSpanCount parallel spans of at least minSpanSize vertices.
	maxSpanCount, minSpanSize = 32, 1 << 15
)

// Result is a simplified mesh.
type Result struct {
	Vertices []int32     // ascending indices of the input's vertices
	Faces    [][3]uint32 // indices into Vertices
}

// Reduce simplifies a mesh to the target. A face count is met to within one face, unless the topology needs more.
func Reduce(ctx context.Context, positions [][3]float32, faces [][3]uint32, target Target) (Result, error) {
	if err := cmp.Or(target.Validate(), validateMesh(positions, faces)); err != nil {
		return Result{}, err
	}
	m, newIndices := newMesh(positions, faces), make([]int32, len(positions))
	minFaceCount, maxCost := target.getLimits(len(faces))
	for isStalled := false; len(m.faces) > minFaceCount; {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		excess, threshold := len(m.faces)-minFaceCount, maxCost
		if !isStalled {
			threshold = m.estimateThreshold(min(max(float64(excess)/float64(len(m.faces)), minShare), maxShare), maxCost)
		}
		deletedCount := m.runPass(threshold, excess)
		m.compact(newIndices)
		// Under a tolerance, the last few collapses are not worth a pass each.
		if isStalled = deletedCount == 0; threshold == maxCost && (isStalled || target.Tolerance > 0 && deletedCount < len(m.faces)/200) {
			break
		}
	}
	m.compact(newIndices)
	result := Result{make([]int32, len(m.vertices)), make([][3]uint32, len(m.faces))}
	for i := range m.vertices {
		result.Vertices[i] = m.vertices[i].original
	}
	for i, f := range m.faces {
		result.Faces[i] = [3]uint32{uint32(f[0].vertex), uint32(f[1].vertex), uint32(f[2].vertex)}
	}
	return result, nil
}

func validateMesh(positions [][3]float32, faces [][3]uint32) error {
	if max(len(positions), len(faces)) > MaxCount {
		return fmt.Errorf("the mesh has %d vertices and %d faces; the limit for each is %d", len(positions), len(faces), MaxCount)
	}
	for i, f := range faces {
		if index := max(f[0], f[1], f[2]); int(index) >= len(positions) {
			return fmt.Errorf("face %d uses vertex %d of %d", i, index, len(positions))
		}
	}
	return nil
}

// estimateThreshold returns the cost, at most maxCost, up to which a share of the vertices can collapse.
func (m *mesh) estimateThreshold(share float64, maxCost float32) float32 {
	c, count := collapser{mesh: m}, min(sampleCount, len(m.vertices))
	var costs []float32
	for i := range count {
		// The offset keeps the samples of a grid from falling into a few columns.
		index := int32(i*len(m.vertices)/count + i*7919%(len(m.vertices)/count))
		if m.vertices[index].kind != locked && m.gatherFan(&c.fan, index) {
			if found, ok := c.findCollapse(index, maxCost); ok {
				costs = append(costs, found.cost)
			}
		}
	}
	slices.Sort(costs)
	if rank := int(share * float64(count)); rank < len(costs) {
		return costs[rank]
	}
	return maxCost
}

// runPass applies collapses that cost at most threshold, each vertex taking part in one at most, until budget
// faces are deleted. It returns the number that it deleted.
func (m *mesh) runPass(threshold float32, budget int) (deletedCount int) {
	vertexCount := len(m.vertices)
	spanSize := max(minSpanSize, parallel.Count(vertexCount, maxSpanCount))
	if budget < minSpanSize/8 {
		spanSize = vertexCount // a small budget does not divide well
	}
	spanCount := parallel.Count(vertexCount, spanSize)
	deletedCounts, deferred := make([]int, spanCount), make([][]int32, spanCount)
	parallel.Spans(vertexCount, spanSize, func(begin, end int) {
		c, span, count := collapser{mesh: m}, begin/spanSize, 0
		for index, spanBudget := begin, budget*(end-begin)/vertexCount-min(spanCount-1, 1); index < end && count < spanBudget; index++ {
			deleted, crossesSpan := c.visit(int32(index), threshold, int32(begin), int32(end))
			if count += deleted; crossesSpan {
				deferred[span] = append(deferred[span], int32(index))
			}
		}
		deletedCounts[span] = count
	})
	for _, count := range deletedCounts {
		deletedCount += count
	}
	c := collapser{mesh: m}
	for _, index := range slices.Concat(deferred...) {
		if deletedCount >= budget {
			break
		}
		deleted, _ := c.visit(index, threshold, 0, int32(vertexCount))
		deletedCount += deleted
	}
	return deletedCount
}

// visit collapses a vertex if it can, provided that all its neighbours are in [begin, end). Spans then share no
// data that either of them writes.
func (c *collapser) visit(index int32, threshold float32, begin, end int32) (deletedCount int, crossesSpan bool) {
	if v := &c.vertices[index]; v.touched || v.kind == locked || !c.gatherFan(&c.fan, index) {
		return 0, false
	}
	for i := range c.fan.count {
		if from, to := c.fan.from[i], c.fan.to[i]; min(from, to) < begin || max(from, to) >= end {
			return 0, true
		}
	}
	if chosen, ok := c.findCollapse(index, threshold); ok {
		return c.apply(index, chosen), false
	}
	return 0, false
}
