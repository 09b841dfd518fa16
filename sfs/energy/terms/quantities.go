package terms

import (
	"fmt"
	"math"
	"strings"

	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// listQuantities returns the predeclared names. They are built on demand, so that a program reads only
// the images that its file uses.
func (e *evaluator) listQuantities() map[string]func() value {
	scalar := func(get func() Expr) func() value { return func() value { return newValue(e.graph.Intern(get())) } }
	leaf := func(x Expr) func() value { return scalar(func() Expr { return x }) }
	camera := e.getCamera()
	quantities := map[string]func() value{
		"depth": scalar(e.getDepth), "log_depth": scalar(e.getLogDepth),
		"point": func() value {
			return newValue(pixel.Map(e.getRay(), func(x Expr) Expr { return Mul(x, e.getDepth()) })...)
		},
		"normal": e.getNormal,
		"shading": func() value {
			normal := e.getNormal()
			return derive([]Expr{Checkpoint(e.computeShading(normal.components))}, normal)
		},

		"start_depth": scalar(e.getStartDepth), "input_depth": scalar(e.getInputDepth),
		"input_log_depth": scalar(func() Expr { return e.computeLogDepth(e.getInputDepth()) }),
		"previous_depth":  e.getPreviousDepth,
		"image":           e.getImage,
		"luminance": func() value {
			image := e.getImage()
			return derive([]Expr{Checkpoint(pixel.Luminance(image.components))}, image)
		},
		"light": func() value { return newValue(e.getLight()...) },

		"ray": func() value { return newValue(e.getRay()...) },
		"x":   leaf(X), "y": leaf(Y), "width": leaf(Width), "height": leaf(Height), "pi": leaf(Const(math.Pi)),
		"fx": leaf(camera.Fx), "fy": leaf(camera.Fy), "cx": leaf(camera.Cx), "cy": leaf(camera.Cy),
		"distance":  scalar(e.getDistance),
		"footprint": scalar(func() Expr { return Div(e.getDistance(), camera.Fx) }),
		"exposure": scalar(func() Expr {
			return e.bindUniform("exposure", func(c energy.Context) float64 { return max(c.Inputs.Exposure, 1e-12) })
		}),
	}
	for axis, name := range []string{"trust_x", "trust_y"} {
		quantities[name] = scalar(func() Expr {
			return e.bindImages("pair trust", 2, func(c energy.Context) (images, error) {
				trust := e.base.Extensibility.GetPairTrust(c.Pipeline)
				return trust[:], nil
			})[axis]
		})
	}
	for _, layer := range e.base.Layers {
		if name := strings.ReplaceAll(layer.Name, "-", "_"); quantities[name] == nil {
			quantities[name] = func() value { return e.getLayer(layer) }
		}
	}
	return quantities
}

// getLayer returns a layer of the base energy, as it is at the start of each outer iteration.
func (e *evaluator) getLayer(layer energy.LayerSource) value {
	return newValue(e.bindImages("layer "+layer.Name, layer.Channels(), func(c energy.Context) (images, error) {
		if layer.IsAvailable != nil && !layer.IsAvailable(c) {
			return nil, fmt.Errorf("the terms file reads the layer %s, which this frame and these settings do not have", layer.Name)
		}
		return layer.Compute(c), nil
	})...)
}

func (e *evaluator) getCamera() pixel.Camera {
	var c [4]Expr
	for i := range c {
		c[i] = e.bindUniform(fmt.Sprint("camera ", i), func(c energy.Context) float64 { return c.Inputs.Camera.Array()[i] })
	}
	return pixel.Camera{Fx: c[0], Fy: c[1], Cx: c[2], Cy: c[3]}
}

func (e *evaluator) getRay() []Expr {
	x, y := e.getCamera().Ray()
	return []Expr{x, y, pixel.One}
}

func (e *evaluator) getDistance() Expr {
	return e.bindUniform("distance", func(c energy.Context) float64 { return c.Inputs.Distance })
}

func (e *evaluator) getLight() (light []Expr) {
	for i := range len(energy.Light{}) {
		light = append(light, e.bindUniform(fmt.Sprint("light ", i), func(c energy.Context) float64 { return c.Pipeline.Status().Light[i] }))
	}
	return light
}

func (e *evaluator) getStartDepth() Expr {
	return e.bindImages("start depth", 1, func(c energy.Context) (images, error) {
		return images{c.Pipeline.ComputeDepth(c.Scope, c.Pipeline.Status().Start)}, nil
	})[0]
}

func (e *evaluator) getInputDepth() Expr {
	return e.bindImages("input depth", 1, func(c energy.Context) (images, error) { return images{c.Inputs.SensorDepth()}, nil })[0]
}

// getPreviousDepth is defined nowhere in a frame without a predecessor.
func (e *evaluator) getPreviousDepth() value {
	z := e.bindImages("previous depth", 1, func(c energy.Context) (images, error) {
		if in := c.Inputs; in.Previous == nil {
			return images{c.Scope.Upload(make([]float32, in.Width*in.Height))}, nil
		}
		return images{c.Inputs.Previous}, nil
	})
	return value{components: z, domain: []Expr{Positive(z[0])}}
}

// getImage is defined where the colour is known.
func (e *evaluator) getImage() value {
	return value{
		components: e.bindImages("image", 3, func(c energy.Context) (images, error) { return c.Inputs.Image[:], nil }),
		domain:     e.bindImages("known", 1, func(c energy.Context) (images, error) { return images{c.Inputs.Known}, nil }),
	}
}

func (e *evaluator) getDepth() Expr {
	if e.logDepth == nil {
		return e.graph.Intern(Unknown)
	}
	return Mul(e.getDistance(), Checkpoint(Exp(Div(e.logDepth, e.getCamera().Fx))))
}

func (e *evaluator) getLogDepth() Expr {
	if e.logDepth == nil {
		return e.computeLogDepth(e.getDepth())
	}
	return e.logDepth
}

// computeLogDepth returns fx log(z / distance), whose unit is the pixel's footprint.
func (e *evaluator) computeLogDepth(z Expr) Expr {
	return Checkpoint(Mul(e.getCamera().Fx, computeLog(Div(z, e.getDistance()))))
}

func (e *evaluator) getNormal() value { return e.computeNormal(Position{}, newValue(e.getLogDepth())) }

// computeNormal returns the unit normal by central differences, or by one-sided ones where only one
// neighbour is defined. The slope along an axis without neighbours is 0.
func (e *evaluator) computeNormal(at Position, logDepth value) value {
	var slopes [2]Expr
	for axis, offset := range pixel.Axes {
		before, after := e.shift(at, logDepth, -offset[0], -offset[1]), e.shift(at, logDepth, offset[0], offset[1])
		hasBefore, hasAfter, centre := before.computeMask(), after.computeMask(), logDepth.components[0]
		rise := Add(Where(hasAfter, Sub(after.components[0], centre)), Where(hasBefore, Sub(centre, before.components[0])))
		slopes[axis] = Checkpoint(Mul(rise, Select(Min(hasBefore, hasAfter), Const(0.5), pixel.One)))
	}
	camera, ray := e.getCamera(), e.getRay()
	gx, gy := slopes[0], Mul(Div(camera.Fy, camera.Fx), slopes[1])
	normal := derive(pixel.Normalise(gx, gy, Neg(Add(pixel.One, Mul(gx, ray[0]), Mul(gy, ray[1])))), logDepth)
	normal.radius++
	return normal
}

func (e *evaluator) computeShading(normal []Expr) Expr { return pixel.Shade(e.getLight(), normal) }
