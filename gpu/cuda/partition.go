//go:build cuda

package cuda

/*
#include <cuda.h>

static CUresult partition(CUdevice device, int* count, CUcontext* context) {
#if CUDA_VERSION >= 12040
  CUdevResource all, part;
  CUdevResourceDesc description;
  CUgreenCtx green;
  unsigned int partCount = 1;
  CUresult r = cuDeviceGetDevResource(device, &all, CU_DEV_RESOURCE_TYPE_SM);
  if (!r) r = cuDevSmResourceSplitByCount(&part, &partCount, &all, 0, 0, *count);
  if (!r) r = cuDevResourceGenerateDesc(&description, &part, 1);
  if (!r) r = cuGreenCtxCreate(&green, description, device, CU_GREEN_CTX_DEFAULT_STREAM);
  if (!r) *count = part.sm.smCount, r = cuCtxFromGreenCtx(context, green);
  return r;
#else
  return CUDA_ERROR_NOT_SUPPORTED;
#endif
}
*/
import "C"

import (
	"fmt"
	"unsafe"
)

// Partition returns a context whose kernels run on about count multiprocessors, to measure a smaller GPU. It shares
// the memory and the modules, and lasts as long as the process.
func (c *Context) Partition(count int) (*Context, error) {
	const minPartitionVersion = 12040
	if c.DriverVersion < minPartitionVersion {
		return nil, fmt.Errorf("a partition of the GPU needs a driver for CUDA 12.4, and this one is for %s", c.Driver())
	}
	part, grantedCount := *c, C.int(count)
	var context C.CUcontext
	err := c.withContext("partitioning the GPU", func() error { return toError(C.partition(C.CUdevice(c.device), &grantedCount, &context)) })
	if err != nil {
		return nil, err
	}
	*(*C.CUcontext)(unsafe.Pointer(&part.context)), part.Multiprocessors = context, int(grantedCount)
	return &part, nil
}
