package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const completionsAnnotation = "chiaro-completions"

// setCompletions declares the values that the shell offers for a flag.
func setCompletions(cmd *cobra.Command, flagName string, values []string) {
	_ = cmd.Flags().SetAnnotation(flagName, completionsAnnotation, values) // it fails only for an undeclared flag
}

// registerCompletions passes the declared values to cobra, which keeps them and their flags in a global
// table for good. Only [Run] may call it, or a program that parses flags repeatedly would leak.
func registerCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if values, found := flag.Annotations[completionsAnnotation]; found {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // each flag is visited once
		}
	})
	for _, child := range cmd.Commands() {
		registerCompletions(child)
	}
}
