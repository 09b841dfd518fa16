package kernel

import "github.com/chiaro/chiaro/sfs/pose"

// Camera is a pinhole with radial distortion. A point (x, y, 1) of its frame, with r² = x² + y² and
// d = 1 + K1 r² + K2 r⁴, projects to the pixel (Fx d x + Cx, Fy d y + Cy).
type Camera struct {
	Fx, Fy, Cx, Cy, K1, K2 float64
	// Bf is the stereo baseline times the focal length. It is constant.
	Bf float64
	// Free is the set of intrinsics to adjust: 0, or a union of FreeFocal and the constants beside it.
	Free int32
}

// The values for Camera.Free. Bit i stands for unknown i of [MoveCamera].
const (
	FreeFocal          = 0b000001 // Fx and Fy, by a common factor
	FreeAspect         = 0b001000 // Fy alone
	FreePrincipalPoint = 0b110000 // Cx and Cy
	FreeDistortion     = 0b000110 // K1 and K2
)

// allUnknowns is the mask of a pose's block.
const allUnknowns = 0b111111

func isFree(mask int32, unknown int) bool { return (mask>>unknown)&1 != 0 }

// Pose is the position and orientation of a camera when it took one frame.
type Pose struct {
	CameraToWorld pose.Pose
	Camera        int32 // index; any number of poses may share a camera
	Fixed         bool
}

// Landmark is a point in the world frame.
type Landmark struct {
	Position [3]float64
	Fixed    bool
}

// Kind selects the third component of a measurement.
type Kind int32

// The kinds of observation.
const (
	Monocular Kind = iota // (u, v)
	Stereo                // (u, v, u − Bf/z), the last being the column in the right image
	Depth                 // (u, v, z)
)

// Observation is a measurement of one landmark from one pose.
type Observation struct {
	Pose, Landmark int32 // indices
	Kind           Kind
	Measurement    [3]float64
	// Information is the inverse variance of each pixel coordinate.
	Information float64
	// DepthInformation is the inverse variance of z in a Depth observation.
	DepthInformation float64
}

// Estimate holds the values of all vertices.
type Estimate struct {
	Cameras   []Camera
	Poses     []Pose
	Landmarks []Landmark
}

// MovePose applies a step to p: a rotation vector and a translation, both in p's camera frame.
func MovePose(p *Pose, step *Vector) {
	// The rotation is that of the quaternion (1, ω/2), which agrees with exp(ω) to second order.
	x, y, z := step[0]/2, step[1]/2, step[2]/2
	scale := 2 / (1 + x*x + y*y + z*z)
	axis, translation := Vec3{x, y, z}, Vec3{step[3], step[4], step[5]}
	for i := range 3 {
		row := loadVec3(&p.CameraToWorld.R[i])
		p.CameraToWorld.T[i] += dot(row, translation)
		tangent := cross(row, axis)
		storeVec3(&p.CameraToWorld.R[i], addScaled(row, scale, addScaled(tangent, 1, cross(tangent, axis))))
	}
}

// MoveCamera applies a step to c: a relative change of both focal lengths, changes of K1 and K2, a relative
// change of Fy alone, and changes of Cx and Cy. The first three, often the only free ones, fill one [Panel].
func MoveCamera(c *Camera, step *Vector) {
	c.Fx *= 1 + step[0]
	c.Fy *= 1 + step[0] + step[3]
	c.Cx += step[4]
	c.Cy += step[5]
	c.K1 += step[1]
	c.K2 += step[2]
}
