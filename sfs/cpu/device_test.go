package cpu

import (
	"runtime"
	"testing"
	"weak"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

func TestClosedDeviceHoldsNoBuffer(t *testing.T) {
	const width, height = 70, 50
	workspace, err := compute.NewWorkspace(Variants()[0], width, height, nil)
	if err != nil {
		t.Fatal(err)
	}
	scope := workspace.Scope()
	output := kernel.KeepFinite{Depth: scope.Upload(make([]float32, width*height))}.Run(scope).Depth
	var values weak.Pointer[float32]
	workspace.WithDevice(func(d compute.Device) error {
		values = weak.Make(&d.(*device).buffers.Get(output.Buffer()).values[0])
		return nil
	})
	scope.Close()
	workspace.Close()
	for range 3 { // two cycles empty bufferPool
		runtime.GC()
	}
	if values.Value() != nil {
		t.Error("the output of the last program is still reachable")
	}
	runtime.KeepAlive(workspace)
}
