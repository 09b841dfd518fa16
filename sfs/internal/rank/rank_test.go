package rank

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSelectPositiveAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	special := []float32{0, -1, 1, math.MaxFloat32, math.SmallestNonzeroFloat32, float32(math.Inf(1)), float32(math.NaN()), float32(math.Copysign(0, -1))}
	for _, length := range []int{0, 1, 2, 9, 1000, 100_000} {
		values := make([]float32, length)
		for i := range values {
			values[i] = []float32{math.Float32frombits(random.Uint32()), 1 + random.Float32()/1000, special[random.IntN(len(special))]}[random.IntN(3)]
		}
		sorted := slices.DeleteFunc(slices.Clone(values), func(v float32) bool { return !(v > 0 && v <= math.MaxFloat32) })
		slices.Sort(sorted)
		for step := range 21 {
			getRank := func(count int) int { return step * (count - 1) / 20 }
			var expected float32
			if len(sorted) > 0 {
				expected = sorted[getRank(len(sorted))]
			}
			if actual, count := SelectPositive(values, getRank); actual != expected || count != len(sorted) {
				t.Errorf("step %d of %d values gives %g of %d, expected %g of %d", step, length, actual, count, expected, len(sorted))
			}
		}
	}
}
