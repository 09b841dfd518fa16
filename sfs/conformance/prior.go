package conformance

import (
	_ "embed"
	"encoding/binary"
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/prior"
)

// priorReference is written by sfs/prior/train/reference.py.
//
//go:embed testdata/prior.float32
var priorReference []byte

// TestPrior compares both networks, with their features and decoding, with PyTorch's results in float32.
// The tolerances allow for half-precision activations.
func TestPrior(t *testing.T, backend sfs.Backend) {
	const width, height, zoom = 69, 45, 3
	reference := sfs.NewMap(width, height, 13)
	_, err := binary.Decode(priorReference, binary.LittleEndian, reference.Values)
	if err != nil {
		t.Fatal(err)
	}
	valid := reference.Plane(1)
	workspace, err := compute.NewWorkspace(backend, width, height, valid)
	if err != nil {
		t.Fatal(err)
	}
	defer workspace.Close()
	s := workspace.Scope()
	defer s.Close()
	upload := func(channel int) *compute.DeviceImage { return s.Upload(reference.Plane(channel)) }
	view := prior.View{Depth: upload(1), Known: upload(1), Image: [3]*compute.DeviceImage{upload(2), upload(3), upload(4)}, Zoom: zoom}
	sums := kernel.Exposure{Depth: view.Depth, Known: view.Known, Image: view.Image}.Run(s)
	view.Exposure = sums.Brightness / sums.Count

	// compare fails if more than maxShare of the valid pixels differ by more than the tolerance.
	compare := func(name string, image *compute.DeviceImage, channel int, tolerance, maxShare float64) {
		var mismatchCount, maxDifference float64
		for i, actual := range image.Values() {
			if expected := float64(reference.Plane(channel)[i]); valid[i] > 0 {
				difference := math.Abs(float64(actual) - expected)
				if maxDifference = max(maxDifference, difference); !(difference <= tolerance) {
					mismatchCount++
				}
			}
		}
		if t.Logf("%s: largest difference %.2g", name, maxDifference); mismatchCount > maxShare*sums.Count {
			t.Errorf("%s: %g of %g pixels differ from PyTorch by more than %g", name, mismatchCount, sums.Count, tolerance)
		}
	}
	small := sfs.NewMap(width/zoom, height/zoom, 1)
	for i := range small.Values {
		x, y := i%small.Width*zoom, i/small.Width*zoom
		if small.Values[i] = reference.At(x, y, 0); reference.At(x, y, 1) == 0 {
			small.Values[i] = float32(math.NaN())
		}
	}
	// Rounding can change the choice between two candidates whose scores tie.
	compare("upsampled log depth", prior.Upsample(s, view, small), 5, 1e-3, 0.005)

	logDepth := upload(5)
	links := kernel.Links{Depth: view.Depth, LogDepth: logDepth, Limit: prior.LinkThreshold}.Run(s).Links
	p := prior.QueuePrediction(s, view, logDepth, links, func() prior.Roughness { return prior.Roughness{UpperQuartile: 0.2} })()
	compare("slope to the right", p.Slopes[0], 6, 0.02, 0)
	compare("slope down", p.Slopes[1], 7, 0.02, 0)
	compare("log depth", p.LogDepth, 8, 0.05, 0)
	compare("normal error", p.NormalError, 9, 0.02, 0)
	compare("depth error", p.DepthError, 10, 0.05, 0)
	compare("noise", p.Noise, 11, 0.02, 0)
	if expected := float64(reference.At(0, 0, 12)); math.Abs(p.Blur-expected) > 0.01 {
		t.Errorf("the blur is %g, expected %g", p.Blur, expected)
	}
	if err := s.Finish(); err != nil {
		t.Fatal(err)
	}
}
