//go:build !linux

package memory

func getRemainingAddressSpace() (bytes int64, isLimited bool) { return 0, false }
