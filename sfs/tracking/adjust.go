package tracking

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/pose"
)

var errDisconnected = fmt.Errorf("%w: the frame has no view in common with the rest of the scan", ErrLost)

const (
	// constraintSigma is the standard deviation of an edge's points at weight 1, relative to their depth.
	constraintSigma = 0.002
	// A loop whose points remain more than maxLoopError apart after adjustment, relative to their depth,
	// is removed as an outlier.
	maxLoopError = 0.02
	// pointsPerEdge is the number of landmarks that represent an edge.
	pointsPerEdge = 8
)

// Trajectory is the result of tracking a sequence.
type Trajectory struct {
	// Frames has an entry for each frame that was added, by ascending index.
	Frames []FramePose
	// Loops holds the frame indices of each constraint between two visits of a place.
	Loops [][2]int
	// Chi2 holds the robust cost of the adjustment after k iterations, starting from odometry.
	Chi2 []float64
}

// FramePose is the estimate for one frame.
type FramePose struct {
	Index int
	// Err wraps ErrLost if the frame has no pose. The remaining fields are then zero.
	Err error
	// OdometryPose is the pose before loop closure, and Pose the one after.
	OdometryPose, Pose pose.Pose
	Keyframe           bool
	// Residual is the RMS distance in metres between the frame's surface and those it is constrained
	// to: the alignments' residuals, and what the adjustment leaves of the constraints.
	Residual float64
}

// Finish detects loops and adjusts all poses jointly. Of segments that could not be joined, the one
// with the most frames is kept. Its first frame keeps its pose.
func (t *Tracker) Finish(ctx context.Context) (*Trajectory, error) {
	odometryEdgeCount := len(t.edges)
	t.closeLoops(ctx, t.proposeByAppearance)
	poses, _, err := t.adjustPoses(ctx)
	if err != nil {
		return nil, err
	}
	t.closeLoops(ctx, func(source int, isEligible func(int) bool) []candidate {
		return t.proposeByProximity(poses, source, isEligible)
	})
	poses, chi2, err := t.adjustPoses(ctx)
	if err != nil {
		return nil, err
	}
	loops := t.edges[odometryEdgeCount:]
	inliers := slices.DeleteFunc(loops, func(e edge) bool { return e.measureError(poses)*e.extent[2][0] > maxLoopError })
	if len(inliers) < len(loops) {
		t.edges = t.edges[:odometryEdgeCount+len(inliers)]
		if poses, chi2, err = t.adjustPoses(ctx); err != nil {
			return nil, err
		}
	}
	return t.buildTrajectory(poses, chi2), ctx.Err()
}

// getPoints returns points in the source's frame that have the extent of the edge's overlap.
func (e *edge) getPoints() (points [pointsPerEdge][3]float64) {
	for i := range points {
		var c [3]float64
		for axis, extent := range e.extent {
			deviation := max(extent[1], 0.02)
			if axis == 2 {
				deviation = min(extent[1], 0.5*extent[0])
			}
			c[axis] = extent[0] + float64(i>>axis&1*2-1)*deviation
		}
		points[i] = [3]float64{c[0] / c[2], c[1] / c[2], 1 / c[2]}
	}
	return points
}

// measureError returns the RMS distance in metres by which the poses violate the edge.
func (e *edge) measureError(poses []pose.Pose) float64 {
	motion, sum := poses[e.target].Inverse().Mul(poses[e.source]), 0.0
	for _, p := range e.getPoints() {
		sum += math.Pow(pose.Distance(motion.Apply(p), e.motion.Apply(p)), 2)
	}
	return math.Sqrt(sum / pointsPerEdge)
}

// adjustPoses returns the poses by node that best satisfy all edges, and the cost by iteration. A node
// with one edge cannot change the cost, so it stays out of the problem and follows its keyframe.
func (t *Tracker) adjustPoses(ctx context.Context) (poses []pose.Pose, chi2 []float64, err error) {
	degrees := make([]int, len(t.nodes))
	for _, e := range t.edges {
		degrees[e.source]++
	}
	problem := bundle.Problem{Cameras: []bundle.Camera{{Fx: 1, Fy: 1}}}
	vertices := make([]int32, len(t.nodes))
	for i, n := range t.nodes {
		if vertices[i] = -1; n.keyframe != nil || degrees[i] > 1 {
			vertices[i] = int32(len(problem.Poses))
			problem.Poses = append(problem.Poses, bundle.Pose{CameraToWorld: n.odometry, Fixed: n.segment == i})
		}
	}
	for _, e := range t.edges {
		if vertices[e.source] >= 0 {
			e.addTo(&problem, vertices[e.source], vertices[e.target])
		}
	}
	options := bundle.DefaultOptions()
	options.Loss, options.LossScale, options.Tolerance = bundle.Huber, 1, 1e-4
	result, err := bundle.Solve(ctx, &problem, options)
	if err != nil {
		return nil, nil, err
	}
	for _, iteration := range result.Iterations {
		chi2 = append(chi2, iteration.Chi2)
	}
	poses = make([]pose.Pose, len(t.nodes))
	for i, vertex := range vertices {
		if vertex >= 0 {
			poses[i] = problem.Poses[vertex].CameraToWorld
		}
	}
	for _, e := range t.edges {
		if vertices[e.source] < 0 {
			poses[e.source] = poses[e.target].Mul(e.motion)
		}
	}
	return poses, chi2, nil
}

// addTo represents the edge by landmarks that both of its poses observe with depth. The camera has
// unit focal length, so all three residuals are distances relative to the depth.
func (e *edge) addTo(problem *bundle.Problem, source, target int32) {
	information := max(e.weight, 0.05) / (constraintSigma * constraintSigma)
	for _, p := range e.getPoints() {
		landmark, inTarget := int32(len(problem.Landmarks)), e.motion.Apply(p)
		if inTarget[2] < 0.1*p[2] { // only a prior links views this far apart: observe a point in front of both
			p = e.findCommonPoint(p)
			inTarget = e.motion.Apply(p)
		}
		problem.Landmarks = append(problem.Landmarks, bundle.Landmark{Position: problem.Poses[source].CameraToWorld.Apply(p)})
		for i, q := range [2][3]float64{p, inTarget} {
			problem.Observations = append(problem.Observations, bundle.Observation{
				Pose: [2]int32{source, target}[i], Landmark: landmark, Kind: bundle.Depth, Measurement: [3]float64{q[0] / q[2], q[1] / q[2], q[2]},
				Information: information, DepthInformation: information / (q[2] * q[2]),
			})
		}
	}
}

// findCommonPoint moves a point along the bisector of both optical axes until it is in front of the
// target's camera too.
func (e *edge) findCommonPoint(p [3]float64) [3]float64 {
	axis := e.motion.R[2] // the target's, in the source's frame
	distance := (p[2] - e.motion.Apply(p)[2]) / max(1+axis[2], 1e-3)
	return [3]float64{p[0] + distance*axis[0], p[1] + distance*axis[1], p[2] + distance*(1+axis[2])}
}

func (t *Tracker) buildTrajectory(poses []pose.Pose, chi2 []float64) *Trajectory {
	trajectory := &Trajectory{Chi2: chi2}
	frameCounts, kept := make([]int, len(t.nodes)), 0
	for _, n := range t.nodes {
		if frameCounts[n.segment]++; frameCounts[n.segment] > frameCounts[kept] {
			kept = n.segment
		}
	}
	residuals := make([]moments, len(t.nodes))
	for _, e := range t.edges {
		residual := float32(math.Hypot(e.residual, e.measureError(poses)))
		residuals[e.source].add(residual)
		residuals[e.target].add(residual)
		if t.nodes[e.source].segment == kept && t.isLoop(e.source, e.target) && (t.nodes[e.source].keyframe != nil || residuals[e.source].count > 1) {
			trajectory.Loops = append(trajectory.Loops, [2]int{t.nodes[e.source].index, t.nodes[e.target].index})
		}
	}
	for i, n := range t.nodes {
		frame := FramePose{Index: n.index, Err: errDisconnected}
		if n.segment == kept {
			frame = FramePose{n.index, nil, n.odometry, poses[i], n.keyframe != nil, math.Sqrt(residuals[i].squareSum / max(residuals[i].count, 1))}
		}
		delete(t.failures, n.index)
		trajectory.Frames = append(trajectory.Frames, frame)
	}
	for index, err := range t.failures {
		trajectory.Frames = append(trajectory.Frames, FramePose{Index: index, Err: err})
	}
	slices.SortFunc(trajectory.Frames, func(a, b FramePose) int { return a.Index - b.Index })
	return trajectory
}
