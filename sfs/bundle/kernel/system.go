package kernel

// Lists is a sequence of lists in compressed form: list i is Items[Starts[i]:Starts[i+1]].
type Lists struct{ Starts, Items []int32 }

// Parameters are the scalars of a step.
type Parameters struct {
	Damping   float64 // λ: the diagonal of the normal equations grows by this fraction
	LossScale float64
	Loss      Loss
}

// Pattern is the block sparsity of the reduced system's Cholesky factor. Columns are numbered by
// their height in the elimination tree, so a column depends only on columns before it, and
// neighbouring columns are independent wherever the tree allows it.
type Pattern struct {
	// Columns lists the rows of each column in ascending order, the diagonal first. A position in its
	// Items is an index of Workspace.Factor.
	Columns Lists
	// Rows lists for each row the positions of its blocks left of the diagonal, in ascending order.
	Rows Lists
	// PositionColumns is the column of each position.
	PositionColumns []int32
}

// Structure is the constant index data of a problem. A link joins a free landmark to a block that
// its observations depend on.
type Structure struct {
	// The block of each vertex, or -1 where it is constant.
	PoseBlocks, CameraBlocks []int32

	LandmarkObservations, PoseObservations Lists
	CameraPoses, BlockLinks                Lists

	// ObservationLinks has LinkStride links for each item of LandmarkObservations: that of its pose
	// and, if the stride is 2, that of its camera. -1 stands for none.
	ObservationLinks []int32
	// The links of landmark i run from LinkStride * LandmarkObservations.Starts[i] to LinkEnds[i], in
	// ascending order of their blocks.
	LinkEnds, LinkBlocks, LinkLandmarks []int32

	Pattern    Pattern
	LinkStride int32
}

// LandmarkSystem is what remains of a landmark's equations once it is eliminated.
type LandmarkSystem struct {
	Factor   Triangle // L, with LLᵀ = V + diag(Damping)
	Gradient Vec3     // L⁻¹g
	Damping  Vec3
}

// BlockSystem is a block's part of U, in the lower triangle of Hessian, and of g.
type BlockSystem struct {
	Hessian  Block
	Gradient Vector
}

// CameraSystem is the part of a camera's equations that comes from one pose.
type CameraSystem struct {
	Camera BlockSystem
	Cross  Block // a row for each unknown of the camera, and a column for each of the pose
}

// DampedBlock is what predicting the decrease of chi2 needs from a block's equations.
type DampedBlock struct{ Gradient, Damping Vector }

// Score is one vertex's share of a step's chi2, and of the decrease that the linear model predicts.
type Score struct{ Chi2, Decrease float64 }

// Workspace is the memory that a step overwrites.
type Workspace struct {
	Links     []Panel          // one for each of Structure.LinkBlocks
	Landmarks []LandmarkSystem // one for each landmark
	Poses     []BlockSystem    // one for each pose
	Cameras   []CameraSystem   // one for each pose
	Factor    []Block          // one for each position: the reduced system, then its factor below the diagonal
	Diagonals []Block          // one for each block: the factor's diagonal, from FactorBlock
	Damped    []DampedBlock    // one for each block
	Solution  []Vector         // one for each block: the right-hand side, then the step
	Scores    []Score          // one for each landmark, then each pose, then each camera
}

// System is all that the functions of a step read and write.
type System struct {
	Observations       []Observation
	Current, Candidate Estimate
	Structure          Structure
	Work               Workspace
	Parameters         Parameters
}

// SumScores adds up every stride-th score, from the first-th on.
func SumScores(s *System, first, stride int32) Score {
	var sum Score
	for i := first; i < int32(len(s.Work.Scores)); i += stride {
		sum.Chi2 += s.Work.Scores[i].Chi2
		sum.Decrease += s.Work.Scores[i].Decrease
	}
	return sum
}
