package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
)

// claim identifies the batch that an output directory belongs to.
type claim struct {
	Version int `json:"version"`
	// Dataset is the base name of the input directory, since machines may mount it at different paths.
	Dataset  string   `json:"dataset"`
	Settings settings `json:"settings"`
	// FlagsDigest covers the input flags and the export options, on which shards must agree.
	FlagsDigest string `json:"flags_digest"`
}

// settings holds the JSON value of each setting and parameter.
type settings map[string]string

func flattenSettings(object json.RawMessage) settings {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(object, &values) // anything but an object has no settings
	flat := settings{}
	for name, value := range values {
		if name == "parameters" {
			maps.Copy(flat, flattenSettings(value))
		} else if compact, err := json.Marshal(value); err == nil {
			flat[name] = string(compact)
		}
	}
	return flat
}

func encodeSettings(options sfs.Options) settings {
	object, _ := json.Marshal(options) // valid options always encode
	return flattenSettings(object)
}

// describeChanges lists the settings that differ between s and current.
func (s settings) describeChanges(current settings) (changes []string) {
	union := maps.Clone(current)
	maps.Copy(union, s)
	for _, name := range slices.Sorted(maps.Keys(union)) {
		if s[name] != current[name] {
			changes = append(changes, fmt.Sprintf("%s was %.40s and is %.40s", name, cmp.Or(s[name], "unset"), cmp.Or(current[name], "unset")))
		}
	}
	return changes
}

func (j Job) newClaim() claim {
	flags := j.Sequence.SourceSpec()
	dataset := filepath.Base(flags.Folder)
	flags.Folder = ""
	digest := export.ComputeDigest([]string{export.ComputeDigest(export.StripDirectories(flags)), export.ComputeDigest(j.ExportOptions)})
	return claim{recordVersion, dataset, encodeSettings(j.Options), digest}
}

func (j Job) claimPath() string {
	return filepath.Join(j.OutputDirectory, recordDirectory, ".batch.json")
}

// version1Defaults are the default settings of the release that wrote records of version 1.
var version1Defaults = settings{
	"min-depth": "0", "max-depth": "0", "max-size": "1920", "fill-holes": "0", "sensor-blur": "2.3",
	"shading-weight": "1", "smooth-weight": "1", "fit-weight": "1", "temporal-weight": "1",
	"energy": `"robust"`, "solver": `"lbfgs"`, "iterations": "72", "linear-iterations": "10", "stop-at-energy": "0",
}

// inferVersion1Claim reconstructs the claim of a directory that has none from a frame's run.json.
// What that does not record, and defaults that have changed since, agree with current.
func (j Job) inferVersion1Claim(frameName string, current claim) claim {
	var run struct{ Settings json.RawMessage }
	if format.ReadJSON(filepath.Join(j.OutputDirectory, frameName, export.RunFile), &run) != nil {
		return current
	}
	inferred, defaults := current, encodeSettings(sfs.DefaultOptions())
	inferred.Settings = maps.Clone(current.Settings)
	for name, value := range flattenSettings(run.Settings) {
		if value != version1Defaults[name] || current.Settings[name] != defaults[name] {
			inferred.Settings[name] = value
		}
	}
	return inferred
}

// hasResult reports whether any output in the frame's record still exists.
func (j Job) hasResult(frameName string) bool {
	r, _ := j.readRecord(frameName)
	for name := range r.Outputs {
		if exists(filepath.Join(j.OutputDirectory, frameName, name)) {
			return true
		}
	}
	return false
}

// listForeignFrames returns the recorded frames that are not in the sequence.
func (j Job) listForeignFrames() []string {
	own := map[string]bool{}
	for _, entry := range j.Sequence.Entries {
		own[entry.Name] = true
	}
	return slices.DeleteFunc(j.listRecordedFrames(), func(name string) bool { return own[name] })
}

// findConflict returns an error if the output directory holds results of another batch that this
// job would leave beside its own, or replace with different ones.
func (j Job) findConflict() error {
	recorded := j.listRecordedFrames()
	first := slices.IndexFunc(recorded, j.hasResult)
	if first < 0 {
		return nil
	}
	var previous claim
	current := j.newClaim()
	if format.ReadJSON(j.claimPath(), &previous) != nil {
		previous = j.inferVersion1Claim(recorded[first], current)
	}
	var difference string
	switch changes := previous.Settings.describeChanges(current.Settings); {
	case changes != nil:
		difference = "with other settings (" + export.JoinNames(changes) + ")"
	case j.Shard.Count > 1 && previous.FlagsDigest != current.FlagsDigest:
		difference = "with other input or export flags than this shard's"
	case previous.Dataset != current.Dataset && (j.Shard.Count > 1 || slices.ContainsFunc(j.listForeignFrames(), j.hasResult)):
		difference = fmt.Sprintf("of another data set (%s)", previous.Dataset)
	default:
		return nil
	}
	return fmt.Errorf("%s holds a batch %s; choose another --out, or pass --overwrite to replace it", j.OutputDirectory, difference)
}

// claimDirectory makes the output directory this batch's. With removeOther it first removes the
// results of the batch that it conflicts with.
func (j Job) claimDirectory(ctx context.Context, removeOther bool) error {
	if removeOther {
		if err := j.removeOtherBatch(); err != nil {
			return err
		}
	}
	return export.Write(ctx, nil, export.JSONFile(j.claimPath(), j.newClaim()))
}

// removeOtherBatch keeps the frames that another shard of this batch has written in the meantime.
func (j Job) removeOtherBatch() error {
	digest := export.ComputeDigest(j.Options)
	for _, name := range j.listForeignFrames() {
		if err := cmp.Or(export.Writer{}.RemoveResults(filepath.Join(j.OutputDirectory, name)), j.removeRecord(name)); err != nil {
			return err
		}
	}
	for index, entry := range j.Sequence.Entries {
		if r, found := j.readRecord(entry.Name); found && r.SettingsDigest != digest {
			if err := cmp.Or(j.newWriter(index).RemoveResults(j.frameDirectory(index)), j.removeRecord(entry.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

var errSuperseded = errors.New("another batch with other settings has started to write into the output directory")

// checkClaim fails once a batch with other settings has claimed the directory.
func (j Job) checkClaim() error {
	var current claim
	if format.ReadJSON(j.claimPath(), &current) == nil && !maps.Equal(current.Settings, encodeSettings(j.Options)) {
		return fmt.Errorf("%s: %w", j.OutputDirectory, errSuperseded)
	}
	return nil
}
