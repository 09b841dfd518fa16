package memory

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"syscall"
)

// getRemainingAddressSpace returns what RLIMIT_AS and RLIMIT_DATA leave, or false if neither is set.
func getRemainingAddressSpace() (bytes int64, isLimited bool) {
	// The runtime reserves its heap in arenas of 64 MiB, and with cgo each thread has a stack of 8 MiB.
	reserve := int64(80+8*runtime.GOMAXPROCS(0)) << 20
	var virtualPages, dataPages, ignored int64
	statm, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(statm), &virtualPages, &ignored, &ignored, &ignored, &ignored, &dataPages)
	}
	if err != nil {
		return 0, false
	}
	bytes = math.MaxInt64
	for resource, pages := range map[int]int64{syscall.RLIMIT_AS: virtualPages, syscall.RLIMIT_DATA: dataPages} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil && limit.Cur < math.MaxInt64/2 {
			bytes, isLimited = min(bytes, int64(limit.Cur)-pages*int64(os.Getpagesize())-reserve), true
		}
	}
	return bytes, isLimited
}
