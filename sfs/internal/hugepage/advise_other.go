//go:build !linux

package hugepage

func adviseHugePages([]float32) {}
