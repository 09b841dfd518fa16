package registration

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCorrelateEqualsScalarVariant(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var b block
	for i := range b.cells {
		b.cells[i].weight = float32(random.IntN(2))
		for k := range featureCount {
			b.cells[i].features[k] = [2]float32{random.Float32() - 0.5, random.Float32() - 0.5}
		}
	}
	for radius := range 15 {
		window, side := newGradientWindow(radius), 2*radius+1
		for i := range window.x {
			window.x[i], window.y[i], window.energy[i] = random.Float32()-0.5, random.Float32()-0.5, random.Float32()
		}
		actual, expected := make([]float32, side*side), make([]float32, side*side)
		correlate(&b, window, actual)
		if correlateScalar(&b, window, expected); !slices.Equal(actual, expected) {
			t.Errorf("radius %d: scores %v, expected %v", radius, actual, expected)
		}
	}
}
