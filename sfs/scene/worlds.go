package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

var (
	grey         = Plain(0.7, 0.7, 0.7)
	towardCamera = r3.Vec{Z: -1}
	palette      = [][3]float64{{0.8, 0.78, 0.72}, {0.7, 0.12, 0.1}, {0.1, 0.25, 0.6}, {0.15, 0.15, 0.15}, {0.75, 0.6, 0.1}}
)

// Sphere is one white sphere in the middle of the view, 1 m away, with nothing behind it.
func Sphere(light sfs.Light) World {
	return World{Solids: []Solid{{Ball(r3.Vec{Z: 1}, 0.33), Plain(1, 1, 1)}}, Light: light}
}

// Spheres is three white spheres, so its image equals the light's shading.
func Spheres(light sfs.Light) World {
	white := Plain(1, 1, 1)
	return World{Light: light, Solids: []Solid{
		{Ball(r3.Vec{X: -0.22, Z: 1}, 0.26), white},
		{Ball(r3.Vec{X: 0.28, Y: -0.18, Z: 1}, 0.16), white},
		{Ball(r3.Vec{X: 0.27, Y: 0.18, Z: 0.9}, 0.13), white},
	}}
}

// Poster is a flat wall, slightly turned, with a poster of coloured patches and black print.
// None of it belongs in the surface.
func Poster() World {
	printed := func(p r3.Vec) [3]float64 {
		switch {
		case math.Abs(p.X) > 0.38 || math.Abs(p.Y) > 0.3:
			return grey(p)
		case p.Y < 0:
			return palette[int(math.Floor(p.X*9)+2*math.Floor(p.Y*9)+100)%len(palette)]
		case math.Sin(p.Y*110) > 0 && math.Sin(p.X*170+9*math.Sin(p.X*41)) > -0.2:
			return palette[3]
		}
		return palette[0]
	}
	return World{Solids: []Solid{{Wall(r3.Vec{Z: 1}, r3.Vec{X: 0.2, Y: -0.1, Z: -1}), printed}}, Light: DefaultLight}
}

// Bumpy is a grey ball with fine relief, 1 m away, with nothing behind it.
func Bumpy() World {
	return World{Solids: []Solid{{BumpyBall(r3.Vec{Z: 1}, 0.33, 0.006, 0.05), grey}}, Light: DefaultLight}
}

// Painted is [Bumpy] with wavy bands of paint that do not follow its relief.
func Painted() World {
	w := Bumpy()
	w.Solids[0].Paint = func(p r3.Vec) [3]float64 {
		return palette[int(100+9*(p.Y+0.6*p.X)+0.5*math.Sin(19*p.X))%len(palette)]
	}
	return w
}

// Step is a grey slab 0.8 m away that hides the left half of a wall 1.2 m away.
func Step() World {
	return World{Light: DefaultLight, Solids: []Solid{
		{Box(r3.Vec{X: -1, Z: 0.81}, r3.Vec{X: 1, Y: 2, Z: 0.01}), grey},
		{Wall(r3.Vec{Z: 1.2}, towardCamera), grey},
	}}
}

// Table is a table top (solid 0) seen from above at a slant, on which stand a ball, a box and a
// bumpy ball (solids 1 to 3), in front of a wall (solid 4).
func Table() World {
	return World{
		Light: DefaultLight,
		Pose:  pose.LookAt([3]float64{0, -0.5, -0.7}, [3]float64{}, [3]float64{0, -1, 0}),
		Solids: []Solid{
			{Wall(r3.Vec{}, r3.Vec{Y: -1}), Plain(0.55, 0.4, 0.25)},
			{Ball(r3.Vec{X: -0.24, Y: -0.07}, 0.08), Plain(0.7, 0.15, 0.1)},
			{Box(r3.Vec{X: 0.22, Y: -0.06, Z: 0.03}, r3.Vec{X: 0.07, Y: 0.06, Z: 0.06}), Plain(0.15, 0.3, 0.65)},
			{BumpyBall(r3.Vec{Y: -0.06, Z: -0.13}, 0.07, 0.002, 0.025), grey},
			{Wall(r3.Vec{Z: 0.5}, towardCamera), grey},
		},
	}
}
