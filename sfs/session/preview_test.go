package session_test

import (
	"slices"
	"testing"
	"time"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/session"
)

func TestPreviewPrecedesAnUnchangedResult(t *testing.T) {
	type shown struct {
		isPreview bool
		width     int
		weight    float64
	}
	frame := scene.DefaultSensor.Observe(scene.Bumpy().Frame(200, 150), 1)
	for previewTime, expected := range map[time.Duration][]shown{
		time.Nanosecond: {{true, 128, 3}, {false, 200, 3}},
		time.Hour:       {{false, 200, 3}},
	} {
		f := &fixture{t: t, fakeBackend: &fakeBackend{Backend: sfs.CPU()}, changed: make(chan struct{}, 1)}
		var history []shown // written by the worker, and read once it has ended
		f.Session = session.New(session.Config{Backend: f.fakeBackend, PreviewTime: previewTime, Changed: func() {
			state := f.State()
			if s := state.Shown.Snapshot; s != nil && s.Options.Weight("shading") == 3 {
				history = append(history, shown{state.Preview, s.Width, s.Options.Weight("shading")})
			}
			state.Release()
			select {
			case f.changed <- struct{}{}:
			default:
			}
		}})
		first, second := newJob(1), newJob(3)
		first.Frame, second.Frame = frame, frame
		f.Solve(first)
		f.waitUntilIdle()
		f.Solve(second)
		_, depth := f.waitUntilIdle()
		f.close()
		if history = slices.Compact(history); !slices.Equal(history, expected) || !slices.Equal(depth, solveDirectly(t, second, iterations)) {
			t.Errorf("PreviewTime %v showed %v, expected %v and then the depth of a plain solve", previewTime, history, expected)
		}
	}
}

// BenchmarkFirstResult times a change of the shading weight until a finished depth for it has been read.
func BenchmarkFirstResult(b *testing.B) {
	for name, imageWidth := range map[string]int{"640x480": 640, "1920x1440": 1920} {
		b.Run(name, func(b *testing.B) {
			f := &fixture{t: b, changed: make(chan struct{}, 1)}
			f.Session = session.New(session.Config{Backend: sfs.CPU(), PreviewTime: session.DefaultPreviewTime, Changed: func() {
				select {
				case f.changed <- struct{}{}:
				default:
				}
			}})
			defer f.Close()
			next := session.Job{Frame: scene.Sample(), Options: sfs.DefaultOptions()}
			next.Frame.Truth, next.Frame.Image = nil, next.Frame.Image.Resize(imageWidth, imageWidth*3/4)
			for range 5 { // until the preview's size has settled
				f.Solve(next)
				f.waitUntilIdle()
			}
			var width int
			for b.Loop() {
				next.Options.SetWeight("shading", 1.01*next.Options.Weight("shading"))
				f.Solve(next)
				state, _ := f.waitUntil(func(s session.State) bool {
					return s.Shown.Snapshot.Options.Weight("shading") == next.Options.Weight("shading") && s.Shown.Snapshot.Stop != sfs.Running
				})
				width = state.Shown.Snapshot.Width
				b.StopTimer()
				f.waitUntilIdle()
				b.StartTimer()
			}
			b.ReportMetric(float64(width), "width")
		})
	}
}
