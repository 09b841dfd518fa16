package layout

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
	"github.com/chiaro/chiaro/sfs/pose"
)

var trajectoryNames = lazy.Regexp(`(?i)(?:traj|pose|odometry|groundtruth).*\.(?:txt|csv)$|\.(?:log|traj|freiburg)$`)

// HasPoses reports whether any frame has a pose.
func (r *Recording) HasPoses() bool {
	return slices.ContainsFunc(r.Frames, func(f Frame) bool { return f.Pose != nil || f.PoseFile != "" })
}

// FindPoses reads the recording's trajectory, unless the frames have pose files of their own. An
// unusable trajectory yields a note, not an error, since only fusion needs poses.
func (r *Recording) FindPoses() {
	if r.HasPoses() {
		return
	}
	path := cmp.Or(r.TrajectoryFile, r.root.file("groundtruth.txt"))
	if path == "" {
		candidates := r.root.filter(func(path string) bool {
			return trajectoryNames().MatchString(filepath.Base(path)) && (!hasExtension(path, ".log") || r.startsWithNumbers(path))
		})
		if len(candidates) > 1 {
			r.addNote("Both %s and %s may hold poses; choose one with --poses.", filepath.Base(candidates[0]), filepath.Base(candidates[1]))
		}
		if len(candidates) != 1 {
			return
		}
		path = candidates[0]
	}
	if err := r.ReadPoses(path); err != nil {
		if r.TrajectoryFile = ""; !errors.Is(err, format.ErrNoPoses) {
			r.addNote("The poses are not used: %v.", err)
		}
	}
}

// startsWithNumbers distinguishes Redwood's trajectories from the logs of programs.
func (r *Recording) startsWithNumbers(path string) (numeric bool) {
	_ = r.Reader.ScanLines(path, func(line string) error { // the error only stops the scan
		_, err := format.ParseNumbers(line)
		numeric = err == nil
		return errors.ErrUnsupported
	})
	return numeric
}

// ReadPoses replaces the frames' poses with those in a file that [format.Reader.ReadTrajectory] reads.
func (r *Recording) ReadPoses(path string) error {
	trajectory, err := r.Reader.ReadTrajectory(path)
	if err != nil {
		return err
	}
	poses, err := r.matchPoses(trajectory)
	if err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	for i, p := range poses {
		f := &r.Frames[i]
		if f.Pose, f.PoseFile = nil, ""; p != (pose.Pose{}) {
			f.Pose = &p
		}
	}
	r.TrajectoryFile, r.PoseConventionDeclared = path, trajectory.ConventionDeclared
	return nil
}

// matchPoses returns each frame's pose, or the zero value.
func (r *Recording) matchPoses(trajectory format.Trajectory) ([]pose.Pose, error) {
	poses, matchCount := make([]pose.Pose, len(r.Frames)), 0
	lookup := r.newPoseLookup(trajectory)
	for i := range r.Frames {
		if p, ok := lookup(&r.Frames[i]); ok {
			poses[i] = p
			matchCount++
		}
	}
	// Numbered frames with as many poses correspond in order, if the numbers do not say otherwise.
	ordered := trajectory.Key == format.ByOrder && !r.posesByNumber || trajectory.Key == format.ByTime && r.Frames[0].number() >= 0
	switch {
	case ordered && matchCount < len(poses) && len(trajectory.Poses) == len(poses):
		for i, p := range trajectory.Poses {
			poses[i] = p.Pose
		}
	case matchCount > 0:
	case trajectory.Key == format.ByOrder:
		return nil, fmt.Errorf("has %d poses for %d frames", len(trajectory.Poses), len(poses))
	default:
		return nil, fmt.Errorf("has no pose with the time, number or name of a frame, such as %s", r.Frames[0].Time)
	}
	return poses, nil
}

func (r *Recording) newPoseLookup(trajectory format.Trajectory) func(*Frame) (pose.Pose, bool) {
	if trajectory.Key == format.ByName {
		// Images of a rig share base names, so the directory's name is tried first.
		withParent := func(path string) string { return filepath.Base(filepath.Dir(path)) + "/" + Stem(path) }
		byName := map[string]pose.Pose{}
		for _, p := range trajectory.Poses {
			byName[withParent(p.Name)], byName[Stem(p.Name)] = p.Pose, p.Pose
		}
		return func(f *Frame) (pose.Pose, bool) {
			path := cmp.Or(f.Image, f.Depth)
			p := cmp.Or(byName[withParent(path)], byName[Stem(path)], byName[f.Name])
			return p, p != pose.Pose{}
		}
	}
	var stamps []timestamped[pose.Pose]
	numbered := true
	for i, p := range trajectory.Poses {
		if trajectory.Key == format.ByOrder {
			p.Time = float64(i)
		}
		stamps, numbered = append(stamps, timestamped[pose.Pose]{p.Time, p.Pose}), numbered && p.Time == float64(int64(p.Time))
	}
	byTime := newTimeline(stamps)
	return func(f *Frame) (pose.Pose, bool) {
		// Frame number 1 is not the pose at 1.0 s.
		if trajectory.Key == format.ByOrder && !r.posesByNumber || f.number() >= 0 && !numbered {
			return pose.Pose{}, false
		}
		seconds, _ := strconv.ParseFloat(f.Time, 64) // written as a number
		return byTime.nearest(seconds, cmp.Or(r.poseTolerance, timeTolerance))
	}
}
