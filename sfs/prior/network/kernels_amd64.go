package network

import (
	"unsafe"

	"github.com/chiaro/chiaro/sfs/internal/isa/x86"
)

// listKernelSets returns the kernels that this processor can run, the fastest first. The matrix kernels
// are assembly because the compiler moves and spills a tile's accumulators in each iteration of a simd loop.
func listKernelSets() (sets []kernelSet) {
	for _, target := range x86.ListTargets() {
		multiplyTiles := multiplyTilesAVX2
		if target == x86.AVX512 {
			multiplyTiles = multiplyTilesAVX512
		}
		sets = append(sets, kernelSet{target.Name, multiplyTiles, target.Compile})
	}
	return append(sets, makeScalarKernels())
}

func multiplyTilesAVX512(p *product) {
	if p.panelCount == 2 {
		multiplyTwoPanelsAVX512(p)
	} else {
		multiplyThreePanelsAVX512(p)
	}
}

func multiplyTilesAVX2(p *product) {
	multiplyPanelAVX2(p)
	for range p.panelCount - 1 {
		p.weights = (*float32)(unsafe.Add(unsafe.Pointer(p.weights), 4*panelChannels))
		p.sums = (*float32)(unsafe.Add(unsafe.Pointer(p.sums), 4*p.sumPanelPitch))
		multiplyPanelAVX2(p)
	}
}

//go:noescape
func multiplyTwoPanelsAVX512(p *product)

//go:noescape
func multiplyThreePanelsAVX512(p *product)

// multiplyPanelAVX2 computes the first panel alone.
//
//go:noescape
func multiplyPanelAVX2(p *product)
