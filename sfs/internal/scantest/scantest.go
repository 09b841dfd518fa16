// Package scantest provides rendered scenes and measures for the tests of tracking and scanning.
package scantest

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// NewMosaic returns a paint of randomly coloured cubes with the given side in metres. The cubes are
// oblique, so that no wall lies along their faces.
func NewMosaic(side float64) scene.Paint {
	rotation := pose.FromRotationVector([3]float64{0.3, 0.5, 0.2})
	return func(p r3.Vec) (albedo [3]float64) {
		hash := uint64(1)
		for _, c := range rotation.Apply([3]float64{p.X, p.Y, p.Z}) {
			hash = (hash ^ uint64(int64(math.Floor(c/side)))) * 0x9e3779b97f4a7c15
			hash ^= hash >> 29
		}
		for channel := range albedo {
			albedo[channel] = 0.05 + 0.7*float64(hash&255)/255 + 0.2*float64(hash>>(8*channel+8)&255)/255
		}
		return albedo
	}
}

// Room is a round room, 2.4 m high, with a ring of balls before its wall. A camera moves on a circle
// about its centre and looks outward at the wall, which is 2 m away.
type Room struct{ PathRadius float64 }

// SmallRoom is mostly scanned by turning.
var SmallRoom = Room{PathRadius: 0.5}

// BuildWorld returns the room, painted with mosaics.
func (r Room) BuildWorld() scene.World {
	ballRing := r.PathRadius + 1.55
	spacing := 2 * math.Pi / math.Round(5*ballRing) // in radians
	wall := func(p r3.Vec) float64 { return min(r.PathRadius+2-math.Sqrt(p.X*p.X+p.Z*p.Z), 1.2-math.Abs(p.Y)) }
	balls := func(p r3.Vec) float64 {
		if distance := math.Abs(math.Sqrt(p.X*p.X+p.Z*p.Z)-ballRing) - 0.25; distance > 0.1 {
			return distance
		}
		sin, cos := math.Sincos(spacing * math.Round(math.Atan2(p.X, p.Z)/spacing))
		return math.Sqrt(r3.Norm2(r3.Sub(p, r3.Vec{X: ballRing * sin, Y: 1.6 * sin * cos * (cos*cos - sin*sin), Z: ballRing * cos}))) - 0.25
	}
	return scene.World{Light: sfs.Light{0.9}, Solids: []scene.Solid{{Shape: wall, Paint: NewMosaic(0.22)}, {Shape: balls, Paint: NewMosaic(0.12)}}}
}

// ListPoses returns count poses on the camera's circle, from an angle on in equal steps.
func (r Room) ListPoses(firstDegrees, stepDegrees float64, count int) (poses []pose.Pose) {
	for i := range count {
		rotation := pose.FromRotationVector([3]float64{0, (firstDegrees + stepDegrees*float64(i)) * math.Pi / 180, 0})
		poses = append(poses, rotation.Mul(pose.FromTranslation([3]float64{0, 0, r.PathRadius})))
	}
	return poses
}

// MeasureDisagreement returns the mean depth difference in metres between all overlapping pairs of
// frames under the given poses, with each difference truncated at 5 cm.
func MeasureDisagreement(frames []*sequence.Frame, poses []pose.Pose) float64 {
	var sum, count float64
	for i, source := range frames {
		depth := source.Frame.Depth
		for j := i + 1; j < len(frames); j++ {
			target, motion := frames[j].Frame, poses[j].Inverse().Mul(poses[i])
			for index := 0; index < len(depth.Values); index += 997 {
				p := motion.Apply(source.Frame.Camera.Point(float64(index%depth.Width), float64(index/depth.Width), float64(depth.Values[index])))
				u, v := target.Camera.Pixel(p)
				if !sfs.IsDepth(depth.Values[index]) || !(p[2] > 0 && u >= 0 && v >= 0 && u < float64(target.Depth.Width-1) && v < float64(target.Depth.Height-1)) {
					continue
				}
				if z := target.Depth.At(int(u+0.5), int(v+0.5), 0); sfs.IsDepth(z) {
					sum, count = sum+min(math.Abs(float64(z)-p[2]), 0.05), count+1
				}
			}
		}
	}
	return sum / count
}
