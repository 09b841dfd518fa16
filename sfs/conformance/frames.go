package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

// newIrregularFrame returns a bumpy, tinted surface of any size that reaches the borders. It has a depth step,
// single holes, one hole as wide as two tiles, and a camera that is neither square nor centred.
func newIrregularFrame(width, height int, seed uint64) *sfs.Frame {
	random := rand.New(rand.NewPCG(seed, 1))
	f := &sfs.Frame{
		Depth: sfs.NewMap(width, height, 1), Image: sfs.NewMap(width, height, 3), Truth: sfs.NewMap(width, height, 1),
		Camera: sfs.Camera{Fx: 300, Fy: 340, Cx: 0.4 * float64(width), Cy: 0.6 * float64(height)},
	}
	for y := range height {
		for x := range width {
			u, v := float64(x), float64(y)
			z := 0.6 + 0.008*math.Sin(u/6)*math.Cos(v/5)
			nx, ny := 0.67*math.Cos(u/6)*math.Cos(v/5), -0.9*math.Sin(u/6)*math.Sin(v/5)
			length := math.Sqrt(1 + nx*nx + ny*ny)
			shade := scene.DefaultLight.Shade(nx/length, ny/length, -1/length)
			if x > 5 && 4*x > 3*width {
				z += 0.1
			}
			f.Truth.Set(x, y, 0, float32(z))
			for c, tint := range [3]float64{0.7, 0.6, 0.3 + 0.3*float64(y/16%2)} {
				f.Image.Set(x, y, c, float32(tint*shade+0.002*random.NormFloat64()))
			}
			if hole := x+y > 0 && random.IntN(60) == 0 || y > 6 && y < 11 && x > 20 && x < 70; !hole {
				f.Depth.Set(x, y, 0, float32(z+0.0004*random.NormFloat64()))
			}
		}
	}
	return f
}

// refine runs a frame to its end. The snapshot lasts as long as the test.
func refine(t testing.TB, f *sfs.Frame, o sfs.Options, backend sfs.Backend) *sfs.Snapshot {
	t.Helper()
	s, err := sfs.Refine(t.Context(), f, o, backend)
	must(t, err)
	t.Cleanup(s.Release)
	return s
}

func newSolver(t testing.TB, f *sfs.Frame, o sfs.Options, backend sfs.Backend) *sfs.Solver {
	t.Helper()
	s, err := sfs.NewSolver(f, o, backend)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func takeSnapshot(t testing.TB, solver *sfs.Solver) *sfs.Snapshot {
	t.Helper()
	s, err := solver.Snapshot()
	must(t, err)
	t.Cleanup(s.Release)
	return s
}

func readLayer(t testing.TB, s *sfs.Snapshot, l *sfs.Layer) *sfs.Map {
	t.Helper()
	m, err := s.Read(l)
	must(t, err)
	return m
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func getLastRecord(s *sfs.Snapshot) sfs.Record { return s.Records[len(s.Records)-1] }

func isFinite(v float64) bool { return math.Abs(v) < math.MaxFloat32 }

// checkInvariants checks what must hold after any run.
func checkInvariants(t *testing.T, s *sfs.Snapshot) {
	t.Helper()
	if s.Stop == sfs.Running || len(s.Records) != s.Iteration+1 {
		t.Errorf("stop %q with %d records after %d steps", s.Stop, len(s.Records), s.Iteration)
	}
	for k, r := range s.Records {
		if !isFinite(r.Energy) || r.Energy < 0 || !isFinite(r.Step) {
			t.Fatalf("record %d is %+v", k, r)
		}
		isNullStep := k == s.Iteration && r.Step == 0 && s.Stop != sfs.IterationLimit // which ends a pass without descent
		if k > 0 && !isNullStep && r.OuterIteration == s.Records[k-1].OuterIteration && r.Energy >= s.Records[k-1].Energy {
			t.Fatalf("step %d raised the energy from %g to %g", k, s.Records[k-1].Energy, r.Energy)
		}
	}
	if slices.ContainsFunc(s.Light[:], func(v float64) bool { return !isFinite(v) }) {
		t.Errorf("the light is %v", s.Light)
	}
	input := readLayer(t, s, sfs.InputLayer)
	for i, z := range readLayer(t, s, sfs.DepthLayer).Values {
		if !isFinite(float64(z)) || z < 0 || (z > 0) != (input.Values[i] > 0) {
			t.Fatalf("pixel (%d, %d) went from depth %g to %g", i%s.Width, i/s.Width, input.Values[i], z)
		}
	}
}

func checkIdentical(t *testing.T, what string, actual, expected *sfs.Snapshot) {
	t.Helper()
	sameRecords := slices.EqualFunc(actual.Records, expected.Records, func(a, b sfs.Record) bool { return slices.Equal(a.Terms, b.Terms) })
	if !sameRecords || !slices.Equal(readLayer(t, actual, sfs.DepthLayer).Values, readLayer(t, expected, sfs.DepthLayer).Values) {
		t.Errorf("%s changes the result: energy %v after %d steps, not %v after %d", what, getLastRecord(actual).Energy, actual.Iteration, getLastRecord(expected).Energy, expected.Iteration)
	}
}
