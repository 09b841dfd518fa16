package pose

import (
	"math"
	"math/rand/v2"
	"testing"
)

func newRandomPose(r *rand.Rand) Pose {
	a := FromRotationVector([3]float64{2 * r.NormFloat64(), 2 * r.NormFloat64(), 2 * r.NormFloat64()})
	a.T = [3]float64{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}
	return a
}

func expectSamePose(t *testing.T, actual, expected Pose, tolerance float64) {
	t.Helper()
	if d := actual.Inverse().Mul(expected); !(d.RotationAngle() < tolerance && d.TranslationNorm() < tolerance) {
		t.Fatalf("got %v, expected %v", actual, expected)
	}
}

func TestRotationIsRightHanded(t *testing.T) {
	quarter := FromRotationVector([3]float64{0, 0, math.Pi / 2})
	if p := quarter.Apply([3]float64{1, 0, 0}); math.Abs(p[1]-1) > 1e-12 || math.Abs(quarter.RotationAngle()-math.Pi/2) > 1e-12 {
		t.Errorf("a quarter turn about z takes x to %v and has the angle %v", p, quarter.RotationAngle())
	}
}

func TestLookAtKeepsUpAtTheTop(t *testing.T) {
	expectSamePose(t, LookAt([3]float64{}, [3]float64{0, 0, 2}, [3]float64{0, -1, 0}), Identity(), 1e-12)
}

func TestQuaternionsAndRowsRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		a := newRandomPose(r)
		expectSamePose(t, FromQuaternion(a.Quaternion(), a.T), a, 1e-12)
		var rows [12]float64
		for i := range 3 {
			for j := range 3 {
				rows[4*i+j] = math.Round(a.R[i][j]*1e3) / 1e3
			}
			rows[4*i+3] = a.T[i]
		}
		b, err := FromRows(rows)
		if err != nil {
			t.Fatal(err)
		}
		expectSamePose(t, b, a, 2e-3)
	}
}

func TestFromRowsRejectsOtherMatrices(t *testing.T) {
	for name, rows := range map[string][12]float64{
		"camera":   {585, 0, 320, 0, 0, 585, 240, 0, 0, 0, 1, 0},
		"mirror":   {-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0},
		"infinite": {1, 0, 0, math.Inf(-1), 0, 1, 0, 0, 0, 0, 1, 0},
		"NaN":      {math.NaN(), 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0},
		"zeros":    {},
	} {
		if _, err := FromRows(rows); err == nil {
			t.Errorf("%s was taken for a pose", name)
		}
	}
}

func TestAlignFindsTheMotion(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 50 {
		a := newRandomPose(r)
		var from, to [][3]float64
		for range 3 + r.IntN(5) {
			p := newRandomPose(r).T
			from, to = append(from, p), append(to, a.Apply(p))
		}
		fit, rms := Align(from, to)
		expectSamePose(t, fit, a, 1e-9)
		if rms > 1e-9 {
			t.Fatalf("an RMS of %v remains", rms)
		}
	}
	if _, rms := Align([][3]float64{{-1, 0, 0}, {1, 0, 0}}, [][3]float64{{0, -2, 0}, {0, 2, 0}}); math.Abs(rms-1) > 1e-12 {
		t.Errorf("rods of length 2 and 4 leave an RMS of %v, expected 1", rms)
	}
}
