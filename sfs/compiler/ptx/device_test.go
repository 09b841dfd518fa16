package ptx_test

import (
	"encoding/binary"
	"errors"
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compiler/ptx"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/scene"
)

// simulatedBackend is the CPU, except that it runs IR through the emitted PTX, or fails with loadError.
type simulatedBackend struct {
	sfs.Backend
	loadError error
}

type simulatedDevice struct {
	compute.Device
	compute.Layout
	tiles     []compute.RowTile
	loadError error
}

func (b simulatedBackend) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	d, err := b.Backend.Open(layout, tiles)
	return simulatedDevice{d, layout, tiles, b.loadError}, err
}

// Run lays out global memory as the buffers, the tiles, then the partial sums.
func (d simulatedDevice) Run(p *compute.Program, args *compute.Args, sums []float64) error {
	const blockCount = 3
	if p.IR == nil {
		return d.Device.Run(p, args, sums)
	}
	order, err := binary.LittleEndian, d.loadError
	tiles := 4 * d.Size() * len(args.Buffers)
	partials := tiles + 4*len(d.tiles)
	global, packed, values := make([]byte, partials+8*blockCount*p.SumCount), make([]byte, ptx.ArgsSize), make([]float32, d.Width*d.Height)
	locate := func(buffer, pixel int) int {
		return 4 * (buffer*d.Size() + d.Origin() + pixel/d.Width*d.Pitch() + pixel%d.Width)
	}
	for i, b := range args.Buffers {
		order.PutUint64(packed[8*i:], uint64(locate(i, 0)))
		err = errors.Join(err, d.Read(b, values, 0, 1))
		for pixel, v := range values {
			order.PutUint32(global[locate(i, pixel):], math.Float32bits(v))
		}
	}
	for offset, floats := range map[int][]float32{ptx.ParamsOffset: args.Params, ptx.CoefficientsOffset: args.Coefficients[:]} {
		for i, v := range floats {
			order.PutUint32(packed[offset+4*i:], math.Float32bits(v))
		}
	}
	for i, tile := range d.tiles {
		order.PutUint32(global[tiles+4*i:], uint32(tile.X)|uint32(tile.Y)<<16)
	}
	for offset, v := range map[int]int{ptx.TilesOffset: tiles, ptx.PartialsOffset: partials, ptx.TileCountOffset: len(d.tiles), ptx.PitchOffset: d.Pitch()} {
		order.PutUint32(packed[offset:], uint32(v))
	}
	for pass := range p.PassCount {
		simulateKernel(ptx.Emit(p), ptx.KernelName(pass), blockCount, packed, global)
		for i := range blockCount * p.SumCount * int(p.SumPassMask>>pass&1) {
			sums[i%p.SumCount] += math.Float64frombits(order.Uint64(global[partials+8*i:]))
		}
	}
	for i, b := range args.Buffers {
		for pixel := range values {
			values[pixel] = math.Float32frombits(order.Uint32(global[locate(i, pixel):]))
		}
		err = errors.Join(err, d.Write(b, values))
	}
	return err
}

func TestSimulatedPTXAgreesWithTheInterpreter(t *testing.T) {
	f, o := scene.DefaultSensor.Observe(scene.Bumpy().Frame(40, 14), 1), sfs.DefaultOptions()
	o.Energy, o.Iterations, o.LinearIterations = sfs.None, 2, 3
	if err := o.SetTerms(`residual fit = log_depth - input_log_depth + sin(x - y) loss huber(0.5)
		residual bend = normal - normal[-1, 2] loss cauchy(0.3) weight exp(-luminance) where min(x, y) > 1`); err != nil {
		t.Fatal(err)
	}
	for _, o.Solver = range []sfs.Method{sfs.LBFGS, sfs.GaussNewton} {
		var records [2][]sfs.Record
		for i, backend := range []sfs.Backend{simulatedBackend{Backend: sfs.CPU()}, sfs.CPU()} {
			s, err := sfs.Refine(t.Context(), f, o, backend)
			if err != nil || s.Iteration != o.Iterations {
				t.Fatalf("%s failed or ended early: %v", o.Solver, err)
			}
			records[i] = s.Records
			s.Release()
		}
		for k, expected := range records[1] {
			for _, term := range expected.Terms {
				if actual := records[0][k].Term(term.Name); !(math.Abs(actual/term.Energy-1) < 1e-3) {
					t.Errorf("%s: %s is %g after %d steps, expected %g", o.Solver, term.Name, actual, k, term.Energy)
				}
			}
		}
	}

	failing := simulatedBackend{sfs.CPU(), errors.New("the driver rejects the PTX")}
	_, err := sfs.Refine(t.Context(), f, o, failing)
	if fallback, ok := sfs.FindFallback(failing, err); !ok || fallback != sfs.CPU() {
		t.Errorf("the error %v does not fall back to the CPU", err)
	}
}
