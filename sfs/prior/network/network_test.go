package network

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/x448/float16"
)

func readSurfaceWeights(t testing.TB) []byte {
	data, err := os.ReadFile("../surface.weights")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestParseRejectsWrongLength(t *testing.T) {
	data := readSurfaceWeights(t)
	for _, damaged := range [][]byte{nil, data[:5], data[:len(data)-2], append(data, 0, 0), make([]byte, 100)} {
		if _, err := Parse(damaged); err == nil {
			t.Errorf("%d of %d bytes were accepted", len(damaged), len(data))
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(readSurfaceWeights(f)[:64])
	f.Fuzz(func(t *testing.T, data []byte) {
		if n, err := Parse(data); err == nil && n.Layers[len(n.Layers)-1].Operation != Head {
			t.Error("the last layer is not the head")
		}
	})
}

func makeImages(width, height, channelCount int) Images {
	random := rand.New(rand.NewPCG(1, 2))
	images := Images{width, height, width, make([][]float32, channelCount)}
	for channel := range images.Channels {
		for range width * height {
			images.Channels[channel] = append(images.Channels[channel], random.Float32()-0.5)
		}
	}
	return images
}

func parseSurfaceNetwork(t testing.TB) *Network {
	n, err := Parse(readSurfaceWeights(t))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// referenceTensor holds float64 values by (y, x, channel), and is 0 elsewhere.
type referenceTensor map[[3]int]float64

// inferDirectly is Infer by the definitions of the operations, in float64.
func inferDirectly(n *Network, inputs Images) (outputs referenceTensor) {
	states, hidden, outputs := make([]referenceTensor, len(n.Widths)), referenceTensor{}, referenceTensor{}
	for level := range states {
		states[level] = referenceTensor{}
	}
	for _, layer := range n.Layers {
		state, channelCount := states[layer.Level], len(layer.Bias)
		getInput := func(x, y, tap, channel int) float64 {
			switch layer.Operation {
			case Stem:
				if x, y = 2*x+channel%2, 2*y+channel/2%2; x >= inputs.Width || y >= inputs.Height {
					return 0
				}
				return float64(inputs.Channels[channel/4][y*inputs.Pitch+x])
			case Downsample:
				return states[layer.Level-1][[3]int{2*y + tap/2, 2*x + tap%2, channel}]
			case Project:
				return hidden[[3]int{y, x, channel}]
			case Upsample:
				return state[[3]int{y, x, channel}]
			}
			return state[[3]int{y + tap/3 - 1, x + tap%3 - 1, channel}]
		}
		width, height := n.LevelSize(layer.Level, inputs.Width, inputs.Height)
		for pixel := range width * height {
			x, y, sums := pixel%width, pixel/width, make([]float64, channelCount)
			for input := range len(layer.Weights) / channelCount {
				value := getInput(x, y, input/layer.InputChannels, input%layer.InputChannels)
				for c, weight := range layer.Weights[input*channelCount:][:channelCount] {
					sums[c] += value * float64(weight.Float32())
				}
			}
			for c, sum := range sums {
				switch sum += float64(layer.Bias[c]); layer.Operation {
				case Stem, Downsample, Project:
					state[[3]int{y, x, c}] += sum
				case Expand:
					if c < channelCount/2 {
						hidden[[3]int{y, x, c}] = sum
					} else {
						hidden[[3]int{y, x, c - channelCount/2}] *= sum / (1 + math.Abs(sum))
					}
				case Upsample:
					corner := c / (channelCount / 4)
					states[layer.Level-1][[3]int{2*y + corner/2, 2*x + corner%2, c % (channelCount / 4)}] += sum
				case Head:
					outputs[[3]int{2*y + c/2%2, 2*x + c%2, c / 4}] = sum
				}
			}
		}
	}
	return outputs
}

// makeRandomNetwork returns a network with the given header, and small random weights.
func makeRandomNetwork(t *testing.T, header ...uint16) *Network {
	random := rand.New(rand.NewPCG(3, 4))
	words := header
	for range 1 << 20 {
		words = append(words, float16.Fromfloat32(0.2*(random.Float32()-0.5)).Bits())
	}
	data, err := binary.Append(nil, binary.LittleEndian, words)
	if err != nil {
		t.Fatal(err)
	}
	var excess int
	_, err = Parse(data)
	if _, scanErr := fmt.Sscanf(err.Error(), "network weights: %d bytes follow", &excess); scanErr != nil {
		t.Fatal(err)
	}
	n, err := Parse(data[:len(data)-excess])
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func packWith(t testing.TB, n *Network, kernels kernelSet) []packedLayer {
	layers, err := n.packLayers(kernels)
	if err != nil {
		t.Fatal(err)
	}
	return layers
}

func TestKernelsMatchDirectConvolution(t *testing.T) {
	for _, c := range []struct {
		network       *Network
		width, height int
	}{
		{parseSurfaceNetwork(t), 1, 1},
		{parseSurfaceNetwork(t), 21, 13},
		{makeRandomNetwork(t, 3, 1, 1, 16, 1), 701, 3},
		{makeRandomNetwork(t, 5, 17, 3, 16, 80, 32, 2, 1, 3), 53, 42},
	} {
		n := c.network
		inputs := makeImages(c.width, c.height, n.InputCount)
		expected := inferDirectly(n, inputs)
		for _, kernels := range listKernelSets() {
			actual := makeImages(c.width, c.height, n.OutputCount)
			n.runLayers(packWith(t, n, kernels), inputs, actual)
			maxError := 0.0
			for channel, values := range actual.Channels {
				for i, v := range values {
					maxError = max(maxError, math.Abs(float64(v)-expected[[3]int{i / c.width, i % c.width, channel}]))
				}
			}
			if !(maxError < 2e-4) {
				t.Errorf("%s, widths %v at %dx%d: an output is off by %g", kernels.name, n.Widths, c.width, c.height, maxError)
			}
		}
	}
}

func BenchmarkInfer(b *testing.B) {
	n := parseSurfaceNetwork(b)
	inputs, outputs := makeImages(640, 480, n.InputCount), makeImages(640, 480, n.OutputCount)
	for _, kernels := range listKernelSets() {
		b.Run(kernels.name, func(b *testing.B) {
			layers := packWith(b, n, kernels)
			for b.Loop() {
				n.runLayers(layers, inputs, outputs)
			}
		})
	}
}

// BenchmarkLoad times what precedes a process's first inference.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		packWith(b, parseSurfaceNetwork(b), listKernelSets()[0])
	}
}
