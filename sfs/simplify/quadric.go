package simplify

import "math"

// vector is a struct, which Go keeps in registers.
type vector struct{ x, y, z float32 }

func (a vector) subtract(b vector) vector { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }

func (a vector) add(b vector) vector { return vector{a.x + b.x, a.y + b.y, a.z + b.z} }

func (a vector) scale(k float32) vector { return vector{k * a.x, k * a.y, k * a.z} }

func (a vector) dot(b vector) float32 { return a.x*b.x + a.y*b.y + a.z*b.z }

func (a vector) cross(b vector) vector {
	return vector{a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x}
}

// measureSegmentDistance returns the distance of the origin from the segment between a and b.
func measureSegmentDistance(a, b vector) float32 {
	edge := b.subtract(a)
	if length2 := edge.dot(edge); length2 > 0 {
		a = a.add(edge.scale(min(max(-a.dot(edge)/length2, 0), 1)))
	}
	return sqrt(a.dot(a))
}

func sqrt(value float32) float32 { return float32(math.Sqrt(float64(value))) }

// quadric is the area-weighted sum of squared distances from a set of planes, dᵀAd + 2bᵀd + c. Its argument
// d is the offset from its own vertex, so float32 suffices wherever the origin is.
type quadric struct {
	xx, yy, zz, xy, xz, yz float32 // A; its trace is the total weight
	b                      vector
	c                      float32
}

// addFace adds the plane through the quadric's vertex that has the normal n, with |n| as its weight.
func (q *quadric) addFace(n vector) {
	length := sqrt(n.dot(n))
	if !(length > 0) {
		return
	}
	unit := n.scale(1 / length)
	q.xx, q.yy, q.zz = q.xx+unit.x*n.x, q.yy+unit.y*n.y, q.zz+unit.z*n.z
	q.xy, q.xz, q.yz = q.xy+unit.x*n.y, q.xz+unit.x*n.z, q.yz+unit.y*n.z
}

func (q *quadric) multiply(d vector) vector {
	return vector{q.xx*d.x + q.xy*d.y + q.xz*d.z, q.xy*d.x + q.yy*d.y + q.yz*d.z, q.xz*d.x + q.yz*d.y + q.zz*d.z}
}

func (q *quadric) evaluate(d vector) float32 {
	return d.x*(q.xx*d.x+2*(q.xy*d.y+q.xz*d.z+q.b.x)) + d.y*(q.yy*d.y+2*(q.yz*d.z+q.b.y)) + d.z*(q.zz*d.z+2*q.b.z) + q.c
}

// absorb adds a quadric from whose vertex q's own lies at the offset d.
func (q *quadric) absorb(other *quadric, d vector) {
	q.xx, q.yy, q.zz = q.xx+other.xx, q.yy+other.yy, q.zz+other.zz
	q.xy, q.xz, q.yz = q.xy+other.xy, q.xz+other.xz, q.yz+other.yz
	q.b, q.c = q.b.add(other.b).add(other.multiply(d)), q.c+other.evaluate(d)
}
