package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/scan"
	"github.com/chiaro/chiaro/sfs/sequence"
	"github.com/chiaro/chiaro/sfs/simplify"
)

func newFuseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fuse FOLDER --out DIR",
		Short: "Refine the frames of a sequence and fuse them into one model",
		Long: "Refine the frames of a sequence and fuse them into one coloured mesh, in the poses' world frame.\n" +
			"Without poses, the camera is tracked and loops are closed. A frame that gets no pose is skipped and reported.",
		Example: "  chiaro fuse sequence/ --out model\n" +
			"  chiaro fuse sequence/ --voxel 0.01 --track --max-depth 3 --also mesh.glb --out model",
	}
	var settings scan.Settings
	var outputs modelOutputs
	fs := cmd.Flags()
	fs.Float64Var(&settings.Grid.VoxelSize, "voxel", 0, "the side of a voxel in `METRES` (default: about two of the first frame's pixels)")
	fs.BoolVar(&settings.Track, "track", false, "improve the given poses by tracking and loop closure")
	fs.BoolVar(&settings.Raw, "no-refine", false, "fuse the sensor's depth as it is")
	fs.Float64Var(&settings.Grid.Truncation, "truncation", fusion.DefaultTruncation, "the truncation distance in `VOXELS`; more suits noisier depth")
	memory := fs.String("memory", "", "the memory limit for voxels in `BYTES`, such as 2GB (default: a quarter of the machine's)")
	poses := fs.String("poses", "", "take poses from a `FILE`: a TUM trajectory, a Redwood .log or BOP's scene_camera.json")
	fs.StringSliceVar(&outputs.also, "also", nil, "further `FILES` to write: "+strings.Join(scan.MeshNames[1:], ", "))
	fs.BoolVar(&outputs.ascii, "ascii", false, "write PLY as text")
	addSimplifyFlag(fs, &outputs.simplify)
	overwrite := addOverwriteFlag(fs)
	flags := addSequenceFlags(cmd, "the `DIR` for mesh.ply, trajectory.txt and run.json")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if settings.Grid.MemoryLimit, err = parseMemory(*memory); err != nil {
			return err
		}
		if fs.Changed("voxel") {
			if err := settings.Grid.Validate(); err != nil {
				return err
			}
		}
		if err := outputs.validate(); err != nil {
			return err
		}
		flags.poses = *poses
		j, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		outputs.directory, outputs.writer = flags.out, export.Writer{Inputs: []string{*poses}, Overwrite: *overwrite}
		var model scan.Model
		defer model.Close()
		if err := outputs.writer.Check(outputs.listFiles(&model, j.frames, &export.Mesh{Texture: new(export.Texture)}, new(scan.RunRecord))...); err != nil {
			return err
		}
		record, err := j.fuse(&model, settings)
		if err != nil {
			return err
		}
		record.Fusion.PoseFile, record.Fusion.Simplify = *poses, outputs.simplify
		return outputs.write(cmd, &model, j.frames, record)
	}
	return cmd
}

func parseMemory(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1e6 || bytes > 1<<60 {
		return 0, fmt.Errorf("--memory must be a size of at least 1MB, such as 500MB or 2GB, not %q", text)
	}
	return int64(bytes), nil
}

// modelOutputs selects the files that fuse writes.
type modelOutputs struct {
	directory string
	also      []string
	ascii     bool
	simplify  simplify.Target
	writer    export.Writer
}

func (o *modelOutputs) validate() error {
	for _, name := range o.also {
		if !slices.Contains(scan.MeshNames, name) {
			return fmt.Errorf("--also takes %s, not %q", strings.Join(scan.MeshNames[1:], ", "), name)
		}
	}
	return nil
}

func (o *modelOutputs) listFiles(model *scan.Model, frames *sequence.Sequence, mesh *export.Mesh, record *scan.RunRecord) (files []export.File) {
	for i, name := range scan.MeshNames {
		if i == 0 || slices.Contains(o.also, name) {
			files = append(files, scan.ListMeshFiles(filepath.Join(o.directory, name), name, mesh, o.ascii)...)
		}
	}
	return append(files, model.TrajectoryFile(filepath.Join(o.directory, "trajectory.txt"), frames), record.File(filepath.Join(o.directory, "run.json")))
}

func (o *modelOutputs) write(cmd *cobra.Command, model *scan.Model, frames *sequence.Sequence, record *scan.RunRecord) error {
	mesh, err := model.Mesh()
	if err == nil {
		mesh, err = mesh.Simplify(cmd.Context(), o.simplify)
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(o.also, scan.IsTextured) {
		if err := model.BakeTexture(cmd.Context(), mesh); err != nil {
			return err
		}
	}
	o.writer.RunID = record.ComputeRunID()
	if err := o.writer.Write(cmd.Context(), o.listFiles(model, frames, mesh, record)...); err != nil {
		return err
	}
	cmd.Printf("Wrote %s: %d vertices and %d faces.\n", o.directory, len(mesh.Positions), len(mesh.Faces))
	return nil
}

// fuse fills the model, prints the outcome and returns its record.
func (j *sequenceJob) fuse(model *scan.Model, settings scan.Settings) (*scan.RunRecord, error) {
	start := time.Now()
	settings.OnMemoryLimit = func() {
		j.progress.clear()
		j.cmd.PrintErrln("The volume does not fit in memory. Looking for a voxel size that does.")
	}
	var firstReport *input.Report
	printCalibration := sync.OnceFunc(func() {
		for _, sentence := range model.Calibration().Describe() {
			j.cmd.Println(sentence)
		}
	})
	if err := j.run(j.frames.Len(), func() error {
		model.Close()
		settings.Options, settings.Backend = j.options, j.Backend
		return model.Run(j.cmd.Context(), j.frames, settings, func(event scan.FrameEvent) {
			firstReport = cmp.Or(firstReport, event.Report)
			j.report(event.Index, event.Report)
			printCalibration()
			j.reportFrame(event, settings)
		})
	}); err != nil {
		return nil, err
	}
	record := model.BuildRunRecord(j.frames)
	record.Assumed = *firstReport
	if names := record.ListDepthOnlyFrames(); names != nil {
		j.cmd.Printf("%d of %d frames were refined from their depth alone (run.json has the reasons): %s.\n", len(names), j.frames.Len(), export.JoinNames(names))
	}
	j.cmd.Printf("%s\nThat took %.1f s on %s.\n", model.Summary(), time.Since(start).Seconds(), j.Backend.Name())
	return record, nil
}

func (j *sequenceJob) reportFrame(event scan.FrameEvent, settings scan.Settings) {
	if event.Index == 0 && settings.NeedsTracking(j.frames) {
		j.progress.clear()
		j.progress = newProgress(j.stderr, j.frames.Len())
		j.cmd.Println(map[scan.Pass]string{scan.TrackingPass: "Tracking the camera.", scan.FusionPass: "Fusing from the adjusted poses."}[event.Pass])
	}
	if event.Pass == scan.FusionPass && event.PoseError != nil && !settings.Track {
		j.warn(event.Index, "has no usable pose", event.PoseError)
	}
	if event.Pass == scan.FusionPass && event.SkipReason != nil {
		j.warn(event.Index, "is skipped", event.SkipReason)
	}
	j.progress.add(true)
}
