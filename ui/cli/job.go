package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
)

// jobFlags holds INPUT and SETTINGS, which every command on one frame takes.
type jobFlags struct {
	*inputFlags
	*settingsFlags
}

func addJobFlags(cmd *cobra.Command) jobFlags {
	return jobFlags{addInputFlags(cmd.Flags()), addSettingsFlags(cmd)}
}

// resolve returns the input and the options. Where no files are named, those of --settings are used.
func (f jobFlags) resolve(args []string) (input.Spec, sfs.Options, error) {
	options, run, err := f.options()
	if err != nil {
		return input.Spec{}, options, err
	}
	spec, err := f.spec(args)
	if run != nil && spec.IsSample() {
		spec = spec.WithDefaults(run.Input)
	}
	return spec, options, err
}

// job is a frame that is ready to be refined.
type job struct {
	*input.Loaded
	solverConfig
}

// open reads the input while the back end starts.
func (f jobFlags) open(cmd *cobra.Command, args []string) (*job, error) {
	spec, options, err := f.resolve(args)
	if err != nil {
		return nil, err
	}
	j, choose := new(job), gpu.Start(f.backend)
	if j.Loaded, err = input.Load(cmd.Context(), spec); err != nil {
		return nil, err
	}
	j.solverConfig, err = newSolverConfig(cmd, choose, options)
	return j, err
}

// refine solves the frame, prints its summary and writes the result. Layers are computed while they
// are written, so the CPU may take over then too.
func (j *job) refine(cmd *cobra.Command, write func(*sfs.Snapshot) error) error {
	return j.runWithFallback(func() error {
		snapshot, err := sfs.Refine(cmd.Context(), j.Frame, j.options, j.Backend)
		if err != nil {
			return err
		}
		defer snapshot.Release()
		cmd.Print(formatSummary(snapshot))
		return write(snapshot)
	})
}

// formatSummary describes a run.
func formatSummary(s *sfs.Snapshot) string {
	first, last := s.Records[0], s.Records[s.Iteration]
	text := fmt.Sprintf("Refined %dx%d on %s: %d steps in %.1f ms, %s.\n",
		s.Width, s.Height, s.Backend, s.Iteration, 1000*s.SolveTime.Seconds(), cmp.Or(s.Stop, "paused"))
	if last.OuterIteration == 0 {
		text += fmt.Sprintf("The energy went from %.6g to %.6g.\n", first.Energy, last.Energy)
	} else {
		text += fmt.Sprintf("The energy is %.6g after %d outer iterations.\n", last.Energy, last.OuterIteration+1)
	}
	if first.Error != nil && last.Error != nil {
		text += fmt.Sprintf("The normal error went from %.2f° to %.2f°, and the depth error from %.2f to %.2f footprints.\n",
			first.Error.Normal, last.Error.Normal, first.Error.Depth, last.Error.Depth)
	}
	for _, note := range s.Notes {
		text += note + "\n"
	}
	return text
}
