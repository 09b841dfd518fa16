package conformance

import (
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/prior/network"
)

// sharedInference is a reference back end that checks the networks of the back end under test against its own,
// and continues with their results. Half-precision rounding then does not enter a comparison of the two.
type sharedInference struct {
	sfs.Backend
	tested sfs.Backend
	t      *testing.T
}

type sharedInferenceDevice struct {
	compute.Device
	sharedInference
	layout compute.Layout
}

func (b sharedInference) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	d, err := b.Backend.Open(layout, tiles)
	return sharedInferenceDevice{d, b, layout}, err
}

func (d sharedInferenceDevice) Infer(n *network.Network, inputs, outputs []compute.Buffer) error {
	must(d.t, d.Device.Infer(n, inputs, outputs))
	workspace, err := compute.NewWorkspace(d.tested, d.layout.Width, d.layout.Height, nil)
	must(d.t, err)
	defer workspace.Close()
	scope := workspace.Scope()
	defer scope.Close()
	values, features := make([]float32, d.layout.Width*d.layout.Height), make([]*compute.DeviceImage, len(inputs))
	for i, b := range inputs {
		must(d.t, d.Read(b, values, 0, 1))
		features[i] = scope.Upload(values)
	}
	for channel, image := range scope.Infer(n, features) {
		must(d.t, d.Read(outputs[channel], values, 0, 1))
		actual := image.Values()
		for i, expected := range values {
			if !(math.Abs(float64(actual[i]-expected)) <= 0.05*(1+math.Abs(float64(expected)))) {
				d.t.Errorf("output %d of the network is %g at pixel %d, expected %g", channel, actual[i], i, expected)
				break
			}
		}
		must(d.t, d.Write(outputs[channel], actual))
	}
	return workspace.Err()
}
