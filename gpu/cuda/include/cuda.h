/* Stands before the toolkit's cuda.h on the include path, to suit gorgonia.org/cu. */
#pragma once
#include_next <cuda.h>

/* cu calls cuInit when it is imported, and exits if that fails. Package cuda makes the real call. */
static inline CUresult chiaroSkipInit(unsigned int flags) { return CUDA_SUCCESS; }
#define cuInit chiaroSkipInit

/* CUDA 13 gave these names to functions with other parameters. Drivers still have the old ones. */
#if CUDA_VERSION >= 13000
#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#define cuCtxCreate cuCtxCreate_v2
CUresult cuCtxCreate_v2(CUcontext*, unsigned int, CUdevice);
CUresult cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUdevice);
CUresult cuMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream);
CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode*, const CUgraphNode*, size_t);
CUresult cuGraphGetEdges(CUgraph, CUgraphNode*, CUgraphNode*, size_t*);
#endif
