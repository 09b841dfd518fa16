package sfs_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/prior/network"
	"github.com/chiaro/chiaro/sfs/scene"
)

// inferenceCounter counts the networks that a back end runs.
type inferenceCounter struct {
	sfs.Backend
	count int
}

type countingDevice struct {
	compute.Device
	counter *inferenceCounter
}

func (c *inferenceCounter) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	device, err := c.Backend.Open(layout, tiles)
	return countingDevice{device, c}, err
}

func (d countingDevice) Infer(n *network.Network, inputs, outputs []compute.Buffer) error {
	d.counter.count++
	return d.Device.Infer(n, inputs, outputs)
}

func TestNetworksRunOncePerFrame(t *testing.T) {
	sameSize := scene.DefaultSensor.Observe(scene.Bumpy().Frame(64, 48), 1)
	largerImage := *sameSize
	largerImage.Image = scene.Bumpy().Frame(128, 96).Image
	// A larger image takes the surface network at both sizes, and the outline network.
	for frame, expectedCount := range map[*sfs.Frame]int{sameSize: 1, &largerImage: 3} {
		backend, options := &inferenceCounter{Backend: sfs.CPU()}, sfs.DefaultOptions()
		solver, err := sfs.NewSolver(frame, options, backend)
		if err != nil {
			t.Fatal(err)
		}
		defer solver.Close()
		for _, weights := range [][2]float64{{0, 1}, {1, 1}, {3, 1}, {0.5, 2}} {
			options.SetWeight("prior", weights[0])
			options.SetWeight("shading", weights[1])
			if err := solver.Load(frame, options); err != nil {
				t.Fatal(err)
			}
			if err := solver.Run(t.Context()); err != nil {
				t.Fatal(err)
			}
			if weights[0] == 0 && backend.count != 0 || weights[0] > 0 && backend.count != expectedCount {
				t.Errorf("after prior and shading weights %v, networks have run %d times", weights, backend.count)
			}
		}
	}
}

func TestShadingWeightZeroIgnoresTheImage(t *testing.T) {
	frame := makeCoarseFrame(scene.Painted(), 120, 90)
	inverted := *frame
	inverted.Image = mapValues(frame.Image, func(_, _, _ int, v float32) float32 { return 1 - min(v, 1) })
	if !slices.Equal(readLayer(t, refineFrame(t, frame, withoutShading), sfs.DepthLayer).Values, readLayer(t, refineFrame(t, &inverted, withoutShading), sfs.DepthLayer).Values) {
		t.Error("two images give different depths")
	}
}

func TestCleanDepthIsNotDamaged(t *testing.T) {
	for name, world := range map[string]scene.World{"painted": scene.Painted(), "table": scene.Table()} {
		exact := world.Frame(sceneWidth, sceneHeight)
		sharp, random := *exact, rand.New(rand.NewPCG(1, 2))
		sharp.Depth = mapValues(exact.Depth, func(_, _, _ int, z float32) float32 { return z * float32(1+0.1*random.NormFloat64()/exact.Camera.Fx) })
		for _, setPrior := range []func(*sfs.Options){withoutPrior, func(*sfs.Options) {}} {
			expectAtMost(t, name+", exact", getFinalError(refineFrame(t, exact, setPrior)).Normal, 0.2)
			result := refineFrame(t, &sharp, setPrior)
			expectAtMost(t, name+", sharp", getFinalError(result).Normal, 0.8*result.Records[0].Error.Normal)
			expectAtMost(t, name+", sharp depth", getFinalError(result).Depth, result.Records[0].Error.Depth)
		}
	}
}

func TestPriorFlattensWideNoise(t *testing.T) {
	frame := scene.Sensor{Blur: 2.5, Noise: 1, Grain: 3, Step: 1}.Observe(scene.Table().Frame(sceneWidth, sceneHeight), 1)
	expectAtMost(t, "normal error", getFinalError(refineFrame(t, frame)).Normal, 0.6*getFinalError(refineFrame(t, frame, withoutPrior)).Normal)
}

func TestSmallDepthGetsTheOutlinesOfItsImage(t *testing.T) {
	const zoom = 4
	frame := scene.Table().Frame(2*sceneWidth, 2*sceneHeight)
	truth, focalLength := frame.Depth, frame.Camera.Fx
	frame.Depth = mapValues(sfs.NewMap(truth.Width/zoom, truth.Height/zoom, 1), func(x, y, _ int, _ float32) (mean float32) {
		for i := range zoom * zoom {
			mean += truth.At(zoom*x+i%zoom, zoom*y+i/zoom, 0) / (zoom * zoom)
		}
		return mean
	})
	frame.Camera = frame.Camera.Scaled(1.0/zoom, 1.0/zoom)
	result := refineFrame(t, frame)
	countMisassigned := func(layer *sfs.Layer) (count float64) {
		for i, z := range readLayer(t, result, layer).Values {
			if z > 0 && math.Abs(float64(z/truth.Values[i]-1))*focalLength > camera.StepSlope {
				count++
			}
		}
		return count
	}
	expectAtMost(t, "pixels on the wrong surface", countMisassigned(sfs.DepthLayer), 0.25*countMisassigned(sfs.InputLayer))
}

func TestGivenNormalsShapeTheSurface(t *testing.T) {
	exact := scene.Bumpy().Frame(sceneWidth, sceneHeight)
	frame := scene.DefaultSensor.Observe(exact, 1)
	unaidedError := getFinalError(refineFrame(t, frame, withoutShading)).Normal
	frame.Normals = readLayer(t, refineFrame(t, exact, func(o *sfs.Options) { o.Iterations = 0 }), sfs.NormalsLayer)
	expectAtMost(t, "normal error", getFinalError(refineFrame(t, frame, withoutShading)).Normal, 0.4*unaidedError)

	frame.Normals = sfs.NewMap(sceneWidth, sceneHeight, 3)
	expectAtMost(t, "change by unknown normals", math.Abs(getFinalError(refineFrame(t, frame, withoutShading)).Normal-unaidedError), 1e-3)
}

func TestPixelsWithoutConfidenceAreDiscounted(t *testing.T) {
	frame := observeScene(scene.Poster())
	// A false bump of 20 footprints.
	computeBump := func(x, y int) float64 {
		return max(0, 1-math.Hypot(float64(x-sceneWidth/2), float64(y-sceneHeight/2))/10)
	}
	frame.Depth = mapValues(frame.Depth, func(x, y, _ int, z float32) float32 { return z * float32(1-20*computeBump(x, y)/frame.Camera.Fx) })
	aided := *frame
	aided.Confidence = mapValues(frame.Depth, func(x, y, _ int, _ float32) float32 { return float32(1 - math.Ceil(computeBump(x, y))) })
	expectAtMost(t, "depth error", getFinalError(refineFrame(t, &aided)).Depth, 0.25*getFinalError(refineFrame(t, frame)).Depth)
	expectAtMost(t, "without the prior", getFinalError(refineFrame(t, &aided, withoutPrior)).Depth, 0.7*getFinalError(refineFrame(t, frame, withoutPrior)).Depth)
}
