package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chiaro/chiaro/ui/model"
)

func isState(args []string) bool { return len(args) == 1 && model.IsStateFile(args[0]) }

// checkStateFlags refuses the flags, other than the back end and the allowed ones, that a saved
// state would overrule.
func checkStateFlags(cmd *cobra.Command, path string, allowed func(name string) bool) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Name != "backend" && !allowed(f.Name) {
			err = fmt.Errorf("%s has its own input and settings, so --%s cannot be given with it", path, f.Name)
		}
	})
	return err
}
