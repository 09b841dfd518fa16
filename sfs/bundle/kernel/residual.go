package kernel

import "math"

// Loss is the function of an observation's weighted squared residual s that is summed into chi2.
type Loss int32

// The losses, with k as the scale.
const (
	Squared Loss = iota // s
	Huber               // s up to k², then 2k√s − k²
	Tukey               // k²/3 (1 − (1 − s/k²)³) up to k², then k²/3
)

// minDepth is the |z| below which a point lies in the camera's own plane and has no projection.
const minDepth = 1e-12

// Projection is the prediction of one observation, with the intermediate values that its Jacobians use.
type Projection struct {
	Point               Vec3 // in the camera frame
	X, Y, InverseZ      float64
	Radius2, Distortion float64
	Residual            Vec3 // measurement − prediction
	Information         Vec3 // of each component; 0 for one that is not measured
	Chi2                float64
}

// Jacobian holds the residual of one observation and the derivatives of its prediction by each
// unknown. All are scaled by Weight, the square root of the information times the loss's slope.
type Jacobian struct {
	Weight, Residual Vec3
	Pose             [6]Vec3
	Landmark         [3]Vec3
}

// Project evaluates one observation. A point behind the camera projects through the centre like any
// other, as the BAL format defines it; a point in the camera's plane gets no weight.
func Project(out *Projection, e *Estimate, o *Observation) {
	p := &e.Poses[o.Pose]
	c := &e.Cameras[p.Camera]
	offset := addScaled(loadVec3(&e.Landmarks[o.Landmark].Position), -1, loadVec3(&p.CameraToWorld.T))
	point := scaleVec3(offset.X, loadVec3(&p.CameraToWorld.R[0]))
	point = addScaled(point, offset.Y, loadVec3(&p.CameraToWorld.R[1]))
	point = addScaled(point, offset.Z, loadVec3(&p.CameraToWorld.R[2]))
	information := Vec3{o.Information, o.Information, 0}
	inverseZ := 1 / point.Z
	projects := !(math.Abs(point.Z) < minDepth)
	if !projects {
		inverseZ = 0
	}
	x, y := point.X*inverseZ, point.Y*inverseZ
	radius2 := x*x + y*y
	distortion := 1 + radius2*(c.K1+radius2*c.K2)
	u, v := c.Fx*distortion*x+c.Cx, c.Fy*distortion*y+c.Cy
	residual := Vec3{o.Measurement[0] - u, o.Measurement[1] - v, 0}
	if o.Kind == Stereo {
		residual.Z = o.Measurement[2] - (u - c.Bf*inverseZ)
		information.Z = o.Information
	}
	if o.Kind == Depth {
		residual.Z = o.Measurement[2] - point.Z
		information.Z = o.DepthInformation
	}
	if !projects {
		information = Vec3{0, 0, 0}
	}
	out.Point = point
	out.X = x
	out.Y = y
	out.InverseZ = inverseZ
	out.Radius2 = radius2
	out.Distortion = distortion
	out.Residual = residual
	out.Information = information
	out.Chi2 = dot(multiplyElements(residual, information), residual)
}

// ApplyLoss returns the loss of the weighted squared residual chi2.
func ApplyLoss(p *Parameters, chi2 float64) float64 {
	limit := p.LossScale * p.LossScale
	if p.Loss == Huber && chi2 > limit {
		return 2*p.LossScale*math.Sqrt(chi2) - limit
	}
	if p.Loss == Tukey && chi2 > limit {
		return limit / 3
	}
	if p.Loss == Tukey {
		ratio := chi2 / limit
		return chi2 * (1 - ratio*(1-ratio/3))
	}
	return chi2
}

// ComputeLossSlope returns the derivative of [ApplyLoss] by chi2.
func ComputeLossSlope(p *Parameters, chi2 float64) float64 {
	limit := p.LossScale * p.LossScale
	if p.Loss == Huber && chi2 > limit {
		return p.LossScale / math.Sqrt(chi2)
	}
	if p.Loss == Tukey && chi2 > limit {
		return 0
	}
	if p.Loss == Tukey {
		return (1 - chi2/limit) * (1 - chi2/limit)
	}
	return 1
}

// Linearize evaluates one observation of the current estimate, with its derivatives by the step of
// [MovePose] and by the landmark's position.
func Linearize(out *Jacobian, projection *Projection, s *System, o *Observation) {
	Project(projection, &s.Current, o)
	p := &s.Current.Poses[o.Pose]
	c := &s.Current.Cameras[p.Camera]
	slope := ComputeLossSlope(&s.Parameters, projection.Chi2)
	weight := math.Sqrt(slope * projection.Information.X)
	out.Weight = Vec3{weight, weight, math.Sqrt(slope * projection.Information.Z)}
	out.Residual = multiplyElements(out.Weight, projection.Residual)

	// byX, byY and byZ are the derivatives by the point in the camera frame.
	x, y, inverseZ := projection.X, projection.Y, projection.InverseZ
	radial := 2*c.K1 + 4*c.K2*projection.Radius2
	fx, fy := weight*c.Fx*inverseZ, weight*c.Fy*inverseZ
	byX := Vec3{fx * (projection.Distortion + radial*x*x), fy * radial * x * y, 0}
	byY := Vec3{fx * radial * x * y, fy * (projection.Distortion + radial*y*y), 0}
	byZ := addScaled(scaleVec3(-x, byX), -y, byY)
	if o.Kind == Stereo {
		byX.Z = byX.X
		byY.Z = byY.X
		byZ.Z = byZ.X + weight*c.Bf*inverseZ*inverseZ
	}
	if o.Kind == Depth {
		byZ.Z = out.Weight.Z
	}

	point := projection.Point
	out.Pose[0] = addScaled(scaleVec3(point.Z, byY), -point.Y, byZ)
	out.Pose[1] = addScaled(scaleVec3(point.X, byZ), -point.Z, byX)
	out.Pose[2] = addScaled(scaleVec3(point.Y, byX), -point.X, byY)
	out.Pose[3] = scaleVec3(-1, byX)
	out.Pose[4] = scaleVec3(-1, byY)
	out.Pose[5] = scaleVec3(-1, byZ)
	for i := range 3 {
		row := loadVec3(&p.CameraToWorld.R[i])
		out.Landmark[i] = addScaled(addScaled(scaleVec3(row.X, byX), row.Y, byY), row.Z, byZ)
	}
}

// LinearizeCamera computes the derivatives by the step of [MoveCamera], from the results of [Linearize].
func LinearizeCamera(out *[6]Vec3, j *Jacobian, projection *Projection, c *Camera, kind Kind) {
	byU, byV := Vec3{j.Weight.X, 0, 0}, Vec3{0, j.Weight.Y, 0}
	if kind == Stereo {
		byU.Z = j.Weight.Z
	}
	undistorted := addScaled(scaleVec3(c.Fx*projection.X, byU), c.Fy*projection.Y, byV)
	out[0] = scaleVec3(projection.Distortion, undistorted)
	out[1] = scaleVec3(projection.Radius2, undistorted)
	out[2] = scaleVec3(projection.Radius2*projection.Radius2, undistorted)
	out[3] = scaleVec3(c.Fy*projection.Y*projection.Distortion, byV)
	out[4] = byU
	out[5] = byV
}
