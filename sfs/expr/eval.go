package expr

import "math"

// Env binds the leaves of expressions by name, to evaluate them in float64. It is the reference
// against which the back ends are tested.
type Env struct {
	Width, Height int
	Images        map[string][]float64
	Params        map[string]float64
}

// margin is the width of the border around the image in which subexpressions are evaluated.
const margin = 4

// Eval returns each root's value at every pixel.
func (env Env) Eval(roots ...Expr) [][]float64 {
	w, h := env.Width+2*margin, env.Height+2*margin
	values := map[Expr][]float64{}
	Walk(roots, nil, func(n Expr) {
		var args [4][]float64
		for i, a := range n.Args() {
			args[i] = values[a]
		}
		if n.Op == CheckpointOp || n.Op == SymmetricOp {
			values[n] = args[0]
			return
		}
		out := make([]float64, w*h)
		values[n] = out
		stride := int(env.Params[Stride.Name])
		dx, dy := n.Offset.X+n.Offset.StridedX*stride, n.Offset.Y+n.Offset.StridedY*stride
		image, param := env.Images[n.Name], env.getLeafValue(n)
		for i := range out {
			x, y := i%w, i/w
			switch n.Op {
			case ConstOp, ParamOp:
				out[i] = param
			case XOp:
				out[i] = float64(x - margin)
			case YOp:
				out[i] = float64(y - margin)
			case ImageOp:
				out[i] = readPixel(image, env.Width, env.Height, x-margin, y-margin)
			case ShiftOp:
				out[i] = readPixel(args[0], w, h, x+dx, y+dy)
			default:
				var a [4]float64
				for k := 0; k < len(a) && args[k] != nil; k++ {
					a[k] = args[k][i]
				}
				out[i] = apply(n.Op, a)
			}
		}
	})
	results := make([][]float64, len(roots))
	for i, r := range roots {
		for y := range env.Height {
			results[i] = append(results[i], values[r][(y+margin)*w+margin:][:env.Width]...)
		}
	}
	return results
}

// EvalUniform returns the value of each root, all of which must be uniform.
func (env Env) EvalUniform(roots ...Expr) []float64 {
	values := map[Expr]float64{}
	Walk(roots, nil, func(n Expr) {
		var args [4]float64
		for i, a := range n.Args() {
			args[i] = values[a]
		}
		if values[n] = env.getLeafValue(n); n.args[0] != nil {
			values[n] = apply(n.Op, args)
		}
	})
	results := make([]float64, len(roots))
	for i, r := range roots {
		results[i] = values[r]
	}
	return results
}

func (env Env) getLeafValue(n Expr) float64 {
	switch {
	case n.Op != ParamOp:
		return n.Value
	case n.Name == Width.Name:
		return float64(env.Width)
	case n.Name == Height.Name:
		return float64(env.Height)
	}
	return env.Params[n.Name]
}

func readPixel(image []float64, w, h, x, y int) float64 {
	if x < 0 || y < 0 || x >= w || y >= h {
		return 0
	}
	return image[y*w+x]
}

func apply(op Op, a [4]float64) float64 {
	switch op {
	case AddOp:
		return a[0] + a[1]
	case SubOp:
		return a[0] - a[1]
	case MulOp:
		return a[0] * a[1]
	case DivOp:
		return a[0] / a[1]
	case NegOp:
		return -a[0]
	case MinOp:
		return min(a[0], a[1])
	case MaxOp:
		return max(a[0], a[1])
	case SqrtOp:
		return math.Sqrt(a[0])
	case RsqrtOp:
		return 1 / math.Sqrt(a[0])
	case LogOp:
		return math.Log(max(a[0], 0x1p-127))
	case ExpOp:
		return math.Exp(a[0])
	case IfLessOp:
		if a[0] < a[1] {
			return a[2]
		}
		return a[3]
	case RoundOp:
		return math.RoundToEven(a[0])
	}
	return a[0] // CheckpointOp and SymmetricOp
}
