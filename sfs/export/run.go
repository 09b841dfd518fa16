package export

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
)

// RunVersion is the format version of run.json. It increases when a key is removed or changes its
// meaning. In version 1 the input's paths are absolute, and iteration 0 is the filtered depth.
const RunVersion = 2

// RunRecord is the content of run.json.
type RunRecord struct {
	Version int `json:"version"`
	// ModuleVersion is that of Chiaro, on which the result depends too.
	ModuleVersion string `json:"chiaro_version,omitempty"`
	// Input has absolute paths in memory. In the file they are relative to its directory, and
	// AbsoluteInput serves when the file has been moved away from its inputs.
	Input         input.Spec   `json:"input"`
	AbsoluteInput input.Spec   `json:"absolute_input,omitzero"`
	Assumed       input.Report `json:"assumed"`
	Settings      sfs.Options  `json:"settings"`
	Export        Options      `json:"export"`
	Backend       string       `json:"backend"`

	// Width, Height and Camera are those of the refined depth, which may be larger than the input.
	Width  int        `json:"width"`
	Height int        `json:"height"`
	Camera sfs.Camera `json:"camera"`
	Light  sfs.Light  `json:"light"`
	Stop   sfs.Stop   `json:"stop_reason"`
	Notes  []string   `json:"notes,omitempty"`
	// SolveSeconds is the time of the minimiser alone, on the host's clock.
	SolveSeconds float64 `json:"solve_seconds"`
	// Entry k of Iterations describes the depth after k steps.
	Iterations []sfs.Record `json:"iterations"`
}

// GetModuleVersion returns the version of Chiaro's module in this program, or "" if it is unknown.
func GetModuleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range slices.Concat(info.Deps, []*debug.Module{&info.Main}) {
			if strings.HasPrefix(reflect.TypeFor[RunRecord]().PkgPath(), module.Path+"/") {
				return module.Version
			}
		}
	}
	return ""
}

// RunRecord returns the record of the result.
func (r Result) RunRecord() RunRecord {
	s := r.Snapshot
	settings := s.GetReproducingOptions()
	notes := s.Notes
	if s.Frame.Previous != nil {
		notes = append(slices.Clip(notes), "This result also depends on the previous frame of its sequence, so the settings alone do not reproduce it.")
	}
	return RunRecord{
		Version: RunVersion, ModuleVersion: GetModuleVersion(), Input: r.Input.Spec, Assumed: r.Input.Report, Settings: settings, Export: r.Options, Backend: s.Backend,
		Width: s.Width, Height: s.Height, Camera: s.Camera, Light: s.Light, Stop: s.Stop, Notes: notes,
		SolveSeconds: s.SolveTime.Seconds(), Iterations: append([]sfs.Record{}, s.Records...),
	}
}

// ComputeRunID returns the [Writer.RunID] of the result: equal for runs that give the same result.
func (r Result) ComputeRunID() string {
	record := r.RunRecord()
	record.Input, record.Export, record.SolveSeconds = input.Spec{}, Options{}, 0
	return ComputeDigest(record)
}

func (e *exporter) listRunRecord(path string) []File {
	return []File{{path, func(w io.Writer) error {
		record := e.RunRecord()
		record.Input, record.AbsoluteInput = MakeRelative(record.Input, path), record.Input
		return format.WriteJSON(w, record)
	}}}
}

// ReadRunRecord reads a run.json. Settings and export options that it lacks take their defaults.
func ReadRunRecord(path string) (*RunRecord, error) {
	var head struct {
		Version  int             `json:"version"`
		Settings json.RawMessage `json:"settings"`
	}
	if err := format.ReadJSON(path, &head); err != nil {
		return nil, err
	}
	if err := format.CheckVersion(path, head.Version, RunVersion); err != nil {
		return nil, err
	}
	if head.Version < 1 || head.Settings == nil {
		return nil, fmt.Errorf(`%s has no "version" or no "settings", so it is not a run.json of Chiaro`, path)
	}
	run := &RunRecord{Settings: sfs.DefaultOptions(), Export: DefaultOptions()}
	if err := format.ReadJSON(path, run); err != nil {
		return nil, err
	}
	if err := run.Settings.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	run.Input, run.AbsoluteInput = MakeAbsolute(run.Input, run.AbsoluteInput, path), input.Spec{}
	return run, nil
}
