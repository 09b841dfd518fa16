package hugepage

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks for every huge page that the values overlap. The runtime reserves its heap in
// larger aligned arenas, so these pages are all part of it. A kernel without transparent huge pages
// refuses, which is harmless.
func adviseHugePages(values []float32) {
	start := uintptr(unsafe.Pointer(&values[0]))
	first, end := start&^(Bytes-1), (start+4*uintptr(len(values))+Bytes-1)&^(Bytes-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, first, end-first, unix.MADV_HUGEPAGE)
}
