package sfs_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/memory"
	"github.com/chiaro/chiaro/sfs/scene"
)

// Each case runs in a process of its own, since a resource limit cannot be lifted again.
func TestFrameBeyondTheMemoryLimitIsRefusedWithASettingThatFits(t *testing.T) {
	const childVariable = "CHIARO_TEST_MEMORY_LIMIT"
	for name, c := range map[string]struct{ resource, statmField, depthWidth int }{
		"LargeDepthUnderAddressSpaceLimit": {syscall.RLIMIT_AS, 0, 1920},
		"LargeImageUnderDataLimit":         {syscall.RLIMIT_DATA, 5, 160},
	} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv(childVariable) == "" {
				child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
				child.Env = append(os.Environ(), childVariable+"=1", "GOMAXPROCS=2")
				if output, err := child.CombinedOutput(); err != nil {
					t.Errorf("%v\n%s", err, output[:min(len(output), 2000)])
				}
				return
			}
			f := scene.Bumpy().Frame(160, 120)
			f.Depth, f.Image, f.Truth = f.Depth.Nearest(c.depthWidth, c.depthWidth*3/4), f.Image.Nearest(1920, 1440), nil
			f.Camera = f.Camera.Scaled(float64(c.depthWidth)/160, float64(c.depthWidth)/160)
			limitResource(t, c.resource, c.statmField, 300<<20)
			memory.LimitHeap()

			options := sfs.DefaultOptions()
			options.Iterations = 2
			_, err := sfs.Refine(t.Context(), f, options, sfs.CPU())
			match := regexp.MustCompile(`needs \d+ MiB \(\d+ bytes\).*--(\S+) (\d+) fits`).FindStringSubmatch(fmt.Sprint(err))
			if !errors.Is(err, sfs.ErrMemory) || match == nil {
				t.Fatalf("the error is %v", err)
			}
			if err := options.Set(match[1], match[2]); err != nil {
				t.Fatal(err)
			}
			if result, err := sfs.Refine(t.Context(), f, options, sfs.CPU()); err != nil || result.Width != options.SizeLimit {
				t.Fatalf("with %s %s: %v", match[1], match[2], err)
			}
		})
	}
}

// limitResource allows the process some bytes beyond what a field of /proc/self/statm counts.
func limitResource(t *testing.T, resource, statmField int, bytes uint64) {
	var pages uint64
	statm, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(strings.Fields(string(statm))[statmField], &pages)
	}
	if limit := pages*uint64(os.Getpagesize()) + bytes; err == nil {
		err = syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit})
	}
	if err != nil {
		t.Fatal(err)
	}
}
