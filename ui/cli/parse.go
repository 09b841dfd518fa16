package cli

import (
	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
)

// ParseJobArgs parses the input and settings arguments of chiaro refine, for other front ends.
func ParseJobArgs(args []string) (spec input.Spec, options sfs.Options, backendName string, err error) {
	cmd := new(cobra.Command)
	flags := addJobFlags(cmd)
	if err := cmd.ParseFlags(args); err != nil {
		return spec, options, "", err
	}
	spec, options, err = flags.resolve(cmd.Flags().Args())
	return spec, options, flags.backend, err
}

// ParseExportArgs parses the export flags of chiaro refine and --overwrite, for other front ends.
func ParseExportArgs(args []string) (options export.Options, overwrite bool, err error) {
	cmd := new(cobra.Command)
	parsedOptions, parsedOverwrite := addExportFlags(cmd.Flags()), addOverwriteFlag(cmd.Flags())
	err = cmd.ParseFlags(args)
	return *parsedOptions, *parsedOverwrite, err
}
