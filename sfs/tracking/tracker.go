package tracking

import (
	"cmp"
	"errors"
	"slices"

	"github.com/chiaro/chiaro/sfs/pose"
)

const (
	// A frame of which its keyframe covers less than keyframeCoverage becomes a keyframe.
	keyframeCoverage = 0.65
	// An alignment that meets both of these is taken without trying other initial poses.
	confidentInlierRatio, confidentCorrelation = 0.8, 0.8
	// relocalizationCandidates is the number of keyframes that a lost frame is aligned to.
	relocalizationCandidates = 4
)

// node is a tracked frame in the pose graph.
type node struct {
	index int // in the sequence
	// pose is the running estimate, which jumps when an earlier keyframe is reused, and odometry the
	// one that does not. Both are in the frame of the segment.
	pose, odometry pose.Pose
	segment        int     // the first node of the connected run of frames that it belongs to
	travel         float64 // the camera's cumulative displacement, in metres
	keyframe       *Frame  // nil unless the frame is one
}

// edge is a measured relative pose between two nodes. Its target is a keyframe.
type edge struct {
	source, target int
	motion         pose.Pose // from the source's frame to the target's
	// extent is the mean and the deviation of x/z, y/z and 1/z over the overlap, in the source's frame.
	extent [3][2]float64
	// weight is the fraction of the source that supports the measurement.
	weight float64
	// residual is the RMS point-to-plane distance of the alignment, in metres.
	residual float64
}

func newEdge(source, target int, a *alignment) edge {
	e := edge{source: source, target: target, motion: a.motion, weight: a.getCoverage(), residual: a.getResidual()}
	for i, m := range a.extent {
		e.extent[i] = [2]float64{m.mean(), m.deviation()}
	}
	return e
}

// Tracker builds a pose graph from frames in the order of recording. The zero value is empty. One
// goroutine at a time uses it.
//
// A frame that matches no keyframe starts a new segment, provided that the next frame aligns to it.
// [Tracker.Finish] joins segments that show the same place.
type Tracker struct {
	nodes     []node
	edges     []edge
	keyframes []int // nodes
	index     featureIndex
	failures  map[int]error // by frame index

	reference       int // the node that frames are aligned to
	referenceTarget *target
	previous        *Frame     // of the last node
	previousPrior   *pose.Pose // likewise
	velocity        pose.Pose  // from the last node's frame to that of the one before
	unmatched       *Frame     // the last frame, if it was lost
	unmatchedIndex  int
}

// Add tracks the frame with the given index, which must exceed all earlier ones, and returns its
// pose before loop closure. The first frame's pose is its prior, or the identity.
//
// prior is an approximate pose, or nil. Priors initialise the alignment, and stand in for it where
// the frames neither determine nor contradict them.
//
// An error wraps ErrLost. Finish may still find a pose for such a frame.
func (t *Tracker) Add(index int, frame *Frame, prior *pose.Pose) (pose.Pose, error) {
	err := t.track(index, frame, prior)
	if err != nil {
		if t.failures == nil {
			t.failures = map[int]error{}
		}
		t.failures[index] = err
		return pose.Pose{}, err
	}
	t.previous, t.previousPrior, t.unmatched = frame, prior, nil
	last := &t.nodes[len(t.nodes)-1]
	if last.segment != 0 {
		return pose.Pose{}, errDisconnected
	}
	return last.pose, nil
}

func (t *Tracker) track(index int, frame *Frame, prior *pose.Pose) error {
	if frame.IsEmpty() {
		return errNoDepth
	}
	if t.nodes == nil {
		t.startSegment(index, frame, *cmp.Or(prior, new(pose.Identity())))
		return nil
	}
	a := newAligner(frame)
	result := t.alignToReference(a, prior)
	if last := len(t.nodes) - 1; result.err != nil && t.nodes[last].keyframe == nil {
		t.addKeyframe(last, t.previous)
		result = t.alignToReference(a, prior)
	}
	if result.err != nil && !t.applyPrior(a, prior, &result) && !t.relocalize(a, &result) && !t.resumeFromUnmatched(a, &result) {
		t.unmatched, t.unmatchedIndex = frame, index
		return result.err
	}
	t.addNode(index, frame, &result)
	if result.getCoverage() < keyframeCoverage && !t.reuseKeyframe(a) {
		t.addKeyframe(len(t.nodes)-1, frame)
	}
	return nil
}

func (t *Tracker) startSegment(index int, frame *Frame, at pose.Pose) {
	first := node{index: index, pose: at, odometry: at, segment: len(t.nodes)}
	if t.nodes != nil {
		first.travel = t.nodes[len(t.nodes)-1].travel
	}
	t.nodes, t.velocity = append(t.nodes, first), pose.Identity()
	t.addKeyframe(first.segment, frame)
}

func (t *Tracker) addKeyframe(node int, frame *Frame) {
	t.nodes[node].keyframe, t.keyframes = frame, append(t.keyframes, node)
	t.index.add(node, frame.getFeatures())
	t.reference, t.referenceTarget = node, newTarget(frame)
}

func (t *Tracker) addNode(index int, frame *Frame, result *alignment) {
	reference, last := t.nodes[t.reference], t.nodes[len(t.nodes)-1]
	added := node{index: index, pose: orthonormalize(reference.pose.Mul(result.motion)), segment: reference.segment, travel: last.travel}
	added.odometry, t.velocity = added.pose, pose.Identity()
	if last.segment == added.segment {
		motion := last.pose.Inverse().Mul(added.pose)
		added.odometry = orthonormalize(last.odometry.Mul(motion))
		if added.travel += measureDisplacement(motion, frame.medianDepth()/2); t.unmatched == nil {
			t.velocity = motion
		}
	}
	t.edges, t.nodes = append(t.edges, newEdge(len(t.nodes), t.reference, result)), append(t.nodes, added)
}

// predictMotion returns the motion from a new frame to the reference, given that to the last node.
func (t *Tracker) predictMotion(step pose.Pose) pose.Pose {
	return t.nodes[t.reference].pose.Inverse().Mul(t.nodes[len(t.nodes)-1].pose).Mul(step)
}

func (t *Tracker) alignToReference(a *aligner, prior *pose.Pose) alignment {
	step := t.velocity
	if prior != nil && t.previousPrior != nil {
		step = t.previousPrior.Inverse().Mul(*prior)
	}
	return a.alignRobustly(t.referenceTarget, t.predictMotion(step), t.predictMotion(pose.Identity()))
}

// alignRobustly returns the best alignment from the initial motions and from feature matches. If the
// images contradict all of them, as after a change of lighting, a close fit of the depth suffices.
func (a *aligner) alignRobustly(t *target, initials ...pose.Pose) (best alignment) {
	computeScore := func(r *alignment) float64 { return r.getInlierRatio() + r.getCorrelation() }
	for i := range len(initials) + 1 {
		var initial pose.Pose
		if i < len(initials) {
			initial = initials[i]
		} else if motion, ok := estimateFeatureMotion(a.source, t.Frame); ok {
			initial = motion
		} else {
			break
		}
		result := a.align(t, initial, true)
		if i == 0 || result.err == nil && (best.err != nil || computeScore(&result) > computeScore(&best)) {
			best = result
		}
		if best.err == nil && best.getInlierRatio() >= confidentInlierRatio && best.getCorrelation() >= confidentCorrelation {
			break
		}
	}
	if best.err != nil {
		if result := a.align(t, initials[0], false); result.err == nil && result.getInlierRatio() >= confidentInlierRatio {
			return result
		}
	}
	return best
}

// applyPrior replaces a failed alignment by the priors' motion, unless the frames contradict that.
func (t *Tracker) applyPrior(a *aligner, prior *pose.Pose, result *alignment) bool {
	if prior == nil || t.previousPrior == nil {
		return false
	}
	motion := t.predictMotion(t.previousPrior.Inverse().Mul(*prior))
	agreement := t.referenceTarget.compare(a.points[0], motion)
	if !errors.Is(result.err, errDegenerate) && agreement.getOverlap() >= minOverlap && agreement.getConflictRatio() > maxPoseConflictRatio {
		return false
	}
	agreement.extent = newTarget(a.source).compare(a.points[0], pose.Identity()).extent
	*result = alignment{statistics: agreement, motion: motion}
	return true
}

// relocalize aligns a lost frame to the keyframes that look most like it. Among several matches, as
// in rooms that look alike, it takes the one nearest to the last pose.
func (t *Tracker) relocalize(a *aligner, result *alignment) (found bool) {
	last, nearest := t.nodes[len(t.nodes)-1], 0.0
	for _, candidate := range t.index.findSimilar(a.source.getFeatures(), relocalizationCandidates, func(int) bool { return true }) {
		keyframe := t.nodes[candidate]
		initial, ok := estimateFeatureMotion(a.source, keyframe.keyframe)
		if !ok {
			continue
		}
		target := newTarget(keyframe.keyframe)
		verified, ok := a.verifyLoop(target, initial)
		distance := last.travel - keyframe.travel
		if keyframe.segment == last.segment {
			distance = last.pose.Inverse().Mul(keyframe.pose).Mul(verified.motion).TranslationNorm()
		}
		if ok && (!found || distance < nearest) {
			found, nearest, *result = true, distance, verified
			t.reference, t.referenceTarget = candidate, target
		}
	}
	if found {
		t.unmatched = a.source // the jump is not a velocity
	}
	return found
}

// resumeFromUnmatched starts a segment at the last frame, if that was lost and this one aligns to it.
func (t *Tracker) resumeFromUnmatched(a *aligner, result *alignment) bool {
	if t.unmatched == nil {
		return false
	}
	aligned := a.alignRobustly(newTarget(t.unmatched), pose.Identity())
	if aligned.err != nil {
		return false
	}
	t.startSegment(t.unmatchedIndex, t.unmatched, pose.Identity())
	*result, t.unmatched = aligned, nil
	return true
}

// reuseKeyframe makes the nearest earlier keyframe the reference, if it covers the last node well.
// Revisiting a place therefore adds no keyframes.
func (t *Tracker) reuseKeyframe(a *aligner) bool {
	last, depth := len(t.nodes)-1, a.source.medianDepth()
	candidates := t.findNearby(t.getRunningPose, last, depth, 0.2*depth, func(node int) bool { return node != t.reference })
	if len(candidates) == 0 {
		return false
	}
	keyframe := t.nodes[candidates[0]]
	target := newTarget(keyframe.keyframe)
	result, ok := a.verifyLoop(target, keyframe.pose.Inverse().Mul(t.nodes[last].pose))
	if !ok || result.getCoverage() < keyframeCoverage+0.1 || !t.isPlausible(last, candidates[0], result.motion) {
		return false
	}
	t.edges = append(t.edges, newEdge(last, candidates[0], &result))
	t.reference, t.referenceTarget = candidates[0], target
	t.nodes[last].pose = orthonormalize(keyframe.pose.Mul(result.motion))
	return true
}

func (t *Tracker) getRunningPose(node int) pose.Pose { return t.nodes[node].pose }

// findNearby returns the eligible keyframes of a node's segment whose views are within maxDistance
// metres of its own, nearest first. The distance of two views is the mean of that of their cameras
// and that of the points at the given depth on their axes.
func (t *Tracker) findNearby(getPose func(node int) pose.Pose, node int, depth, maxDistance float64, isEligible func(node int) bool) []int {
	at, focus := getPose(node), [3]float64{0, 0, depth}
	distances := map[int]float64{}
	var nearby []int
	for _, other := range t.keyframes {
		if t.nodes[other].segment != t.nodes[node].segment || !isEligible(other) {
			continue
		}
		otherPose := getPose(other)
		if distance := (pose.Distance(at.T, otherPose.T) + pose.Distance(at.Apply(focus), otherPose.Apply(focus))) / 2; distance <= maxDistance {
			distances[other], nearby = distance, append(nearby, other)
		}
	}
	slices.SortStableFunc(nearby, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	return nearby
}
