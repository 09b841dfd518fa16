package simplify

import "slices"

const (
	// minNormalCosine limits how far one collapse may rotate a face.
	minNormalCosine = 0.5
	// minSine2 is the squared ratio of height to length below which a face is a sliver.
	minSine2 = 1e-5
	// lengthPenalty adds to a candidate's rank in proportion to its squared length, so that flat regions get even faces.
	lengthPenalty = 1e-6
)

// collapse moves a vertex onto its neighbour target.
type collapse struct {
	target     int32
	cost, rank float32 // cost is a squared distance
	// For a boundary vertex: its predecessor, and the outlineError which that gets.
	previous     int32
	outlineError float32
}

// collapser searches and applies collapses. Each goroutine has its own.
type collapser struct {
	*mesh
	fan, targetFan fan
	candidates     [maxValence]collapse
}

// findCollapse returns the best valid collapse that costs at most maxCost, for the vertex that c.fan surrounds.
func (c *collapser) findCollapse(index int32, maxCost float32) (collapse, bool) {
	v := &c.vertices[index]
	targets, candidate := c.fan.from[:c.fan.count], collapse{previous: none}
	if v.kind == boundary {
		next, previous, ok := c.fan.findBoundary()
		if !ok || next == none {
			return collapse{}, false
		}
		before := &c.vertices[previous]
		distance := measureSegmentDistance(before.position.subtract(v.position), c.vertices[next].position.subtract(v.position))
		targets, candidate.previous = []int32{next, previous}, previous
		candidate.outlineError = distance + max(v.outlineError, before.outlineError)
	}
	inverseWeight := 1 / max(v.quadric.xx+v.quadric.yy+v.quadric.zz, 1e-30)
	candidates := c.candidates[:0]
	for _, candidate.target = range targets {
		target := &c.vertices[candidate.target]
		offset := target.position.subtract(v.position)
		if candidate.cost = v.quadric.evaluate(offset) * inverseWeight; candidate.cost < candidate.outlineError*candidate.outlineError {
			candidate.cost = candidate.outlineError * candidate.outlineError
		}
		if candidate.cost <= maxCost && !target.touched {
			candidate.rank = candidate.cost + lengthPenalty*offset.dot(offset)
			candidates = append(candidates, candidate)
		}
	}
	for len(candidates) > 0 {
		best := 0
		for i := range candidates {
			if candidates[i].rank < candidates[best].rank {
				best = i
			}
		}
		if target := candidates[best].target; c.keepsShape(index, target) && c.keepsTopology(index, target) {
			return candidates[best], true
		}
		candidates[best], candidates = candidates[len(candidates)-1], candidates[:len(candidates)-1]
	}
	return collapse{}, false
}

// keepsShape reports whether the collapse folds no face over and makes none a sliver.
func (c *collapser) keepsShape(index, target int32) bool {
	oldApex, newApex := c.vertices[index].position, c.vertices[target].position
	for i := range c.fan.count {
		if c.fan.from[i] == target || c.fan.to[i] == target {
			continue
		}
		from := c.vertices[c.fan.from[i]].position
		base, side := c.vertices[c.fan.to[i]].position.subtract(from), newApex.subtract(from)
		before, after := base.cross(oldApex.subtract(from)), base.cross(side)
		// These products are eighth powers of lengths, which float32 cannot hold.
		alignment, before2, after2 := float64(before.dot(after)), float64(before.dot(before)), float64(after.dot(after))
		if alignment < 0 || alignment*alignment < minNormalCosine*minNormalCosine*before2*after2 {
			return false
		}
		if length2 := float64(base.dot(base) + side.dot(side)); after2 < minSine2*length2*length2 && after2 < before2 {
			return false
		}
	}
	return true
}

// keepsTopology tests the link condition: the two vertices have no common neighbours but the apexes of the
// faces on their edge. It also keeps a last triangle or tetrahedron.
func (c *collapser) keepsTopology(index, target int32) bool {
	f, other := &c.fan, &c.targetFan
	if !c.gatherFan(other, target) || f.count+other.count > maxValence+2 {
		return false
	}
	left, right := int32(none), int32(none)
	for i := range f.count {
		if f.from[i] == target {
			left = f.to[i]
		}
		if f.to[i] == target {
			right = f.from[i]
		}
	}
	from, to := f.from[:f.count], f.to[:f.count]
	isOpen, keepsFace := c.vertices[index].kind == boundary, f.count > 1
	for i := range other.count {
		a, b := other.from[i], other.to[i]
		if a == index || b == index {
			continue
		}
		aIsApex, bIsApex := a == left || a == right, b == left || b == right
		if aIsApex && bIsApex {
			return false
		}
		keepsFace = keepsFace || aIsApex || bIsApex
		if !aIsApex && (slices.Contains(from, a) || isOpen && slices.Contains(to, a)) ||
			!bIsApex && (slices.Contains(from, b) || isOpen && slices.Contains(to, b)) {
			return false
		}
	}
	return keepsFace
}

// apply removes the vertex that c.fan surrounds, and returns the number of faces that go with it. It writes
// only to that vertex, its neighbours and its faces.
func (c *collapser) apply(index int32, chosen collapse) (deletedCount int) {
	f, v, target := &c.fan, &c.vertices[index], &c.vertices[chosen.target]
	for i, cornerIndex := range f.corners[:f.count] {
		face := &c.faces[cornerIndex>>2]
		if f.from[i] == chosen.target || f.to[i] == chosen.target {
			face[0].vertex, face[1].vertex, face[2].vertex = none, none, none
			deletedCount++
		} else {
			face[cornerIndex&3], c.heads[chosen.target] = corner{chosen.target, c.heads[chosen.target]}, cornerIndex
		}
	}
	target.quadric.absorb(&v.quadric, target.position.subtract(v.position))
	if chosen.previous != none {
		c.vertices[chosen.previous].outlineError = chosen.outlineError
	}
	c.heads[index], target.touched = none, true
	return deletedCount
}
