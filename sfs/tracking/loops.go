package tracking

import (
	"context"
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// A loop constraint is accepted if it meets all of these, in both directions.
const (
	minLoopCoverage      = 0.22
	minLoopInlierRatio   = 0.65
	minLoopCorrelation   = 0.7
	maxLoopConflictRatio = 0.06
)

// Odometry is trusted to baseDrift times the scene's depth, plus driftRate times the distance
// travelled. A constraint that implies a larger correction joins places that only look alike.
const baseDrift, driftRate = 0.05, 0.04

// The number of candidates for each keyframe, by appearance and by proximity.
const appearanceCandidates, proximityCandidates = 3, 6

// maxViewDistance bounds the distance of a candidate by proximity, relative to the depth. It is about
// that at which two views overlap by minLoopCoverage.
const maxViewDistance = 0.8

// verifyLoop aligns the source to a keyframe and applies the stricter tests of a loop constraint.
func (a *aligner) verifyLoop(t *target, initial pose.Pose) (alignment, bool) {
	result := a.align(t, initial, true)
	if result.err != nil || result.getCoverage() < minLoopCoverage || result.getInlierRatio() < minLoopInlierRatio ||
		result.getCorrelation() < minLoopCorrelation || result.getConflictRatio() > maxLoopConflictRatio {
		return result, false
	}
	reverse := newTarget(a.source).compare(t.levels[0].samplePoints(1000), result.motion.Inverse())
	return result, reverse.getConflictRatio() <= maxLoopConflictRatio
}

// isPlausible reports whether drift can explain the difference between a measured motion and that
// of odometry.
func (t *Tracker) isPlausible(source, target int, motion pose.Pose) bool {
	from, to := &t.nodes[source], &t.nodes[target]
	depth := to.keyframe.medianDepth()
	correction := from.pose.Inverse().Mul(to.pose).Mul(motion)
	return measureDisplacement(correction, depth/2) <= baseDrift*depth+driftRate*math.Abs(from.travel-to.travel)
}

// candidate is a pair of keyframes to align, with the initial motion.
type candidate struct {
	source, target int
	initial        pose.Pose
}

// closeLoops verifies, for each keyframe, the candidates that propose returns among the earlier
// keyframes that it has no edge to. It adds the accepted edges, and joins segments by them.
func (t *Tracker) closeLoops(ctx context.Context, propose func(source int, isEligible func(int) bool) []candidate) {
	linked := map[[2]int]bool{}
	for _, e := range t.edges {
		linked[[2]int{e.source, e.target}] = true
	}
	proposed := make([][]candidate, len(t.keyframes))
	parallel.For(len(t.keyframes), func(i int) {
		if source := t.keyframes[i]; ctx.Err() == nil {
			proposed[i] = propose(source, func(target int) bool { return target < source && !linked[[2]int{source, target}] })
		}
	})
	candidates := slices.Concat(proposed...)
	found := make([][]edge, len(candidates)) // none or one each
	parallel.For(len(candidates), func(i int) {
		if c := candidates[i]; ctx.Err() == nil {
			if result, ok := newAligner(t.nodes[c.source].keyframe).verifyLoop(newTarget(t.nodes[c.target].keyframe), c.initial); ok {
				found[i] = []edge{newEdge(c.source, c.target, &result)}
			}
		}
	})
	for _, e := range slices.Concat(found...) {
		if t.nodes[e.source].segment != t.nodes[e.target].segment {
			t.joinSegments(e)
		}
		if t.isPlausible(e.source, e.target, e.motion) {
			t.edges = append(t.edges, e)
		}
	}
}

// proposeByAppearance returns keyframes with matching features, wherever odometry puts them. The
// nearest predecessors always match, and are left to proposeByProximity.
func (t *Tracker) proposeByAppearance(source int, isEligible func(int) bool) (candidates []candidate) {
	from := &t.nodes[source]
	isDistant := func(target int) bool { return isEligible(target) && t.isLoop(source, target) }
	for _, target := range t.index.findSimilar(from.keyframe.getFeatures(), appearanceCandidates, isDistant) {
		if initial, ok := estimateFeatureMotion(from.keyframe, t.nodes[target].keyframe); ok {
			candidates = append(candidates, candidate{source, target, initial})
		}
	}
	return candidates
}

// proposeByProximity returns keyframes that overlap the source under the given poses, spread evenly
// over the nearest ones.
func (t *Tracker) proposeByProximity(poses []pose.Pose, source int, isEligible func(int) bool) (candidates []candidate) {
	depth := t.nodes[source].keyframe.medianDepth()
	nearby := t.findNearby(func(node int) pose.Pose { return poses[node] }, source, depth, maxViewDistance*depth, isEligible)
	nearby = nearby[:min(len(nearby), 2*proximityCandidates)]
	count := min(len(nearby), proximityCandidates)
	for i := range count {
		target := nearby[i*len(nearby)/count]
		candidates = append(candidates, candidate{source, target, poses[target].Inverse().Mul(poses[source])})
	}
	return candidates
}

// isLoop reports whether two nodes are in different segments, or the camera travelled farther than
// the scene's depth between them.
func (t *Tracker) isLoop(source, target int) bool {
	from, to := &t.nodes[source], &t.nodes[target]
	return from.segment != to.segment || math.Abs(from.travel-to.travel) > to.keyframe.medianDepth()
}

// joinSegments moves the later of an edge's two segments into the frame of the earlier.
func (t *Tracker) joinSegments(e edge) {
	from, to := t.nodes[e.source], t.nodes[e.target]
	moved, kept, correction := from.segment, to.segment, to.pose.Mul(e.motion).Mul(from.pose.Inverse())
	if moved < kept {
		moved, kept, correction = kept, moved, correction.Inverse()
	}
	for i := range t.nodes {
		if n := &t.nodes[i]; n.segment == moved {
			n.segment, n.pose, n.odometry = kept, orthonormalize(correction.Mul(n.pose)), orthonormalize(correction.Mul(n.odometry))
		}
	}
}
