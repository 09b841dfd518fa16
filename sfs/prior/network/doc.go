// Package network reads the prior's U-Nets and runs them on the CPU; package gpu runs them with CUDA.
//
// A network is a list of convolutions over two tensors at each level: the level's state, and the hidden
// values of the current block. Level k has 1/2^(k+1) of the image's size, after the image has been padded
// with zeros to a multiple of 2^len(Widths). Tensors store channels innermost.
package network
