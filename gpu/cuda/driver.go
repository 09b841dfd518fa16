//go:build cuda

package cuda

/*
#cgo LDFLAGS: -ldl
#include <cuda.h>
#include <dlfcn.h>
#include <malloc.h>
#undef cuInit

// From cudaGL.h, which would need GL's headers for one typedef.
CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource*, unsigned int buffer, unsigned int flags);
CUresult cuGLGetDevices_v2(unsigned int* count, CUdevice*, unsigned int room, int list);
enum { GLDeviceListAll = 1 };

static int loadDriver(void) { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_GLOBAL) != 0; }

static CUresult launch(void* f, int blocks, int threads, int shared, void* stream, void* args, int together) {
  void* list[] = {args};
  if (together) return cuLaunchCooperativeKernel(f, blocks, 1, 1, threads, 1, 1, shared, stream, list);
  return cuLaunchKernel(f, blocks, 1, 1, threads, 1, 1, shared, stream, list, 0);
}

static CUresult copyRows(CUdeviceptr to, size_t toPitch, void* toHost, CUdeviceptr from, size_t fromPitch,
                         const void* fromHost, size_t bytes, size_t rows, void* stream) {
  CUDA_MEMCPY2D c = {
      .srcMemoryType = fromHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
      .srcHost = fromHost, .srcDevice = from, .srcPitch = fromPitch,
      .dstMemoryType = toHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
      .dstHost = toHost, .dstDevice = to, .dstPitch = toPitch,
      .WidthInBytes = bytes, .Height = rows};
  return cuMemcpy2DAsync(&c, stream);
}

static CUresult keepFreed(CUdevice device, cuuint64_t bytes) {
  CUmemoryPool pool;
  CUresult r = cuDeviceGetDefaultMemPool(&pool, device);
  return r ? r : cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
}

static CUresult trimFreed(CUdevice device, cuuint64_t spare) {
  CUmemoryPool pool;
  cuuint64_t used;
  CUresult r = cuDeviceGetDefaultMemPool(&pool, device);
  if (!r) r = cuCtxSynchronize();  // a free counts once the host has seen it done
  if (!r) r = cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used);
  if (!r) r = cuMemPoolTrimTo(pool, used + spare);
  malloc_trim(0);  // each thread that called the driver has a heap of its own
  return r;
}
*/
import "C"

import (
	"errors"
	"slices"
	"unsafe"

	"gorgonia.org/cu"
)

// This file holds the driver calls that cu lacks. All need a current context but initDriver.

const (
	attributeCooperative = cu.DeviceAttribute(C.CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)
	attributeShared      = cu.DeviceAttribute(C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
	attributePools       = cu.DeviceAttribute(C.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
)

// code is a driver's result other than success.
type code int

func (c code) Error() string {
	var text *C.char
	if C.cuGetErrorString(C.CUresult(c), &text) != C.CUDA_SUCCESS {
		return "unknown error"
	}
	return C.GoString(text)
}

func toError(r C.CUresult) error {
	if r == C.CUDA_SUCCESS {
		return nil
	}
	return code(r)
}

func initDriver() error {
	if C.loadDriver() == 0 {
		return errors.New("no NVIDIA driver is installed (libcuda.so.1 was not found)")
	}
	return wrapError("starting the driver", toError(C.cuInit(0)))
}

// getHandle returns the driver's pointer inside one of cu's handles.
func getHandle[H cu.Function | cu.Stream](h H) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&h))
}

func (s *Stream) driver() C.CUstream { return C.CUstream(getHandle(s.stream)) }

func setPoolThreshold(device cu.Device, bytes int64) error {
	return toError(C.keepFreed(C.CUdevice(device), C.cuuint64_t(bytes)))
}

func trimPool(device cu.Device, spare int64) error {
	return toError(C.trimFreed(C.CUdevice(device), C.cuuint64_t(spare)))
}

func (s *Stream) allocPooled(bytes int) (Pointer, error) {
	var p C.CUdeviceptr
	err := toError(C.cuMemAllocAsync(&p, C.size_t(bytes), s.driver()))
	return Pointer(p), err
}

func (s *Stream) freePooled(p Pointer) error {
	return toError(C.cuMemFreeAsync(C.CUdeviceptr(p), s.driver()))
}

func setMaxShared(f cu.Function, bytes int) error {
	return toError(C.cuFuncSetAttribute(C.CUfunction(getHandle(f)), C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(bytes)))
}

func allocPinned(bytes int) (unsafe.Pointer, Pointer, error) {
	var host unsafe.Pointer
	var device C.CUdeviceptr
	err := toError(C.cuMemHostAlloc(&host, C.size_t(bytes), C.CU_MEMHOSTALLOC_DEVICEMAP))
	if err == nil {
		err = toError(C.cuMemHostGetDevicePointer(&device, host, 0))
	}
	return host, Pointer(device), err
}

func freePinned(host unsafe.Pointer) error { return toError(C.cuMemFreeHost(host)) }

func (s *Stream) launch(k Kernel, blocks, threads int, args unsafe.Pointer) error {
	var together C.int
	if k.Cooperative {
		together = 1
	}
	return toError(C.launch(getHandle(k.function), C.int(blocks), C.int(threads), C.int(k.Shared), getHandle(s.stream), args, together))
}

func (s *Stream) copyRows(to, from Rows, bytes, rows int) error {
	return toError(C.copyRows(C.CUdeviceptr(to.Device), C.size_t(to.Pitch), to.Host,
		C.CUdeviceptr(from.Device), C.size_t(from.Pitch), from.Host, C.size_t(bytes), C.size_t(rows), getHandle(s.stream)))
}

// isGLDevice reports whether the current GL context runs on the device.
func isGLDevice(device cu.Device) bool {
	var devices [16]C.CUdevice
	var count C.uint
	result := C.cuGLGetDevices_v2(&count, &devices[0], C.uint(len(devices)), C.GLDeviceListAll)
	return result == C.CUDA_SUCCESS && slices.Contains(devices[:min(int(count), len(devices))], C.CUdevice(device))
}

type resource struct{ handle C.CUgraphicsResource }

func register(buffer uint32) (resource, error) {
	var h C.CUgraphicsResource
	err := toError(C.cuGraphicsGLRegisterBuffer(&h, C.uint(buffer), C.CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD))
	return resource{h}, err
}

func (r resource) unregister() error { return toError(C.cuGraphicsUnregisterResource(r.handle)) }

func (r resource) withMapping(s *Stream, use func(p Pointer, bytes int) error) error {
	h := r.handle
	if err := toError(C.cuGraphicsMapResources(1, &h, s.driver())); err != nil {
		return err
	}
	var p C.CUdeviceptr
	var bytes C.size_t
	err := toError(C.cuGraphicsResourceGetMappedPointer(&p, &bytes, h))
	if err == nil {
		err = use(Pointer(p), int(bytes))
	}
	return errors.Join(err, toError(C.cuGraphicsUnmapResources(1, &h, s.driver())))
}
