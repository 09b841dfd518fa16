package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r2"
)

// The tablet's half sizes, and its sunflower's centre and radius.
const (
	halfWidth, halfHeight = 292, 216
	flowerY, flowerRadius = 163, 80
)

// addOrnaments sculpts all that stands out from the tablet.
func (r *relief) addOrnaments() {
	r.addBorder()
	r.addScroll()
	r.addLaurel(r2.Vec{X: 8, Y: 403}, 0, 0, 12)
	r.addLaurel(r2.Vec{X: 204, Y: 398}, -0.95, -0.125, 8)
	r.mirror()
	r.addDot(r2.Vec{Y: 403}, 4.5, 0, 2.2)
	r.addSunflower()
}

// addBorder lays a row of pearls, and one of twisted rope, along the right half of the frame.
func (r *relief) addBorder() {
	forEachBorderPoint := func(inset, spacing float64, visit func(at r2.Vec, heading float64)) {
		w, h := halfWidth-inset, halfHeight-inset
		top, bottom := sampleHeight/2-h, sampleHeight/2+h
		for n, i := math.Round(w/spacing), 0.0; i <= n; i++ {
			visit(r2.Vec{X: w * i / n, Y: top}, 0)
			visit(r2.Vec{X: w * i / n, Y: bottom}, math.Pi)
		}
		for n, i := math.Round(2*h/spacing), 1.0; i < n; i++ {
			visit(r2.Vec{X: w, Y: top + 2*h*i/n}, math.Pi/2)
		}
	}
	forEachBorderPoint(31, 9, func(at r2.Vec, _ float64) { r.addDot(at, 4, 0, 1.7) })
	forEachBorderPoint(13, 8, func(at r2.Vec, heading float64) {
		strand := polar(5.5, heading+0.9)
		r.addStroke([]controlPoint{{r2.Sub(at, strand), 2.2, 0.6}, {at, 3.4, 1.4}, {r2.Add(at, strand), 2.2, 0.6}}, 0, roundProfile)
	})
}

// addScroll grows a vine from the sunflower that winds around a rosette, with leaves on its back.
func (r *relief) addScroll() {
	centre := r2.Vec{X: 168, Y: flowerY - 6}
	const steps = 100
	controlPoints := make([]controlPoint, steps)
	for i := range controlPoints {
		t := float64(i) / steps
		angle := 2.55 - 9.6*t
		radius := 3.3 - 1.5*t
		controlPoints[i] = controlPoint{r2.Add(centre, polar(22+66*math.Exp(-2.6*t)-6*t, angle)), radius, 0.5 * radius}
		if i%5 == 2 && t < 0.68 {
			size := 1 - 0.55*t
			r.addLeaf(controlPoints[i].Vec, angle-1.0, -0.1, 31*size, 6.2*size, 0)
			if i%10 == 2 && t < 0.5 {
				r.addLeaf(controlPoints[i].Vec, angle-2.1, -0.3, 22*size, 4.6*size, 0)
			}
		}
	}
	r.addStroke(controlPoints, 0.3, roundProfile)
	r.addRosette(centre, 19, 8)
	r.addRosette(r2.Vec{X: 231, Y: 82}, 15, 6)
	r.addRosette(r2.Vec{X: 92, Y: 84}, 13, 5)
}

func (r *relief) addRosette(centre r2.Vec, radius float64, petals int) {
	for i := range petals {
		angle := 2*math.Pi*float64(i)/float64(petals) - math.Pi/2
		r.addLeaf(r2.Add(centre, polar(0.12*radius, angle)), angle, 0, 0.85*radius, 1.75*radius/float64(petals), 0.2)
	}
	r.addDot(centre, 0.25*radius, 0.8, 1.5)
}

// addLaurel lays a branch with pairs of leaves, which turns by bend from each pair to the next.
func (r *relief) addLaurel(at r2.Vec, angle, bend float64, pairs int) {
	for range pairs {
		next := r2.Add(at, polar(14, angle))
		r.addStroke([]controlPoint{{at, 1.8, 0.8}, {next, 1.8, 0.8}}, 0, roundProfile)
		r.addLeaf(at, angle-0.75, 0.5, 21, 3.9, 0)
		r.addLeaf(at, angle+0.75, -0.5, 21, 3.9, 0)
		at, angle = next, angle+bend
	}
	r.addLeaf(at, angle, 0, 20, 4, 0)
}

// addSunflower raises two rings of petals around seeds that follow the golden angle.
func (r *relief) addSunflower() {
	centre := r2.Vec{Y: flowerY}
	const petals, seeds, head = 21, 144, 37
	for i := range 2 * petals {
		angle := math.Pi*float64(i)/petals - math.Pi/2
		if i%2 == 0 {
			r.addLeaf(r2.Add(centre, polar(head+6, angle)), angle, 0, flowerRadius-head-6, 6.6, 0)
		} else {
			r.addLeaf(r2.Add(centre, polar(head-3, angle)), angle, 0, 36, 6.8, 1.2)
		}
	}
	for i := range seeds {
		t := math.Sqrt((float64(i) + 0.5) / seeds)
		r.addDot(r2.Add(centre, polar((head-2)*t, float64(i)*math.Pi*(3-math.Sqrt(5)))), 2.7+0.9*t, 0.3, 1.2)
	}
}

// computeSlabHeight returns the height of the slab that carries the ornament, and whether (x, y) is on it.
func computeSlabHeight(x, y float64) (float64, bool) {
	dy := y - sampleHeight/2
	inset := min(halfWidth-math.Abs(x), halfHeight-math.Abs(dy))
	z := 24*(1-x*x/(halfWidth*halfWidth)) + 14*(1-dy*dy/(halfHeight*halfHeight))
	if inset < 25 {
		t := inset/12.5 - 1
		z += 8 * (1 - t*t)
	}
	if rr := (x*x + (y-flowerY)*(y-flowerY)) / (flowerRadius * flowerRadius); rr < 1 {
		z += 20 * (1 - rr) * (1 - rr)
	}
	return z, inset > 0
}
