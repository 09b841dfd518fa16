//go:build goexperiment.simd && amd64

package registration

import "simd/archsimd"

func init() {
	if archsimd.X86.AVX2() {
		correlate = correlateAVX2
	}
}

// correlateAVX2 is correlateScalar with one lane for each horizontal displacement.
func correlateAVX2(b *block, w *gradientWindow, scores []float32) {
	side := w.side - blockSide + 1
	for top := range side {
		for left := 0; left < side; left += laneCount {
			var p0, p1, p2, total archsimd.Float32x8
			for y := range blockSide {
				const length = blockSide + laneCount - 1
				first := (top+y)*w.side + left
				cells, xs, ys, energies := b.cells[y*blockSide:][:blockSide], w.x[first:][:length], w.y[first:][:length], w.energy[first:][:length]
				for x := range blockSide {
					f, gx, gy := &cells[x].features, archsimd.LoadFloat32x8(xs[x:]), archsimd.LoadFloat32x8(ys[x:])
					p0 = p0.Add(archsimd.BroadcastFloat32x8(f[0][0]).Mul(gx).Add(archsimd.BroadcastFloat32x8(f[0][1]).Mul(gy)))
					p1 = p1.Add(archsimd.BroadcastFloat32x8(f[1][0]).Mul(gx).Add(archsimd.BroadcastFloat32x8(f[1][1]).Mul(gy)))
					p2 = p2.Add(archsimd.BroadcastFloat32x8(f[2][0]).Mul(gx).Add(archsimd.BroadcastFloat32x8(f[2][1]).Mul(gy)))
					total = total.Add(archsimd.BroadcastFloat32x8(cells[x].weight).Mul(archsimd.LoadFloat32x8(energies[x:])))
				}
			}
			p0.Mul(p0).Add(p1.Mul(p1)).Add(p2.Mul(p2)).Div(total.Add(archsimd.BroadcastFloat32x8(noiseEnergy))).Sqrt().StorePart(scores[top*side+left : (top+1)*side])
		}
	}
	archsimd.ClearAVXUpperBits()
}
