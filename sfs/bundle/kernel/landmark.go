package kernel

import "math"

// minDiagonal bounds the scale of the damping, so that an unknown without observations stays put.
const minDiagonal = 1e-6

func computeDamping(p *Parameters, diagonal float64) float64 {
	if diagonal < minDiagonal {
		return p.Damping * minDiagonal
	}
	return p.Damping * diagonal
}

// addLink adds one observation's part of W to the rows of a link that mask selects.
func addLink(link *Panel, block *[6]Vec3, mask int32, landmark *[3]Vec3) {
	x, y, z := landmark[0], landmark[1], landmark[2]
	for r := range 6 {
		if isFree(mask, r) {
			column := block[r]
			link[0][r] += dot(column, x)
			link[1][r] += dot(column, y)
			link[2][r] += dot(column, z)
		}
	}
}

// EliminateLandmark computes the links and the LandmarkSystem of a landmark.
func EliminateLandmark(s *System, landmark int32) {
	if s.Current.Landmarks[landmark].Fixed {
		return
	}
	index := &s.Structure
	begin, end := index.LandmarkObservations.Starts[landmark], index.LandmarkObservations.Starts[landmark+1]
	for link := index.LinkStride * begin; link < index.LinkEnds[landmark]; link++ {
		s.Work.Links[link] = Panel{}
	}
	var diagonal, gradient Vec3
	var yx, zx, zy float64
	var j Jacobian
	var projection Projection
	var byCamera [6]Vec3
	for item := begin; item < end; item++ {
		o := &s.Observations[index.LandmarkObservations.Items[item]]
		Linearize(&j, &projection, s, o)
		x, y, z := j.Landmark[0], j.Landmark[1], j.Landmark[2]
		diagonal = Vec3{diagonal.X + dot(x, x), diagonal.Y + dot(y, y), diagonal.Z + dot(z, z)}
		gradient = Vec3{gradient.X + dot(x, j.Residual), gradient.Y + dot(y, j.Residual), gradient.Z + dot(z, j.Residual)}
		yx += dot(y, x)
		zx += dot(z, x)
		zy += dot(z, y)
		poseLink := index.ObservationLinks[index.LinkStride*item]
		if poseLink >= 0 {
			addLink(&s.Work.Links[poseLink], &j.Pose, allUnknowns, &j.Landmark)
		}
		if index.LinkStride == 2 && index.ObservationLinks[2*item+1] >= 0 {
			camera := &s.Current.Cameras[s.Current.Poses[o.Pose].Camera]
			LinearizeCamera(&byCamera, &j, &projection, camera, o.Kind)
			addLink(&s.Work.Links[index.ObservationLinks[2*item+1]], &byCamera, camera.Free, &j.Landmark)
		}
	}

	damping := Vec3{computeDamping(&s.Parameters, diagonal.X), computeDamping(&s.Parameters, diagonal.Y), computeDamping(&s.Parameters, diagonal.Z)}
	var l Triangle
	l.InverseDiagonal.X = 1 / math.Sqrt(diagonal.X+damping.X)
	l.YX = yx * l.InverseDiagonal.X
	l.ZX = zx * l.InverseDiagonal.X
	l.InverseDiagonal.Y = 1 / math.Sqrt(diagonal.Y+damping.Y-l.YX*l.YX)
	l.ZY = (zy - l.ZX*l.YX) * l.InverseDiagonal.Y
	l.InverseDiagonal.Z = 1 / math.Sqrt(diagonal.Z+damping.Z-l.ZX*l.ZX-l.ZY*l.ZY)
	s.Work.Landmarks[landmark] = LandmarkSystem{l, solveLower(&l, gradient), damping}
	for link := index.LinkStride * begin; link < index.LinkEnds[landmark]; link++ {
		panel := &s.Work.Links[link]
		for r := range 6 {
			row := solveLower(&l, Vec3{panel[0][r], panel[1][r], panel[2][r]})
			panel[0][r] = row.X
			panel[1][r] = row.Y
			panel[2][r] = row.Z
		}
	}
}

// sumLandmarkChi2 returns the loss of a landmark's observations under an estimate.
func sumLandmarkChi2(s *System, e *Estimate, landmark int32) float64 {
	lists := &s.Structure.LandmarkObservations
	sum := 0.0
	var projection Projection
	for item := lists.Starts[landmark]; item < lists.Starts[landmark+1]; item++ {
		Project(&projection, e, &s.Observations[lists.Items[item]])
		sum += ApplyLoss(&s.Parameters, projection.Chi2)
	}
	return sum
}

// maxStretch bounds the factor by which moveLandmark lengthens a step, so that no landmark passes through infinity.
const maxStretch = 4

// moveLandmark applies a step to a landmark of the candidate, so that its inverse depth from the first pose
// that observes it changes linearly. To first order that is the step itself; but projections are nearly
// linear in inverse depth, so distant landmarks do not overshoot, and the solver needs far fewer steps.
func moveLandmark(s *System, landmark int32, step Vec3) {
	lists := &s.Structure.LandmarkObservations
	if lists.Starts[landmark] == lists.Starts[landmark+1] {
		return
	}
	anchor := &s.Current.Poses[s.Observations[lists.Items[lists.Starts[landmark]]].Pose]
	position := loadVec3(&s.Current.Landmarks[landmark].Position)
	ray := addScaled(position, -1, loadVec3(&anchor.CameraToWorld.T))
	stretch := 1.0
	if dot(ray, ray) > 0 {
		stretch = 1 / max(1-dot(ray, step)/dot(ray, ray), 1.0/maxStretch)
	}
	storeVec3(&s.Candidate.Landmarks[landmark].Position, addScaled(position, stretch, step))
}

// UpdateLandmark back-substitutes a landmark's step into the candidate, whose poses and cameras must be
// complete, and scores it.
func UpdateLandmark(s *System, landmark int32) {
	index := &s.Structure
	candidate := &s.Candidate.Landmarks[landmark]
	*candidate = s.Current.Landmarks[landmark]
	decrease := 0.0
	if !candidate.Fixed {
		system := &s.Work.Landmarks[landmark]
		remainder := system.Gradient
		for link := index.LinkStride * index.LandmarkObservations.Starts[landmark]; link < index.LinkEnds[landmark]; link++ {
			panel := &s.Work.Links[link]
			blockStep := &s.Work.Solution[index.LinkBlocks[link]]
			remainder = addScaled(remainder, -1, Vec3{Dot(&panel[0], blockStep), Dot(&panel[1], blockStep), Dot(&panel[2], blockStep)})
		}
		step := solveUpper(&system.Factor, remainder)
		decrease = dot(remainder, system.Gradient) + dot(multiplyElements(system.Damping, step), step)
		moveLandmark(s, landmark, step)
	}
	s.Work.Scores[landmark] = Score{sumLandmarkChi2(s, &s.Candidate, landmark), decrease}
}

// ScoreLandmark scores a landmark of the current estimate.
func ScoreLandmark(s *System, landmark int32) {
	s.Work.Scores[landmark] = Score{sumLandmarkChi2(s, &s.Current, landmark), 0}
}
