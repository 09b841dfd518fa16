package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/sfs"
)

func newParametersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "parameters [SETTINGS]",
		Short: "List the energy's constants, which --parameter sets",
		Args:  cobra.NoArgs,
	}
	settings := addSettingsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, _, err := settings.options()
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "NAME\tVALUE\tRANGE\tMEANING") // Flush reports errors
		for _, s := range options.Settings() {
			if s.Group == sfs.ParametersGroup {
				_, _ = fmt.Fprintf(table, "%s\t%s\t%g to %g\t%s\n", s.Name, s.Format(&options), s.Min, s.Max, s.Help)
			}
		}
		return table.Flush()
	}
	return cmd
}
