package view

import (
	"image"
	"math"
	"slices"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
)

// Framing is the geometry from which default orbits are computed.
type Framing struct {
	Camera sfs.Camera
	Size   image.Point // of the sensor's image
	// Points is an even sample of the surface, in the sensor's frame. It may be empty.
	Points [][3]float64
}

// FramingOf returns the framing of a snapshot's input. It has no points if the back end has failed,
// which drawing then reports.
func FramingOf(snapshot *sfs.Snapshot) Framing {
	f := Framing{Camera: snapshot.Camera, Size: image.Pt(snapshot.Width, snapshot.Height)}
	step := chart.SampleStep(snapshot.Width, snapshot.Height)
	sample, err := snapshot.Sample(sfs.InputLayer, step)
	if err != nil {
		return f
	}
	farthest := chart.NewValues(sfs.InputLayer, sample).Quantile(1)
	for i, z := range sample.Values {
		if z > 0 && float64(z) <= farthest {
			f.Points = append(f.Points, f.Camera.Point(float64(i%sample.Width*step), float64(i/sample.Width*step), float64(z)))
		}
	}
	return f
}

// FromSensor returns the orbit whose eye is the sensor's, and sees its whole image. The pivot
// lies at the median depth.
func (f Framing) FromSensor() Orbit {
	w, h := float64(f.Size.X), float64(f.Size.Y)
	depth := 1.0
	if len(f.Points) > 0 {
		depths := make([]float64, len(f.Points))
		for i, p := range f.Points {
			depths[i] = p[2]
		}
		slices.Sort(depths)
		depth = depths[len(depths)/2]
	}
	o := lookAt(f.Camera.Point((w-1)/2, (h-1)/2, depth))
	corners := [][3]float64{f.Camera.Point(-0.5, -0.5, 1), f.Camera.Point(w-0.5, -0.5, 1), f.Camera.Point(-0.5, h-0.5, 1), f.Camera.Point(w-0.5, h-0.5, 1)}
	low, high := o.projectedBounds(corners, 0)
	o.Field = [2]float64{max(-low[0], high[0]), max(-low[1], high[1])}
	return o
}

// Home returns the orbit that frames the points from slightly off-axis. It ignores outliers, and a
// background that is much farther away than the median depth.
func (f Framing) Home() Orbit {
	o := f.FromSensor()
	if len(f.Points) < 16 {
		return o
	}
	const outlierFraction, margin, distanceFactor, background = 0.004, 1.1, 1.7, 1.7
	f.Points = slices.DeleteFunc(slices.Clone(f.Points), func(p [3]float64) bool { return p[2] > background*o.Pivot[2] })
	middle := func(low, high [2]float64) [3]float64 {
		return [3]float64{(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, 1}
	}
	// The eye is aimed at the object before it is rotated around it.
	centre := middle(lookAt([3]float64{0, 0, 1}).projectedBounds(f.Points, outlierFraction))
	o = lookAt([3]float64{centre[0] * o.Pivot[2], centre[1] * o.Pivot[2], o.Pivot[2]}).Swing(-11, 5).Magnify(1 / distanceFactor)
	centre = middle(o.projectedBounds(f.Points, outlierFraction))
	o = o.Pan(-centre[0], -centre[1], unitImageSize)
	low, high := o.projectedBounds(f.Points, outlierFraction)
	minField := 4 / f.Camera.Fx
	o.Field = [2]float64{margin * max(-low[0], high[0], minField), margin * max(-low[1], high[1], minField)}
	return o
}

// unitImageSize is the size at which an orbit with a Field of ones has a focal length of 1.
var unitImageSize = image.Pt(2, 2)

// lookAt returns the upright orbit whose eye is at the origin, with a Field of ones.
func lookAt(pivot [3]float64) Orbit {
	horizontal := math.Hypot(pivot[0], pivot[2])
	o := Orbit{Pivot: pivot, Distance: math.Hypot(horizontal, pivot[1]), Rotation: [4]float64{1}, Field: [2]float64{1, 1}}
	return o.Rotate(math.Atan2(pivot[0], pivot[2]), [3]float64{0, 1, 0}).Rotate(-math.Atan2(pivot[1], horizontal), [3]float64{1, 0, 0})
}

// projectedBounds returns the horizontal and vertical tangents between which an orbit with a Field of
// ones sees the points, without the given fraction of them at each end.
func (o Orbit) projectedBounds(points [][3]float64, fraction float64) (low, high [2]float64) {
	var projected [2][]float64
	for _, p := range points {
		if x, y, ok := o.Project(p, unitImageSize); ok {
			projected[0], projected[1] = append(projected[0], x-1), append(projected[1], y-1)
		}
	}
	for axis, tangents := range projected {
		if len(tangents) == 0 {
			return [2]float64{-1, -1}, [2]float64{1, 1}
		}
		slices.Sort(tangents)
		skip := int(fraction * float64(len(tangents)))
		low[axis], high[axis] = tangents[skip], tangents[len(tangents)-1-skip]
	}
	return low, high
}
