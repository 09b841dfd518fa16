package cpu

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/cpu/workerpool"
)

// makeRandomProgram returns passes that each add three earlier images at offsets, and sum the result.
// Buffer 0 is the input, and pass k writes buffer k + 1.
func makeRandomProgram(random *rand.Rand, passCount int) *compute.Program {
	code := &ir.Program{FirstScratch: 1 + random.IntN(passCount+1), Digest: [32]byte{byte(random.Uint32()), byte(random.Uint32()), byte(passCount)}}
	pickOffset := func(radius int) int { return random.IntN(2*radius+1) - radius }
	for level := range passCount {
		var pass ir.Pass
		total := pass.Append(ir.Row)
		for _, buffer := range []int{level, random.IntN(level + 1), random.IntN(level + 1)} {
			load := ir.Instruction{Op: ir.Load, Index: buffer, DX: pickOffset(compute.HaloRadius), DY: pickOffset(compute.HaloRadius)}
			if random.IntN(4) == 0 {
				load.StridedX, load.StridedY = pickOffset(2), pickOffset(2)
			}
			total = pass.Append(ir.Add, total, pass.AppendInstruction(load))
		}
		pass.AppendInstruction(ir.Instruction{Op: ir.Sum, Index: level, Operands: []int{total}})
		if level < passCount-1 || level+1 < code.FirstScratch {
			pass.AppendInstruction(ir.Instruction{Op: ir.Store, Index: level + 1, Operands: []int{total}})
		}
		code.Passes = append(code.Passes, pass)
	}
	return &compute.Program{IR: code, SumCount: passCount}
}

// runPassByPass runs such a program with a whole image for each buffer.
func runPassByPass(p *compute.Program, layout compute.Layout, tiles []compute.RowTile, input []float32, stride int) (images [][]float32, sums []float64) {
	images, sums = [][]float32{input}, make([]float64, p.SumCount)
	for level, pass := range p.IR.Passes {
		output := make([]float32, len(input))
		for _, tile := range tiles {
			for x, y := int(tile.X), int(tile.Y); x < int(tile.X)+compute.TileWidth; x++ {
				total := float32(y)
				for _, i := range pass {
					column, row := x+i.DX+i.StridedX*stride, y+i.DY+i.StridedY*stride
					if i.Op == ir.Load && column >= 0 && column < layout.Width && row >= 0 && row < layout.Height {
						total += images[i.Index][row*layout.Width+column]
					}
				}
				output[y*layout.Width+x], sums[level] = total, sums[level]+float64(total)
			}
		}
		images = append(images, output)
	}
	return images, sums
}

func TestWavefrontMatchesWholePasses(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 30 {
		layout := compute.Layout{Width: compute.TileWidth * (1 + random.IntN(12)), Height: 1 + random.IntN(150)}
		tiles := slices.DeleteFunc(layout.RowTiles(nil), func(tile compute.RowTile) bool { return tile.Y%50 > 44 || random.IntN(3) == 0 })
		input := make([]float32, layout.Width*layout.Height)
		for i := range input {
			input[i] = float32(random.IntN(10))
		}
		backend := Variants()[trial%len(Variants())]
		opened, err := backend.Open(layout, tiles)
		if err != nil {
			t.Fatal(err)
		}
		d := opened.(*device)
		for range 3 { // later programs inherit the ring buffers of earlier ones
			p, stride := makeRandomProgram(random, 1+random.IntN(5)), 1+random.IntN(40)
			expectedImages, expectedSums := runPassByPass(p, layout, tiles, input, stride)
			// In reverse order, every chunk starts a wavefront.
			for _, isReversed := range []bool{false, true} {
				d.pool.Close()
				d.pool = workerpool.New(1, func(_, chunk int) {
					if isReversed {
						chunk = len(d.region.chunkStarts) - 2 - chunk
					}
					d.workers[0].runChunk(chunk)
				})
				images, sums := runOnDevice(t, d, p, input, stride)
				if !slices.EqualFunc(images, expectedImages[:len(images)], slices.Equal) ||
					!slices.EqualFunc(sums, expectedSums, func(a, b float64) bool { return math.Abs(a-b) <= 1e-5*b }) {
					t.Fatalf("trial %d on %s, reversed %t: the outputs or the sums %v differ, expected %v", trial, backend.ISA, isReversed, sums, expectedSums)
				}
			}
		}
		d.Close()
	}
}

func runOnDevice(t *testing.T, d *device, p *compute.Program, input []float32, stride int) (images [][]float32, sums []float64) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	args, sums := compute.Args{Uniforms: compute.Uniforms{Stride: stride}}, make([]float64, p.SumCount)
	for range p.IR.FirstScratch {
		b, err := d.Alloc()
		must(err)
		args.Buffers = append(args.Buffers, b)
	}
	must(d.Write(args.Buffers[0], input))
	must(d.Run(p, &args, sums))
	for i, b := range args.Buffers {
		images = append(images, make([]float32, len(input)))
		must(d.Read(b, images[i], 0, 1))
		d.Free(b)
	}
	return images, sums
}
