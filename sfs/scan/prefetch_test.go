package scan

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

// wrappedBackend is scheduled like a GPU.
type wrappedBackend struct{ sfs.Backend }

func TestRefiningDuringTrackingGivesTheSameModel(t *testing.T) {
	frames := st.TableFrames(4)
	frames = slices.Insert(frames, 2, st.RenderFrames(scene.Bumpy(), scene.Sensor{}, 128, 96, []pose.Pose{pose.Identity()})[0])
	frames[2].Pose = nil
	settings := newRawSettings(0.012)
	settings.Raw, settings.Track, settings.Options.Iterations = false, true, 5
	expected := runScan(t, frames, settings)
	settings.Backend = wrappedBackend{sfs.CPU()}
	actual := runScan(t, frames, settings)
	if !reflect.DeepEqual(actual.FrameResults(), expected.FrameResults()) || !reflect.DeepEqual(extractMesh(t, actual), extractMesh(t, expected)) {
		t.Errorf("the model differs: %q, expected %q", actual.Summary(), expected.Summary())
	}

	ctx, cancel := context.WithCancel(t.Context())
	var m Model
	defer m.Close()
	if err := m.Run(ctx, frames, settings, func(FrameEvent) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run returns %v", err)
	}
}

func TestPrefetchPausesAtItsLimit(t *testing.T) {
	view, err := fusion.NewView(sfs.NewMap(4, 4, 1), nil, scene.Camera(4, 4))
	requireNoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		const frameCount, capacity = 10, 3
		var producedCount atomic.Int64
		buffered, wait := startPrefetch(t.Context(), func(yield func(preparedFrame) bool) {
			for range frameCount {
				if producedCount.Add(1); !yield(preparedFrame{view: view}) {
					return
				}
			}
		}, frameCount, capacity*view.Bytes())
		defer wait()
		if synctest.Wait(); producedCount.Load() != capacity+1 {
			t.Errorf("%d frames were produced, expected %d", producedCount.Load(), capacity+1)
		}
		if count := len(slices.Collect(buffered)); count != frameCount {
			t.Errorf("%d frames were yielded, expected %d", count, frameCount)
		}
	})
}
