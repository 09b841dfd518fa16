package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/sfs"
)

func newWindowCommand(frontend Frontend) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chiaro [DIRECTORY | FILE...]",
		Short: "Refine a depth map with the shading in an image",
		Long: "Chiaro refines a depth map with the shading in an image of the same view.\n" +
			"Without a command it opens the window: on your files, on a saved .chiaro state, or on the built-in sample.",
		Example: "  chiaro\n  chiaro frame/\n  chiaro --depth depth.png --image image.png --camera camera.json",
		Args:    cobra.ArbitraryArgs,
	}
	cmd.Flags().SortFlags = false
	job := addJobFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 1 {
			if _, err := os.Stat(args[0]); errors.Is(err, os.ErrNotExist) && filepath.Base(args[0]) == args[0] && filepath.Ext(args[0]) == "" {
				return fmt.Errorf("%q is neither a command nor a directory (see chiaro --help)", args[0])
			}
		}
		if frontend.OpenWindow == nil {
			return errNoScreen
		}
		config := WindowConfig{Backend: job.backend}
		if job.terms != string(sfs.None) {
			config.TermsPath = job.terms
		}
		if isState(args) {
			if err := checkStateFlags(cmd, args[0], func(string) bool { return false }); err != nil {
				return err
			}
			config.State, args = args[0], nil
		}
		if config.Spec, config.Options, err = job.resolve(args); err != nil {
			return err
		}
		return frontend.OpenWindow(config)
	}
	return cmd
}
