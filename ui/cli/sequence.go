package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// sequenceFlags holds the flags that the commands on a sequence share.
type sequenceFlags struct {
	jobFlags
	out, poses string
}

func addSequenceFlags(cmd *cobra.Command, outHelp string) *sequenceFlags {
	f := new(sequenceFlags)
	cmd.Flags().StringVarP(&f.out, "out", "o", "", outHelp)
	f.jobFlags = jobFlags{addInputFlags(cmd.Flags(), "depth", "image", "opt"), addSettingsFlags(cmd)}
	cmd.Flags().StringVar(&f.given.Image, "image", "", "`none` ignores the images, and refines the depth alone")
	return f
}

// sequenceJob is a sequence that is ready to be refined.
type sequenceJob struct {
	solverConfig
	frames   *sequence.Sequence
	cmd      *cobra.Command
	progress progress
	reported bool
}

// open lists the frames while the back end starts.
func (f *sequenceFlags) open(cmd *cobra.Command, args []string) (*sequenceJob, error) {
	if len(args) != 1 || f.out == "" {
		return nil, fmt.Errorf("%s needs one DIRECTORY of frames, and --out DIR for its results", cmd.Name())
	}
	options, run, err := f.options()
	if err != nil {
		return nil, err
	}
	j, choose := &sequenceJob{cmd: cmd}, gpu.Start(f.backend)
	j.frames, err = sequence.Open(input.Spec{Folder: args[0]}.WithDefaults(f.given))
	if err == nil && f.poses != "" {
		err = j.frames.ReadPoses(f.poses)
	}
	inherited := err == nil && run != nil && j.frames.InheritSpec(run.Input)
	if err == nil {
		err = j.frames.Validate(cmd.Context())
	}
	if err == nil {
		j.solverConfig, err = newSolverConfig(cmd, choose, options)
	}
	if err != nil {
		return nil, err
	}
	cmd.Printf("%s has %s.\n", args[0], j.frames)
	for _, note := range j.frames.Notes {
		cmd.Println(note)
	}
	if inherited {
		cmd.Printf("All frames are read as the one in %s was.\n", f.file)
	}
	return j, nil
}

// run attempts work on frameCount frames, and shows its progress.
func (j *sequenceJob) run(frameCount int, work func() error) error {
	return j.runWithFallback(func() error {
		j.progress = newProgress(j.stderr, frameCount)
		defer j.progress.clear()
		return work()
	})
}

// report prints the input report of the first frame only.
func (j *sequenceJob) report(index int, r *input.Report) {
	if r != nil && !j.reported {
		j.reported = true
		j.progress.clear()
		j.cmd.Printf("As read for %s:\n%s\n", j.frames.Entries[index].Name, strings.TrimRight(r.String(), "\n"))
	}
}

// warn prints a frame's error.
func (j *sequenceJob) warn(index int, problem string, cause error) {
	j.progress.clear()
	j.cmd.PrintErrf("%s %s: %v\n", j.frames.Entries[index].Name, problem, cause)
}
