package bundle

import (
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// cpuStepper is the CPU's [Stepper].
type cpuStepper struct {
	kernel.System
	landmarkOrder    []int32 // the caller's index of each landmark
	subtractProducts productFunc
	// widths is 3 for a block whose last three unknowns are constant intrinsics, and else 6. Their rows and
	// columns of the reduced system are zero off the diagonal.
	widths      []int
	posesSummed bool          // Work.Poses and Work.Cameras are those of the current estimate
	factored    []atomic.Bool // of each column
}

func newCPUStepper(problem *Problem, options *Options) (Stepper, error) {
	sorted, landmarkOrder := sortByLocality(problem)
	system, err := buildSystem(sorted, options)
	if err != nil {
		return nil, err
	}
	s := &cpuStepper{System: system, landmarkOrder: landmarkOrder, subtractProducts: listProductFuncs()[0]}
	s.Candidate = kernel.Estimate{Cameras: slices.Clone(sorted.Cameras), Poses: slices.Clone(sorted.Poses), Landmarks: make([]Landmark, len(sorted.Landmarks))}
	poseCount, landmarkCount, blockCount := len(s.Current.Poses), len(s.Current.Landmarks), len(s.Structure.BlockLinks.Starts)-1
	s.Work = kernel.Workspace{
		Links:     make([]kernel.Panel, len(s.Structure.LinkBlocks)),
		Landmarks: make([]kernel.LandmarkSystem, landmarkCount),
		Poses:     make([]kernel.BlockSystem, poseCount),
		Cameras:   make([]kernel.CameraSystem, poseCount),
		Factor:    make([]kernel.Block, len(s.Structure.Pattern.Columns.Items)),
		Diagonals: make([]kernel.Block, blockCount),
		Damped:    make([]kernel.DampedBlock, blockCount),
		Solution:  make([]kernel.Vector, blockCount),
		Scores:    make([]kernel.Score, landmarkCount+poseCount+len(s.Current.Cameras)),
	}
	s.factored = make([]atomic.Bool, blockCount)
	s.widths = slices.Repeat([]int{6}, blockCount)
	for camera, block := range s.Structure.CameraBlocks {
		if block >= 0 && s.Current.Cameras[camera].Free&(FreeAspect|FreePrincipalPoint) == 0 {
			s.widths[block] = 3
		}
	}
	return s, nil
}

// sortByLocality returns a copy of a problem with the landmarks grouped by the first pose that observes them,
// and the observations by landmark, and the original index of each landmark. Every loop of a step then
// reads memory nearly in sequence.
func sortByLocality(p *Problem) (*Problem, []int32) {
	keys, firstPoses := make([]int32, len(p.Observations)), slices.Repeat([]int32{int32(len(p.Poses))}, len(p.Landmarks))
	for i := range p.Observations {
		o := &p.Observations[i]
		keys[i], firstPoses[o.Landmark] = o.Landmark, min(firstPoses[o.Landmark], o.Pose)
	}
	sorted := &Problem{slices.Clone(p.Cameras), slices.Clone(p.Poses), make([]Landmark, len(p.Landmarks)), make([]Observation, len(keys))}
	order, newIndices := groupByKey(firstPoses, len(p.Poses)+1).Items, firstPoses
	for i, original := range order {
		sorted.Landmarks[i], newIndices[original] = p.Landmarks[original], int32(i)
	}
	for i, landmark := range keys {
		keys[i] = newIndices[landmark]
	}
	originals := groupByKey(keys, len(order)).Items
	parallel.Spans(len(originals), 16*spanSize, func(begin, end int) {
		for i := begin; i < end; i++ {
			sorted.Observations[i] = p.Observations[originals[i]]
			sorted.Observations[i].Landmark = keys[originals[i]]
		}
	})
	return sorted, order
}

// forEach calls body for each index in [0, count), in tasks of taskSize indices.
func (s *cpuStepper) forEach(count, taskSize int, body func(*kernel.System, int32)) {
	parallel.Spans(count, taskSize, func(begin, end int) {
		for i := begin; i < end; i++ {
			body(&s.System, int32(i))
		}
	})
}

func (s *cpuStepper) ComputeChi2() (float64, error) {
	s.forEach(len(s.Current.Landmarks), spanSize, kernel.ScoreLandmark)
	return kernel.SumScores(&s.System, 0, 1).Chi2, nil
}

func (s *cpuStepper) TryStep(damping float64) (kernel.Score, error) {
	s.Parameters.Damping = damping
	landmarkCount, vertexCount, blockCount := len(s.Current.Landmarks), len(s.Current.Poses)+len(s.Current.Cameras), len(s.factored)
	s.forEach(landmarkCount, spanSize, kernel.EliminateLandmark)
	if !s.posesSummed {
		s.forEach(len(s.Current.Poses), 1, sumPose)
		s.posesSummed = true
	}
	forEachWithScratch(len(s.Current.Poses), runtime.GOMAXPROCS(0), blockCount, s.assemblePoseColumns)
	s.forEach(vertexCount, spanSize, kernel.AddVertexSystem)
	s.solveReducedSystem()
	s.forEach(vertexCount, spanSize, kernel.UpdateVertex)
	s.forEach(landmarkCount, spanSize, kernel.UpdateLandmark)
	return kernel.SumScores(&s.System, 0, 1), nil
}

func sumPose(s *kernel.System, pose int32) {
	var poseSum kernel.BlockSystem
	var cameraSum kernel.CameraSystem
	kernel.SumPoseObservations(&poseSum, &cameraSum, s, pose, 0, 1)
	s.Work.Poses[pose], s.Work.Cameras[pose] = poseSum, cameraSum
}

// mapRows sets positions[row] for each row of a column, and returns the column's range of positions.
func (s *cpuStepper) mapRows(column int32, positions []int32) (begin, end int32) {
	columns := &s.Structure.Pattern.Columns
	begin, end = columns.Starts[column], columns.Starts[column+1]
	for position := begin; position < end; position++ {
		positions[columns.Items[position]] = position
	}
	return begin, end
}

// assemblePoseColumns assembles the column of a pose, and that of its camera if it is the camera's first
// pose. Both read the same links, as do the next poses, which the order of the columns would evict from the cache.
func (s *cpuStepper) assemblePoseColumns(pose int32, positions []int32) {
	index, camera := &s.Structure, s.Current.Poses[pose].Camera
	if column := index.PoseBlocks[pose]; column >= 0 {
		s.assembleColumn(column, positions)
	}
	if column := index.CameraBlocks[camera]; column >= 0 && getList(&index.CameraPoses, camera)[0] == pose {
		s.assembleColumn(column, positions)
	}
}

// assembleColumn writes the landmarks' part of one column of the reduced system and of its right-hand side.
func (s *cpuStepper) assembleColumn(column int32, positions []int32) {
	index, work := &s.Structure, &s.Work
	begin, end := s.mapRows(column, positions)
	clear(work.Factor[begin:end])
	var rightSide kernel.Vector
	for _, link := range getList(&index.BlockLinks, column) {
		landmark := index.LinkLandmarks[link]
		linkEnd := index.LinkEnds[landmark]
		kernel.SubtractPanelVector(&rightSide, &work.Links[link], work.Landmarks[landmark].Gradient)
		s.subtractProducts(work.Factor, positions, index.LinkBlocks[link:linkEnd], work.Links[link:linkEnd], 1, s.widths[column])
	}
	work.Solution[column] = rightSide
}

func (s *cpuStepper) AcceptStep() {
	s.Current, s.Candidate, s.posesSummed = s.Candidate, s.Current, false
}

func (s *cpuStepper) ReadEstimate() (kernel.Estimate, error) {
	estimate := s.Current
	estimate.Landmarks = make([]Landmark, len(s.landmarkOrder))
	for i, original := range s.landmarkOrder {
		estimate.Landmarks[original] = s.Current.Landmarks[i]
	}
	return estimate, nil
}

func (s *cpuStepper) Close() {}
