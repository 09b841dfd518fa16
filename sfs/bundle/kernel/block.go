package kernel

// addOuterProduct adds JᵀJ and Jᵀr for the unknowns that mask selects. The others get no step.
func addOuterProduct(sum *BlockSystem, j *[6]Vec3, mask int32, residual Vec3) {
	for c := range 6 {
		if isFree(mask, c) {
			column := j[c]
			sum.Gradient[c] += dot(column, residual)
			for r := c; r < 6; r++ {
				if isFree(mask, r) {
					sum.Hessian[c][r] += dot(column, j[r])
				}
			}
		}
	}
}

// SumPoseObservations adds every stride-th observation of a pose, from the first-th on, to the pose's
// equations and, if its camera is free, to the camera's.
func SumPoseObservations(poseSum *BlockSystem, cameraSum *CameraSystem, s *System, pose, first, stride int32) {
	lists := &s.Structure.PoseObservations
	camera := &s.Current.Cameras[s.Current.Poses[pose].Camera]
	var j Jacobian
	var projection Projection
	var byCamera [6]Vec3
	for item := lists.Starts[pose] + first; item < lists.Starts[pose+1]; item += stride {
		o := &s.Observations[lists.Items[item]]
		Linearize(&j, &projection, s, o)
		addOuterProduct(poseSum, &j.Pose, allUnknowns, j.Residual)
		if camera.Free != 0 {
			LinearizeCamera(&byCamera, &j, &projection, camera, o.Kind)
			addOuterProduct(&cameraSum.Camera, &byCamera, camera.Free, j.Residual)
			for r := range 6 {
				if isFree(camera.Free, r) {
					row := byCamera[r]
					for c := range 6 {
						cameraSum.Cross[c][r] += dot(row, j.Pose[c])
					}
				}
			}
		}
	}
}

// addBlockSystem adds a block's own equations, damped, to the reduced system.
func addBlockSystem(s *System, block int32, system *BlockSystem) {
	diagonal := &s.Work.Factor[s.Structure.Pattern.Columns.Starts[block]]
	damped := &s.Work.Damped[block]
	for c := range 6 {
		damped.Gradient[c] = system.Gradient[c]
		damped.Damping[c] = computeDamping(&s.Parameters, system.Hessian[c][c])
		s.Work.Solution[block][c] += system.Gradient[c]
		diagonal[c][c] += damped.Damping[c]
		for r := c; r < 6; r++ {
			diagonal[c][r] += system.Hessian[c][r]
		}
	}
}

func findBlock(s *System, row, column int32) int32 {
	columns := &s.Structure.Pattern.Columns
	return FindSorted(columns.Items, columns.Starts[column], columns.Starts[column+1], row)
}

func addPoseSystem(s *System, pose int32) {
	block, cameraBlock := s.Structure.PoseBlocks[pose], s.Structure.CameraBlocks[s.Current.Poses[pose].Camera]
	if block < 0 {
		return
	}
	addBlockSystem(s, block, &s.Work.Poses[pose])
	if cameraBlock < 0 {
		return
	}
	term := &s.Work.Cameras[pose].Cross
	sum := &s.Work.Factor[findBlock(s, max(block, cameraBlock), min(block, cameraBlock))]
	for c := range 6 {
		for r := range 6 {
			if cameraBlock > block {
				sum[c][r] += term[c][r]
			} else {
				sum[c][r] += term[r][c]
			}
		}
	}
}

func addCameraSystem(s *System, camera int32) {
	block := s.Structure.CameraBlocks[camera]
	if block < 0 {
		return
	}
	lists := &s.Structure.CameraPoses
	var sum BlockSystem
	for item := lists.Starts[camera]; item < lists.Starts[camera+1]; item++ {
		term := &s.Work.Cameras[lists.Items[item]].Camera
		for c := range 6 {
			sum.Gradient[c] += term.Gradient[c]
			for r := c; r < 6; r++ {
				sum.Hessian[c][r] += term.Hessian[c][r]
			}
		}
	}
	addBlockSystem(s, block, &sum)
}

// AddVertexSystem adds U and g of one vertex to the reduced system, which holds the landmarks' part.
// The poses are numbered first, then the cameras. No two vertices write the same block.
func AddVertexSystem(s *System, vertex int32) {
	poseCount := int32(len(s.Current.Poses))
	if vertex < poseCount {
		addPoseSystem(s, vertex)
	} else {
		addCameraSystem(s, vertex-poseCount)
	}
}

// UpdateVertex writes one pose or camera of the candidate, numbered as for [AddVertexSystem], and scores it.
func UpdateVertex(s *System, vertex int32) {
	var block int32
	camera := vertex - int32(len(s.Current.Poses))
	if camera < 0 {
		block = s.Structure.PoseBlocks[vertex]
		s.Candidate.Poses[vertex] = s.Current.Poses[vertex]
	} else {
		block = s.Structure.CameraBlocks[camera]
		s.Candidate.Cameras[camera] = s.Current.Cameras[camera]
	}
	decrease := 0.0
	if block >= 0 {
		step := &s.Work.Solution[block]
		if camera < 0 {
			MovePose(&s.Candidate.Poses[vertex], step)
		} else {
			MoveCamera(&s.Candidate.Cameras[camera], step)
		}
		damped := &s.Work.Damped[block]
		for c := range 6 {
			decrease += step[c] * (damped.Gradient[c] + damped.Damping[c]*step[c])
		}
	}
	s.Work.Scores[int32(len(s.Current.Landmarks))+vertex] = Score{0, decrease}
}
