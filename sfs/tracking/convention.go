package tracking

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Convention says how a data set's poses differ from Chiaro's, which take camera coordinates (x right,
// y down, z forward) to the world in metres. The zero value is Chiaro's.
type Convention struct {
	WorldToCamera bool `json:"world_to_camera"`
	// OpenGLAxes means y up and z backward, as in ARKit, ARCore and Blender.
	OpenGLAxes bool `json:"opengl_axes"`
	// Unit is that of the translations: "mm", "cm", or empty for metres.
	Unit string `json:"unit,omitempty"`
}

// Convert returns a pose of this convention in Chiaro's.
func (c Convention) Convert(p pose.Pose) pose.Pose {
	if c.WorldToCamera {
		p = p.Inverse()
	}
	for i := range 3 {
		switch c.Unit {
		case "mm":
			p.T[i] /= 1000
		case "cm":
			p.T[i] /= 100
		}
		if c.OpenGLAxes {
			p.R[i][1], p.R[i][2] = -p.R[i][1], -p.R[i][2]
		}
	}
	return p
}

// String names the direction, and the axes and the unit where they differ from Chiaro's.
func (c Convention) String() string {
	parts := []string{"camera-to-world"}
	if c.WorldToCamera {
		parts[0] = "world-to-camera"
	}
	if c.OpenGLAxes {
		parts = append(parts, "in OpenGL's camera axes (y up, z backward)")
	}
	if c.Unit != "" {
		parts = append(parts, "in "+c.Unit)
	}
	return strings.Join(parts, ", ")
}

// ErrInconsistentPoses is wrapped by the error of [DetectConvention].
var ErrInconsistentPoses = errors.New("the poses contradict the frames")

const (
	// maxPoseConflictRatio bounds the fraction of an overlap that given poses may put into free space.
	maxPoseConflictRatio = 0.25
	// maxPoseError bounds the displacement of a given motion from the tracked one, relative to the depth.
	maxPoseError = 0.08
	// minContrast is the standard deviation of the intensity below which texture cannot tell places apart.
	minContrast = 0.04
)

// conventions lists the candidates, Chiaro's first.
var conventions = func() (list []Convention) {
	for _, unit := range []string{"", "mm", "cm"} {
		for variant := range 4 {
			list = append(list, Convention{variant&1 != 0, variant&2 != 0, unit})
		}
	}
	return list
}()

// evidence is what pairs of frames say about a convention.
type evidence struct {
	confirmedCount, contradictedCount int
	// agreement sums the fractions of the frames that fit. It favours conventions that shrink the
	// motion, so it only breaks ties.
	agreement float64
}

func (e evidence) getBalance() int { return e.confirmedCount - e.contradictedCount }

// DetectConvention returns the convention that the frames confirm best. frames is a sample of a
// sequence in order, with one pose each. Where the frames cannot tell, as without overlap or motion,
// the result is the zero value. It fails if they contradict every convention.
func DetectConvention(frames []*Frame, poses []pose.Pose) (Convention, error) {
	targets := make([]*target, len(frames))
	parallel.For(len(frames), func(i int) { targets[i] = newTarget(frames[i]) })
	var pairs [][2]int
	for _, gap := range []int{1, 3} {
		for i := gap; i < len(frames); i++ {
			pairs = append(pairs, [2]int{i, i - gap})
		}
	}
	byPair := make([][]evidence, len(pairs))
	parallel.For(len(pairs), func(i int) {
		source, target := pairs[i][0], pairs[i][1]
		motions := make([]pose.Pose, len(conventions))
		for j, c := range conventions {
			motions[j] = c.Convert(poses[target]).Inverse().Mul(c.Convert(poses[source]))
		}
		byPair[i] = judgeMotions(targets[source], targets[target], motions)
	})
	totals, best := make([]evidence, len(conventions)), 0
	for c := range totals {
		total := &totals[c]
		for _, pair := range byPair {
			*total = evidence{total.confirmedCount + pair[c].confirmedCount, total.contradictedCount + pair[c].contradictedCount, total.agreement + pair[c].agreement}
		}
		if lead := total.getBalance() - totals[best].getBalance(); lead > 0 || lead == 0 && best > 0 && total.agreement > 1.02*totals[best].agreement {
			best = c
		}
	}
	// One contradiction among many inconclusive pairs is no proof, and hiding the overlap is no agreement.
	switch given, chosen := totals[0], totals[best]; {
	case given.contradictedCount == 0 && given.confirmedCount == chosen.confirmedCount,
		given.contradictedCount == 1 && len(pairs) > 3 && chosen.confirmedCount <= given.confirmedCount+1:
		return Convention{}, nil
	case chosen.getBalance() > 0 || chosen.getBalance() == 0 && (best == 0 || chosen.agreement > given.agreement):
		return conventions[best], nil
	}
	return Convention{}, fmt.Errorf("%w in %d of %d compared pairs, and agree with them neither as camera-to-world nor as world-to-camera, in OpenCV's or OpenGL's axes, in m, cm or mm",
		ErrInconsistentPoses, totals[0].contradictedCount, len(pairs))
}

// judgeMotions returns the evidence of one pair for each candidate motion. It compares them with the
// tracked motion. If the frames do not align, it tests whether they fit or violate each other's free space.
func judgeMotions(source, target *target, motions []pose.Pose) []evidence {
	a, verdicts, fits, fittest := newAligner(source.Frame), make([]evidence, len(motions)), make([]statistics, len(motions)), 0
	points, reversePoints := source.levels[0].samplePoints(700), target.levels[0].samplePoints(700)
	for i, motion := range motions {
		fits[i] = target.compare(points, motion)
		if verdicts[i].agreement = fits[i].getCoverage() * fits[i].getInlierRatio() * max(fits[i].getCorrelation(), 0.1); verdicts[i].agreement > verdicts[fittest].agreement {
			fittest = i
		}
	}
	var tracked alignment
	isTracked := false
	for _, initial := range slices.Compact([]pose.Pose{motions[0], motions[fittest], pose.Identity()}) {
		if tracked, isTracked = a.verifyLoop(target, initial); isTracked {
			break
		}
	}
	depth := source.medianDepth()
	tolerance := maxPoseError * depth
	for i, given := range motions {
		fit, reverse := &fits[i], source.compare(reversePoints, given.Inverse())
		overlaps, conflictRatio := fit.getOverlap() >= minOverlap, fit.getConflictRatio()+reverse.getConflictRatio()
		var isConfirmed, isContradicted bool
		if isTracked {
			deviation := pose.Distance(given.Apply(source.centroid), tracked.motion.Apply(source.centroid)) + given.Inverse().Mul(tracked.motion).RotationAngle()*source.radius
			size := measureDisplacement(tracked.motion, depth)
			// Symmetry makes different views align. The given motion then fits as well, or shows the
			// two sides of an object, or shows nearby places with too little texture to tell apart.
			fitsToo := overlaps && fit.getVisibleInlierRatio() > tracked.getVisibleInlierRatio()-0.05
			seesBothSides := overlaps && 10*fit.hiddenCount > 9*fit.testedCount && conflictRatio < maxLoopConflictRatio
			mayLookAlike := !overlaps && given.TranslationNorm() < 3*depth && tracked.sourceIntensity.deviation() < minContrast
			isContradicted = deviation > min(tolerance, max(tolerance/4, size/5)) && !fitsToo && !seesBothSides && !mayLookAlike
			isConfirmed = size > tolerance/2 && deviation < size/5
		} else if overlaps {
			isContradicted = conflictRatio > 2*maxPoseConflictRatio
			isConfirmed = fit.getInlierRatio() >= minInlierRatio && fit.getCorrelation() >= minCorrelation && given.TranslationNorm() > tolerance/2
		}
		if isContradicted {
			verdicts[i].contradictedCount = 1
		} else if isConfirmed {
			verdicts[i].confirmedCount = 1
		}
	}
	return verdicts
}
