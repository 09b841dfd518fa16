package memory

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestPrepareHeapLastsUntilTheFirstCollection(t *testing.T) {
	const metric, initialPercent = "/gc/gogc:percent", 100
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(initialPercent))
	runtime.GC()
	if PrepareHeap(); readMetric(metric) <= initialPercent {
		t.Fatalf("GOGC is %d after PrepareHeap, expected more than %d", readMetric(metric), initialPercent)
	}
	runtime.GC()
	for deadline := time.Now().Add(time.Minute); readMetric(metric) != initialPercent; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("GOGC is %d after a collection, expected %d", readMetric(metric), initialPercent)
		}
	}
}
