#include "go_asm.h"
#include "textflag.h"

// A pixel has up to three accumulators, and each kernel defines these macros for them. FOR_EACH_PIXEL
// lists the pixels' inputs and accumulators. LOAD_WEIGHTS reads the row of weights at BX. MULTIPLY_PIXEL
// adds an input times the weights in U, V and W. STORE_PIXEL writes the sums to DI, given the pitch of the
// panels in CX.
#define START_PIXEL(input, a, b, c) LOAD_WEIGHTS(a, b, c)
#define FINISH_PIXEL(input, a, b, c) STORE_PIXEL(a, b, c); LEAQ (DI)(R11*4), DI

// AX: the product. BX: weights, and R12 their pitch. DX, SI: the row's first and next input. R8 to R10:
// 1, 3 and 5 pixel strides. R13: the tile's first pixel. R15: the memory that follows the weights, which
// is prefetched, since the next call reads it.
#define MULTIPLY_TILES \
	MOVQ  product_pixelStride(AX), R8; \
	SHLQ  $2, R8; \
	LEAQ  (R8)(R8*2), R9; \
	LEAQ  (R8)(R8*4), R10; \
	MOVQ  product_panelCount(AX), R12; \
	IMULQ $(4*const_panelChannels), R12; \
	MOVQ  product_rowCount(AX), R15; \
	IMULQ product_rowLength(AX), R15; \
	INCQ  R15; \
	IMULQ R12, R15; \
	ADDQ  product_weights(AX), R15; \
	MOVQ  product_sums(AX), DI; \
	XORQ  R13, R13; \
nextTile: \
	MOVQ  product_weights(AX), BX; \
	MOVQ  R13, DX; \
	IMULQ R8, DX; \
	ADDQ  product_inputs(AX), DX; \
	MOVQ  product_rowCount(AX), R11; \
	FOR_EACH_PIXEL(START_PIXEL); \
nextRow: \
	MOVQ  DX, SI; \
	MOVQ  product_rowLength(AX), CX; \
nextInput: \
	ADDQ  R12, BX; \
	LOAD_WEIGHTS(U, V, W); \
	FOR_EACH_PIXEL(MULTIPLY_PIXEL); \
	PREFETCHT1 (R15); \
	ADDQ  $PREFETCH_STEP, R15; \
	ADDQ  $4, SI; \
	DECQ  CX; \
	JNZ   nextInput; \
	MOVQ  product_rowPitch(AX), CX; \
	LEAQ  (DX)(CX*4), DX; \
	DECQ  R11; \
	JNZ   nextRow; \
	MOVQ  product_sumStride(AX), R11; \
	MOVQ  product_sumPanelPitch(AX), CX; \
	FOR_EACH_PIXEL(FINISH_PIXEL); \
	ADDQ  $const_tilePixels, R13; \
	CMPQ  R13, product_pixelCount(AX); \
	JLT   nextTile; \
	VZEROUPPER

#define FOR_EACH_PIXEL(F) \
	F((SI), Z0, Z1, Z16); F((SI)(R8*1), Z2, Z3, Z17); F((SI)(R8*2), Z4, Z5, Z18); \
	F((SI)(R9*1), Z6, Z7, Z19); F((SI)(R8*4), Z8, Z9, Z20); F((SI)(R10*1), Z10, Z11, Z21)
#define U Z12
#define V Z13
#define W Z22

#define PREFETCH_STEP 48
#define LOAD_WEIGHTS(a, b, c) VMOVUPS (BX), a; VMOVUPS 64(BX), b; VMOVUPS 128(BX), c
#define MULTIPLY_PIXEL(input, a, b, c) VBROADCASTSS input, Z14; VFMADD231PS U, Z14, a; VFMADD231PS V, Z14, b; VFMADD231PS W, Z14, c
#define STORE_PIXEL(a, b, c) VMOVUPS a, (DI); VMOVUPS b, (DI)(CX*4); VMOVUPS c, (DI)(CX*8)

// func multiplyThreePanelsAVX512(p *product)
TEXT ·multiplyThreePanelsAVX512(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
	MULTIPLY_TILES
	RET

#undef PREFETCH_STEP
#undef LOAD_WEIGHTS
#undef MULTIPLY_PIXEL
#undef STORE_PIXEL
#define PREFETCH_STEP 32
#define LOAD_WEIGHTS(a, b, c) VMOVUPS (BX), a; VMOVUPS 64(BX), b
#define MULTIPLY_PIXEL(input, a, b, c) VBROADCASTSS input, Z14; VFMADD231PS U, Z14, a; VFMADD231PS V, Z14, b
#define STORE_PIXEL(a, b, c) VMOVUPS a, (DI); VMOVUPS b, (DI)(CX*4)

// func multiplyTwoPanelsAVX512(p *product)
TEXT ·multiplyTwoPanelsAVX512(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
	MULTIPLY_TILES
	RET

#undef FOR_EACH_PIXEL
#undef U
#undef V
#undef LOAD_WEIGHTS
#undef MULTIPLY_PIXEL
#undef STORE_PIXEL
#define FOR_EACH_PIXEL(F) \
	F((SI), Y0, Y1, none); F((SI)(R8*1), Y2, Y3, none); F((SI)(R8*2), Y4, Y5, none); \
	F((SI)(R9*1), Y6, Y7, none); F((SI)(R8*4), Y8, Y9, none); F((SI)(R10*1), Y10, Y11, none)
#define U Y12
#define V Y13
#define LOAD_WEIGHTS(a, b, c) VMOVUPS (BX), a; VMOVUPS 32(BX), b
#define MULTIPLY_PIXEL(input, a, b, c) VBROADCASTSS input, Y14; VFMADD231PS U, Y14, a; VFMADD231PS V, Y14, b
#define STORE_PIXEL(a, b, c) VMOVUPS a, (DI); VMOVUPS b, 32(DI)

// func multiplyPanelAVX2(p *product)
TEXT ·multiplyPanelAVX2(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
	MULTIPLY_TILES
	RET
