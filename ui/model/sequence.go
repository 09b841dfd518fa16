package model

import (
	"fmt"
	"image"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// Sequence navigates and plays a sequence of frames.
type Sequence struct {
	services
	views  *Views
	fusion *Fusion
	loader Worker
	state  *sequenceState // nil while a single frame is open
}

// sequenceState is one open sequence. Background work compares its pointer with [Sequence.state] to
// detect that the sequence has been closed.
type sequenceState struct {
	frames *sequence.Sequence
	// loaded is the frame in the document, index its index, and pose its pose in the data set.
	loaded *input.Loaded
	index  int
	pose   *pose.Pose
	// targetIndex is the frame that was requested last, at requestTime.
	targetIndex int
	requestTime time.Time
	// playbackGeneration is incremented when playback starts or stops, so it is odd during playback.
	playbackGeneration int

	// prefetch returns the frame with the index prefetchIndex, which is being read in the background.
	prefetch      func() (*sequence.Frame, error)
	prefetchIndex int

	loadErrors map[int]error // by frame index
	thumbnails []*image.RGBA
}

// minFrameDuration limits playback to the frame rate of most depth cameras.
const minFrameDuration = time.Second / 30

// IsOpen reports whether the input is a sequence. The methods that take or return a frame index require it.
func (s *Sequence) IsOpen() bool { return s.state != nil }

// IsPlaying reports whether frames are being played.
func (s *Sequence) IsPlaying() bool { return s.IsOpen() && s.state.playbackGeneration%2 == 1 }

// Frames returns the open sequence.
func (s *Sequence) Frames() *sequence.Sequence { return s.state.frames }

// TargetIndex returns the index of the frame that was requested last.
func (s *Sequence) TargetIndex() int { return s.state.targetIndex }

// FrameError returns why a frame could not be read or, in the fusion view, was not fused.
func (s *Sequence) FrameError(index int) error {
	if s.views.showsFusion && index < len(s.fusion.FrameResults) {
		return s.fusion.FrameResults[index].SkipReason
	}
	return s.state.loadErrors[index]
}

// Title names the open input, which may be a single frame.
func (s *Sequence) Title() string {
	if state := s.state; state != nil {
		return fmt.Sprintf("%s / %s", filepath.Base(state.frames.SourceSpec().Folder), state.frames.Entries[state.index].Name)
	}
	return s.editor.document.Name()
}

// begin makes state the open sequence. The document already holds its first readable frame.
func (s *Sequence) begin(state *sequenceState, first *sequence.Frame) {
	s.state, state.targetIndex = state, state.index
	s.loadThumbnails(state)
	s.showFrame(state.index, first)
	s.status.ShowMessage(strings.Join(append([]string{state.frames.String() + "."}, state.frames.Notes...), " "))
}

func (s *Sequence) close() {
	if s.IsOpen() {
		s.fusion.close()
		s.state = nil
	}
}

// requestFrame loads and shows a frame. The successor of the current frame inherits its surface and light.
func (s *Sequence) requestFrame(index int) {
	state := s.state
	state.targetIndex, state.requestTime = state.clampIndex(index), time.Now()
	s.loop.Submit(&s.loader, func() (SnapshotRefs, Work) {
		if state != s.state || state.targetIndex == state.index {
			return nil, nil
		}
		index, previousPose, load := state.targetIndex, state.pose, state.prefetch
		if index != state.prefetchIndex || load == nil {
			load = s.newFrameLoader(state.frames, index)
		}
		previous := s.solver.Snapshot()
		if previous == nil || previous.Frame != s.editor.document.Frame || !previous.Has(sfs.ShadingLayer) || !state.isSuccessor(index) {
			previous = nil
		}
		return Retain(previous), func() func() {
			frame, err := load()
			if err == nil && previous != nil {
				frame, err = withTemporalState(frame, previous, previousPose)
			}
			return func() {
				if state == s.state {
					s.handleLoadedFrame(index, frame, err)
				}
			}
		}
	})
}

func (state *sequenceState) clampIndex(index int) int {
	return min(max(index, 0), state.frames.Len()-1)
}

// isSuccessor reports whether index is the first readable frame after the current one.
func (state *sequenceState) isSuccessor(index int) bool {
	next := state.index + 1
	for next < index && state.loadErrors[next] != nil {
		next++
	}
	return index == next
}

// newFrameLoader returns a function that reads a frame at its first call and caches it.
func (s *Sequence) newFrameLoader(frames *sequence.Sequence, index int) func() (*sequence.Frame, error) {
	return sync.OnceValues(func() (*sequence.Frame, error) { return frames.Load(s.loop.ctx, index) })
}

func withTemporalState(frame *sequence.Frame, previous *sfs.Snapshot, previousPose *pose.Pose) (*sequence.Frame, error) {
	temporal, err := sequence.NewTemporalState(previous, previousPose)
	if err != nil {
		return nil, err
	}
	loaded := *frame.Loaded
	loaded.Frame = temporal.Apply(frame.Frame, frame.Pose)
	return &sequence.Frame{Loaded: &loaded, Pose: frame.Pose}, nil
}

func (s *Sequence) handleLoadedFrame(index int, frame *sequence.Frame, err error) {
	if err == nil {
		s.showFrame(index, frame)
	} else {
		s.state.loadErrors[index], s.state.prefetch = err, nil
		s.solver.ReportError(err)
		s.loop.Notify()
	}
	if s.IsPlaying() {
		s.scheduleNextFrame()
	}
}

func (s *Sequence) showFrame(index int, frame *sequence.Frame) {
	state, document := s.state, s.editor.document
	delete(state.loadErrors, index)
	state.loaded, state.index, state.pose, state.prefetch = frame.Loaded, index, frame.Pose, nil
	if state.prefetchIndex = index + 1; state.prefetchIndex < state.frames.Len() {
		load := s.newFrameLoader(state.frames, state.prefetchIndex)
		state.prefetch = load
		s.loop.Go(func() { _, _ = load() }) // the error is reported when the frame is requested
	}
	selection := document.Selection
	if !frame.Frame.Depth.SameSize(document.Frame.Depth) || state.frames.Independent {
		selection = nil
	}
	s.views.needsCameraReset = s.views.needsCameraReset || state.frames.Independent
	s.editor.apply(document.WithInput(frame.Loaded, selection))
}

// scheduleNextFrame advances once the current frame is solved and has been shown for minFrameDuration.
func (s *Sequence) scheduleNextFrame() {
	state, generation := s.state, s.state.playbackGeneration
	s.solver.WhenIdle(func() {
		s.loop.PostAfter(minFrameDuration-time.Since(state.requestTime), func() {
			switch {
			case state != s.state || state.playbackGeneration != generation || s.loader.IsRunning():
			case s.solver.State.Pending:
				s.scheduleNextFrame()
			case state.targetIndex+1 < state.frames.Len():
				s.requestFrame(state.targetIndex + 1)
			default:
				s.stopPlayback()
				s.loop.Notify()
			}
		})
	})
}

// TogglePlayback starts or stops playback. At the last frame it restarts from the first.
func (s *Sequence) TogglePlayback() {
	state := s.state
	switch state.playbackGeneration++; {
	case !s.IsPlaying():
	case state.targetIndex+1 == state.frames.Len() && state.index > 0:
		s.requestFrame(0)
	default:
		s.scheduleNextFrame()
	}
}

func (s *Sequence) stopPlayback() {
	if s.IsPlaying() {
		s.state.playbackGeneration++
	}
}

// CanStep reports whether a sequence is open and has a frame at the given offset from the target.
func (s *Sequence) CanStep(offset int) bool {
	return s.IsOpen() && s.state.clampIndex(s.state.targetIndex+offset) == s.state.targetIndex+offset
}

// Seek stops playback and shows a frame. In the fusion view it moves the camera to that frame's pose.
func (s *Sequence) Seek(index int) {
	s.stopPlayback()
	if s.views.showsFusion {
		s.state.targetIndex = s.state.clampIndex(index)
		s.fusion.ViewFromFrame()
	} else {
		s.requestFrame(index)
	}
	s.loop.Notify()
}

// syncWithDocument follows a change of the document's input by undo or by the input form. A change
// made in the form then applies to all frames.
func (s *Sequence) syncWithDocument() {
	state, loaded := s.state, s.editor.document.Input
	if state == nil || state.loaded == loaded {
		return
	}
	index := state.frames.FindFrame(loaded.Spec.Depth)
	switch {
	case index < 0:
		s.close()
		return
	case index != state.index:
		state.pose = nil
	default:
		state.frames = state.frames.WithChanges(state.loaded.Spec, loaded.Spec)
	}
	state.loaded, state.index, state.targetIndex, state.prefetch = loaded, index, index, nil
}
