package figure

import (
	"fmt"
	"image"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Mesh is a triangle mesh, such as a fused model.
type Mesh struct {
	*format.PLYMesh
	// Eye is the pose from whose direction the mesh is seen by default.
	Eye pose.Pose
}

// ReadMesh reads a PLY mesh. Its eye is the first camera of a trajectory.txt beside it, or else at the origin.
func ReadMesh(path string) (*Mesh, error) {
	content, err := format.ReadPLY(path)
	if err != nil {
		return nil, err
	}
	if len(content.Faces) == 0 {
		return nil, fmt.Errorf("%s has no faces", path)
	}
	m := &Mesh{content, pose.Identity()}
	if slices.ContainsFunc(content.Comments, func(comment string) bool { return strings.HasSuffix(comment, "(OpenGL)") }) {
		m.Eye = pose.FromRotationVector([3]float64{math.Pi, 0, 0})
	} else if trajectory, err := new(format.Reader).ReadTrajectory(filepath.Join(filepath.Dir(path), "trajectory.txt")); err == nil && len(trajectory.Poses) > 0 {
		m.Eye = trajectory.Poses[0].Pose
	}
	return m, nil
}

// Home returns the orbit that shows the whole mesh.
func (m *Mesh) Home() view.Orbit {
	toEye := m.Eye.Inverse()
	low := toEye.Apply(m.Positions[0])
	high := low
	for _, position := range m.Positions {
		for axis, value := range toEye.Apply(position) {
			low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
		}
	}
	return view.FrameBox(m.Eye, low, high)
}

// Rasterise returns the depth, the normals in the eye's frame and the linear colours, which may be
// nil, of the front faces that an orbit sees. The depth is 0 where it sees none.
func (m *Mesh) Rasterise(orbit view.Orbit, size image.Point) (depth, normals, colours *sfs.Map) {
	toEye, camera := orbit.Pose().Inverse(), orbit.Camera(size)
	near, _ := orbit.ClipRange()
	projected := make([]r3.Vec, len(m.Positions)) // pixel coordinates and inverse depth, which is 0 if clipped
	for i, position := range m.Positions {
		if point := toEye.Apply(position); point[2] > near {
			projected[i].X, projected[i].Y = camera.Pixel(point)
			projected[i].Z = 1 / point[2]
		}
	}
	depth, normals = sfs.NewMap(size.X, size.Y, 1), sfs.NewMap(size.X, size.Y, 3)
	faceIndices := make([]int32, size.X*size.Y)
	for index, face := range m.Faces {
		a, b, c := projected[face[0]], projected[face[1]], projected[face[2]]
		if min(a.Z, b.Z, c.Z) == 0 || computeSignedArea(a, b, c.X, c.Y) >= 0 {
			continue
		}
		left, right := clampRange(min(a.X, b.X, c.X), max(a.X, b.X, c.X), size.X)
		top, bottom := clampRange(min(a.Y, b.Y, c.Y), max(a.Y, b.Y, c.Y), size.Y)
		for y := top; y <= bottom; y++ {
			for x := left; x <= right; x++ {
				weights, z := interpolate(a, b, c, x, y)
				if i := y*size.X + x; min(weights[0], weights[1], weights[2]) >= 0 && (depth.Values[i] == 0 || float32(z) < depth.Values[i]) {
					depth.Values[i], faceIndices[i] = float32(z), int32(index)
				}
			}
		}
	}
	if m.Colours != nil {
		colours = sfs.NewMap(size.X, size.Y, 3)
	}
	for i, z := range depth.Values {
		if z == 0 {
			continue
		}
		face := m.Faces[faceIndices[i]]
		weights, _ := interpolate(projected[face[0]], projected[face[1]], projected[face[2]], i%size.X, i/size.X)
		normal, colour := m.blendVertices(face, weights)
		for c, value := range toEye.Rotate(normal) {
			if normals.Plane(c)[i] = float32(value); colours != nil {
				colours.Plane(c)[i] = float32(format.FromSRGB(colour[c] / 255))
			}
		}
	}
	return depth, normals, colours
}

// clampRange returns the first and last pixel centres in [low, high] and in [0, count).
func clampRange(low, high float64, count int) (first, last int) {
	return int(min(max(math.Ceil(low), 0), float64(count))), int(max(min(math.Floor(high), float64(count-1)), -1))
}

// computeSignedArea returns twice the area of a triangle, which is negative if it faces the eye.
func computeSignedArea(a, b r3.Vec, x, y float64) float64 {
	return (b.X-a.X)*(y-a.Y) - (b.Y-a.Y)*(x-a.X)
}

// interpolate returns the perspective-correct barycentric weights of a pixel, and its depth.
func interpolate(a, b, c r3.Vec, column, row int) (weights [3]float64, depth float64) {
	x, y, area := float64(column), float64(row), computeSignedArea(a, b, c.X, c.Y)
	wa, wb, wc := a.Z*computeSignedArea(b, c, x, y)/area, b.Z*computeSignedArea(c, a, x, y)/area, c.Z*computeSignedArea(a, b, x, y)/area
	depth = 1 / (wa + wb + wc)
	if !(depth > 0) { // beyond the horizon of the face's plane
		return [3]float64{-1}, 0
	}
	return [3]float64{wa * depth, wb * depth, wc * depth}, depth
}

// blendVertices returns the unit normal and the sRGB colour at a point of a face. Without vertex normals
// it uses the face's.
func (m *Mesh) blendVertices(face [3]uint32, weights [3]float64) (normal, colour [3]float64) {
	for corner, vertex := range face {
		for c := range 3 {
			if m.Normals != nil {
				normal[c] += weights[corner] * m.Normals[vertex][c]
			}
			if m.Colours != nil {
				colour[c] += weights[corner] * m.Colours[vertex][c]
			}
		}
	}
	direction := pose.Vec(normal)
	if !(r3.Norm2(direction) > 0) {
		direction = r3.Triangle{pose.Vec(m.Positions[face[0]]), pose.Vec(m.Positions[face[1]]), pose.Vec(m.Positions[face[2]])}.Normal()
	}
	direction = r3.Unit(direction)
	return [3]float64{direction.X, direction.Y, direction.Z}, colour
}
