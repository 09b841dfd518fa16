package batch

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/evaluation"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/manifest"
	"github.com/chiaro/chiaro/sfs/metrics"
)

const (
	recordDirectory = ".records"
	// recordVersion is the format version of the records. Version 1 has no SettingsDigest and no scores,
	// and its key is never current, so its frames are refined again.
	recordVersion = 2
)

// record holds what decides whether a frame is complete, and its row of the table.
type record struct {
	Version int `json:"version"`
	// Key is a digest of everything that the result depends on.
	Key            string `json:"task"`
	SettingsDigest string `json:"settings_digest"`
	// Outputs holds the size of each file of the result.
	Outputs map[string]int64 `json:"outputs,omitempty"`
	Error   string           `json:"error,omitempty"`

	Backend    string     `json:"backend"`
	Stop       sfs.Stop   `json:"stop_reason"`
	Iterations int        `json:"iterations"`
	First      sfs.Record `json:"first"`
	Last       sfs.Record `json:"last"`
	// The scores are set where the frame has a true depth.
	InputScores   storedScores `json:"input_scores,omitempty"`
	RefinedScores storedScores `json:"refined_scores,omitempty"`

	ReadSeconds   float64 `json:"read_seconds"`
	RefineSeconds float64 `json:"refine_seconds"`
	SolveSeconds  float64 `json:"solve_seconds"`
	WriteSeconds  float64 `json:"write_seconds"`
}

// storedScores holds the finite measures by key, since JSON has no NaN.
type storedScores map[string]float64

func encodeScores(scores metrics.Scores) storedScores {
	stored := storedScores{}
	for _, m := range metrics.Measures {
		if value := m.Value(scores); !math.IsNaN(value) && !math.IsInf(value, 0) {
			stored[m.Key] = value
		}
	}
	return stored
}

func (stored storedScores) decode() (scores metrics.Scores) {
	for _, m := range metrics.Measures {
		value, found := stored[m.Key]
		if !found {
			value = math.NaN()
		}
		*m.Field(&scores) = value
	}
	return scores
}

func (j Job) newRecord(index int) record {
	spec, _ := j.Sequence.Spec(index) // loading the frame reports the error
	settings := export.ComputeDigest(j.Options)
	inputs := j.digester.ComputeDigest(spec, j.Sequence.Dependencies(index))
	key := export.ComputeDigest([]string{export.GetModuleVersion(), settings, export.ComputeDigest(j.ExportOptions), inputs})
	return record{Version: recordVersion, Key: key, SettingsDigest: settings}
}

func (r *record) addSnapshot(s *sfs.Snapshot) error {
	r.Backend, r.Stop, r.Iterations = s.Backend, s.Stop, s.Iteration
	r.SolveSeconds, r.RefineSeconds = s.SolveTime.Seconds(), s.Time().Seconds()
	if n := len(s.Records); n > 0 {
		r.First, r.Last = s.Records[0], s.Records[n-1]
	}
	if s.Frame.Truth == nil {
		return nil
	}
	depth, err := s.Read(sfs.DepthLayer)
	if err != nil {
		return err
	}
	methods := []metrics.Method{{Name: evaluation.InputName, Depth: s.Frame.Depth}, {Name: refinedName, Depth: depth}}
	// A truth that shares no pixel with the depth leaves the scores empty, and the result stands.
	if rows, err := evaluation.ScoreFrame(s.Frame, methods); err == nil {
		r.InputScores, r.RefinedScores = encodeScores(rows[0].Scores), encodeScores(rows[1].Scores)
	}
	return nil
}

func (r *record) addOutputs(options export.Options, directory string) error {
	files := options.ListFiles(directory)
	for _, name := range []string{export.CameraFile, export.AlternateCameraFile} {
		if path := filepath.Join(directory, name); manifest.IsOutput(path) {
			files = append(files, export.File{Path: path})
		}
	}
	r.Outputs = map[string]int64{}
	for _, file := range files {
		info, err := os.Stat(file.Path)
		if err != nil {
			return err
		}
		r.Outputs[filepath.Base(file.Path)] = info.Size()
	}
	return nil
}

func (j Job) recordPath(frameName string) string {
	return filepath.Join(j.OutputDirectory, recordDirectory, frameName+".json")
}

// listRecordedFrames returns the names of the frames that have a record, of whichever batch.
func (j Job) listRecordedFrames() (names []string) {
	entries, _ := os.ReadDir(filepath.Join(j.OutputDirectory, recordDirectory)) // a new batch has none
	for _, entry := range entries {
		if name, found := strings.CutSuffix(entry.Name(), ".json"); found && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, name)
		}
	}
	return names
}

// readRecord returns a frame's record, unless it is missing or unreadable.
func (j Job) readRecord(frameName string) (r record, found bool) {
	err := format.ReadJSON(j.recordPath(frameName), &r)
	return r, err == nil && r.Version >= 1 && r.Version <= recordVersion
}

// removeRecord marks a frame incomplete, before its results are replaced.
func (j Job) removeRecord(frameName string) error {
	if err := os.Remove(j.recordPath(frameName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// isComplete reports whether the frame has the result of the present inputs and settings, with all its files.
func (j Job) isComplete(index int) bool {
	r, found := j.readRecord(j.frameName(index))
	if !found || r.Error != "" || r.Key != j.newRecord(index).Key {
		return false
	}
	for name, size := range r.Outputs {
		if info, err := os.Stat(filepath.Join(j.frameDirectory(index), name)); err != nil || info.Size() != size {
			return false
		}
	}
	return true
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
