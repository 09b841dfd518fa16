package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
)

// solverConfig is the back end of a command, and the options that it solves with.
type solverConfig struct {
	gpu.Choice
	options sfs.Options
	stderr  io.Writer
}

// newSolverConfig waits for a back end that [gpu.Start] has begun to choose.
func newSolverConfig(cmd *cobra.Command, choose func() (gpu.Choice, error), options sfs.Options) (s solverConfig, err error) {
	s = solverConfig{options: options, stderr: cmd.ErrOrStderr()}
	if s.Choice, err = choose(); gpu.Built {
		s.reportFallback()
	}
	return s, err
}

func (s *solverConfig) reportFallback() {
	if s.Why != "" {
		_, _ = fmt.Fprintln(s.stderr, "Using the CPU:", s.Why)
	}
}

// runWithFallback calls work, and calls it again on the CPU if the GPU fails and the back end is auto.
func (s *solverConfig) runWithFallback(work func() error) error {
	err := work()
	if s.FallBack(err) {
		s.reportFallback()
		return work()
	}
	return err
}
