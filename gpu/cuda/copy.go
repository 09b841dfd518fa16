//go:build cuda

package cuda

import (
	"runtime"
	"unsafe"

	"gorgonia.org/cu"
)

// Copy copies bytes on the device.
func (s *Stream) Copy(to, from Pointer, bytes int) error {
	if bytes == 0 {
		return nil
	}
	return s.context.withContext("copying", func() error { return cu.MemcpyDtoDAsync(to, from, int64(bytes), s.stream) })
}

// CopyFromPinned queues a copy of pinned memory to the device.
func (s *Stream) CopyFromPinned(to Pointer, values []float32) error {
	if len(values) == 0 {
		return nil
	}
	return s.context.withContext("copying", func() error {
		return cu.MemcpyHtoDAsync(to, unsafe.Pointer(&values[0]), 4*int64(len(values)), s.stream)
	})
}

// Rows is pinned memory on the host, or memory on the device, whose rows lie Pitch bytes apart.
type Rows struct {
	Host   unsafe.Pointer
	Device Pointer
	Pitch  int
}

// CopyRows queues a copy of some bytes of each row, between the host and the device. Within the device
// the driver may refuse any pitch that it did not choose itself.
func (s *Stream) CopyRows(to, from Rows, bytes, rows int) error {
	if bytes == 0 || rows == 0 {
		return nil
	}
	return s.context.withContext("copying", func() error { return s.copyRows(to, from, bytes, rows) })
}

// transfer copies to or from Go's memory, and waits: the driver does not promise to be done with
// memory that is not pinned when the call returns.
func (s *Stream) transfer[T comparable](values []T, queue func(host unsafe.Pointer, bytes int64) error) error {
	if len(values) == 0 {
		return nil
	}
	var pinner runtime.Pinner
	pinner.Pin(&values[0])
	defer pinner.Unpin()
	return s.context.withContext("copying", func() error {
		if err := queue(unsafe.Pointer(&values[0]), int64(len(values))*int64(unsafe.Sizeof(values[0]))); err != nil {
			return err
		}
		return s.stream.Synchronize()
	})
}

// Upload copies values, which hold no Go pointers, to the device. It waits for the stream.
func (s *Stream) Upload[T comparable](to Pointer, values []T) error {
	return s.transfer(values, func(host unsafe.Pointer, bytes int64) error { return cu.MemcpyHtoDAsync(to, host, bytes, s.stream) })
}

// Download fills values from the device. It waits for the stream.
func (s *Stream) Download[T comparable](values []T, from Pointer) error {
	return s.transfer(values, func(host unsafe.Pointer, bytes int64) error { return cu.MemcpyDtoHAsync(host, from, bytes, s.stream) })
}
