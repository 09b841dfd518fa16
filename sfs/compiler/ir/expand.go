package ir

import "math"

// Expand returns the pass with Neg, Rsqrt, Round, Log and Exp replaced by operations that vector units
// have. The series are accurate to float32's precision.
func (p Pass) Expand() Pass {
	expanded, indices := make(Pass, 0, len(p)+len(p)/4), make([]int, len(p))
	operands := make([]int, 0, 4*len(p))
	for i, instruction := range p {
		operands = operands[len(operands):]
		for _, operand := range instruction.Operands {
			operands = append(operands, indices[operand])
		}
		switch instruction.Operands = operands; instruction.Op {
		case Neg:
			indices[i] = expanded.appendNegation(operands[0])
		case Rsqrt:
			indices[i] = expanded.Append(Div, expanded.AppendConstant(1), expanded.Append(Sqrt, operands[0]))
		case Round:
			indices[i] = expanded.appendRounding(operands[0])
		case Log:
			indices[i] = expanded.appendLogarithm(operands[0])
		case Exp:
			indices[i] = expanded.appendExponential(operands[0])
		default:
			indices[i] = expanded.AppendInstruction(instruction)
		}
	}
	return expanded
}

func (p *Pass) appendNegation(x int) int { return p.Append(Sub, p.AppendConstant(0), x) }

func (p *Pass) appendRounding(x int) int {
	large := p.AppendConstant(3 << 22) // a float32 this large has no fractional bits
	return p.Append(Sub, p.Append(Add, x, large), large)
}

// appendLogarithm uses log m = 2 atanh t for the mantissa m, where |t| < 0.172.
func (p *Pass) appendLogarithm(x int) int {
	n, one := p.Append(Exponent, x, p.AppendConstant(math.Sqrt2/2)), p.AppendConstant(1)
	m := p.Append(Ldexp, x, p.appendNegation(n))
	t := p.Append(Div, p.Append(Sub, m, one), p.Append(Add, m, one))
	series := p.appendPolynomial(p.Append(Mul, t, t), 2, 2./3, 2./5, 2./7, 2./9)
	return p.Append(MulAdd, p.AppendConstant(math.Ln2), n, p.Append(Mul, t, series))
}

func (p *Pass) appendExponential(x int) int {
	x = p.Append(Min, p.Append(Max, x, p.AppendConstant(-80)), p.AppendConstant(80))
	n := p.appendRounding(p.Append(Mul, p.AppendConstant(math.Log2E), x))
	remainder := p.Append(MulAdd, p.AppendConstant(-math.Ln2), n, x)
	return p.Append(Ldexp, p.appendPolynomial(remainder, 1, 1, 1./2, 1./6, 1./24, 1./120, 1./720, 1./5040), n)
}

// appendPolynomial adds the sum of coefficients[k] x^k.
func (p *Pass) appendPolynomial(x int, coefficients ...float32) int {
	if len(coefficients) == 1 {
		return p.AppendConstant(coefficients[0])
	}
	return p.Append(MulAdd, p.appendPolynomial(x, coefficients[1:]...), x, p.AppendConstant(coefficients[0]))
}
