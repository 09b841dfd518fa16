package x86

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// mapCode returns an executable, read-only copy of code.
func mapCode(code []byte) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(len(code)), windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	memory := unsafe.Slice((*byte)(unsafe.Add(nil, address)), len(code))
	copy(memory, code)
	if err := windows.VirtualProtect(address, uintptr(len(code)), windows.PAGE_EXECUTE_READ, new(uint32)); err != nil {
		unmapCode(memory)
		return nil, err
	}
	return memory, nil
}

func unmapCode(memory []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&memory[0])), 0, windows.MEM_RELEASE) // it fails only for memory that is not mapped
}
