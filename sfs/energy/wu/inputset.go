package wu

import (
	"fmt"

	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/raster"
)

// InputSet is what an Opt input set holds besides depth, image and camera. Its numbers have float32
// precision, as in Opt's files.
type InputSet struct {
	Fit, Smooth, Shading float64 // strengths, which the terms' weights multiply
	Light                energy.Light
	// Edges has the depth's size and two channels: 1 where the difference to the right, and the
	// one downward, counts in the shading term.
	Edges *raster.Map
}

// The extra inputs that hold an input set. The numbers are the channels of a single pixel.
var (
	edgesInput   = energy.Input{Name: "opt-edges", Help: "The edge masks of an Opt input set.", Channels: []int{2}, MatchesDepthSize: true}
	weightsInput = energy.Input{
		Name: "opt-weights", Help: "The fit, smoothness and shading weights of an Opt input set.", Channels: []int{3},
		Validate: func(m *raster.Map) error {
			if w := readPixel(m); !(min(w[0], w[1], w[2]) >= 0 && max(w[0], w[1], w[2]) <= 1e12) {
				return fmt.Errorf("InputSet.Fit=%g, Smooth=%g, Shading=%g: each must be in [0, 1e12]", w[0], w[1], w[2])
			}
			return nil
		},
	}
	lightInput = energy.Input{
		Name: "opt-light", Help: "The light of an Opt input set.", Channels: []int{len(energy.Light{})},
		Validate: func(m *raster.Map) error { return (*energy.Light)(readPixel(m)).Validate() },
	}
)

// AttachTo stores the set among the frame's extra inputs.
func (s InputSet) AttachTo(f *energy.Frame) {
	*f = *f.WithExtra(edgesInput.Name, s.Edges).
		WithExtra(weightsInput.Name, newPixel(s.Fit, s.Smooth, s.Shading)).
		WithExtra(lightInput.Name, newPixel(s.Light[:]...))
}

// InputSetOf returns the set that is attached to a frame, or nil.
func InputSetOf(f *energy.Frame) *InputSet {
	edges, weights, light := f.Extra[edgesInput.Name], f.Extra[weightsInput.Name], f.Extra[lightInput.Name]
	if edges == nil || weights == nil || light == nil {
		return nil
	}
	w := readPixel(weights)
	return &InputSet{Fit: w[0], Smooth: w[1], Shading: w[2], Light: energy.Light(readPixel(light)), Edges: edges}
}

func newPixel(channels ...float64) *raster.Map {
	m := raster.New(1, 1, len(channels))
	for c, v := range channels {
		m.Values[c] = float32(v)
	}
	return m
}

func readPixel(m *raster.Map) (channels []float64) {
	for c := range m.Channels {
		channels = append(channels, float64(m.At(0, 0, c)))
	}
	return channels
}
