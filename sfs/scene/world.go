package scene

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Solid is a painted shape.
type Solid struct {
	Shape Shape
	Paint Paint
}

// World is a set of solids under a light that is fixed in the world.
type World struct {
	Solids []Solid
	Light  sfs.Light
	// Pose is where the camera stands for [World.Frame]. The zero value is the world's own frame.
	Pose pose.Pose
}

// Shot is a rendered view of a [World].
type Shot struct {
	// Frame has an exact depth, equal to its Truth. Where no solid is seen, the image is black.
	Frame *sfs.Frame
	// Albedo is kept out of the frame, where the solver would take it as known.
	Albedo *sfs.Map
	// Labels holds, by pixel, 1 + the index of the solid seen, or 0.
	Labels []int
}

// maxDepth is the depth, in metres, beyond which a world is not seen.
const maxDepth = 100

// Frame renders the world from its own pose through [Camera].
func (w World) Frame(width, height int) *sfs.Frame {
	return w.Render(width, height, Camera(width, height), w.Pose).Frame
}

// Render returns what a camera sees from a pose, which takes its frame to the world's.
func (w World) Render(width, height int, camera sfs.Camera, from pose.Pose) Shot {
	if from == (pose.Pose{}) {
		from = pose.Identity()
	}
	truth, image := sfs.NewMap(width, height, 1), sfs.NewMap(width, height, 3)
	shot := Shot{Albedo: sfs.NewMap(width, height, 3), Labels: make([]int, width*height)}
	eye := pose.Vec(from.T)
	parallel.For(height, func(y int) {
		for x := range width {
			ray := pose.Vec(from.Rotate(camera.Point(float64(x), float64(y), 1)))
			z, label := float64(maxDepth), 0
			for i, solid := range w.Solids {
				if t, ok := solid.Shape.traceRay(eye, ray, z); ok && t < z {
					z, label = t, i+1
				}
			}
			if label == 0 {
				continue
			}
			solid, p := w.Solids[label-1], r3.Add(eye, r3.Scale(z, ray))
			n := solid.Shape.normal(p)
			shading := max(0, w.Light.Shade(n.X, n.Y, n.Z))
			for c, albedo := range solid.Paint(p) {
				shot.Albedo.Set(x, y, c, float32(albedo))
				image.Set(x, y, c, float32(albedo*shading))
			}
			truth.Set(x, y, 0, float32(z))
			shot.Labels[y*width+x] = label
		}
	})
	depth := *truth
	depth.Values = slices.Clone(truth.Values)
	shot.Frame = &sfs.Frame{Depth: &depth, Image: image, Camera: camera, Truth: truth}
	return shot
}
