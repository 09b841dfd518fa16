package session_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/session"
)

// BenchmarkScrub jumps about a solved run's timeline, and reads the depth at each stop.
func BenchmarkScrub(b *testing.B) {
	for _, size := range [][2]int{{640, 480}, {2048, 1536}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			changed := make(chan struct{}, 1)
			s := session.New(session.Config{Backend: sfs.CPU(), Budget: session.DefaultBudget, Changed: func() {
				select {
				case changed <- struct{}{}:
				default:
				}
			}})
			defer s.Close()
			waitUntilIdle := func() {
				state := s.State()
				for ; state.Pending; state = s.State() {
					state.Release()
					<-changed
				}
				defer state.Release()
				if state.Err != nil {
					b.Fatal(state.Err)
				}
				if _, err := state.Shown.Snapshot.Read(sfs.DepthLayer); err != nil {
					b.Fatal(err)
				}
			}
			newJob := session.Job{Frame: scene.DefaultSensor.Observe(scene.Bumpy().Frame(size[0], size[1]), 1), Options: sfs.DefaultOptions()}
			newJob.Frame.Truth = nil
			s.Solve(newJob)
			waitUntilIdle()
			random := rand.New(rand.NewPCG(1, 1))
			var worst time.Duration
			for b.Loop() {
				start := time.Now()
				s.Seek(random.IntN(newJob.Options.Iterations))
				waitUntilIdle()
				worst = max(worst, time.Since(start))
			}
			b.ReportMetric(1000*worst.Seconds(), "worst-ms")
		})
	}
}
