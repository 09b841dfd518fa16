// Package cli is Chiaro's command line. It imports neither Fyne nor GL: what needs them is handed in
// as a [Frontend].
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command line of the process, and returns its exit status.
func Main(frontend Frontend) int {
	return Run(context.Background(), frontend, os.Args[1:], os.Stdout, os.Stderr)
}

// Run runs one command line, prints its error, and returns its exit status.
func Run(ctx context.Context, frontend Frontend, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand(frontend, args, stdout, stderr)
	registerCompletions(root)
	for _, cmd := range root.Commands() {
		cancelOnInterrupt(cmd)
	}
	switch err := root.ExecuteContext(ctx); {
	case errors.Is(err, context.Canceled):
		_, _ = fmt.Fprintln(stderr, "chiaro: interrupted")
		return 130
	case err != nil:
		_, _ = fmt.Fprintln(stderr, "chiaro:", err)
		return 1
	}
	return 0
}

// Execute runs one command line inside another program: it leaves signals alone and returns the error.
func Execute(ctx context.Context, frontend Frontend, args []string, stdout, stderr io.Writer) error {
	return newRootCommand(frontend, args, stdout, stderr).ExecuteContext(ctx)
}

func newRootCommand(frontend Frontend, args []string, stdout, stderr io.Writer) *cobra.Command {
	root := newWindowCommand(frontend)
	root.Version = getVersion()
	root.SilenceUsage, root.SilenceErrors = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	constructors := map[string]func() *cobra.Command{
		"refine": newRefineCommand, "batch": newBatchCommand, "fuse": newFuseCommand, "adjust": newAdjustCommand,
		"evaluate": newEvaluateCommand, "sweep": newSweepCommand, "parameters": newParametersCommand, "bench": newBenchCommand,
		"render": func() *cobra.Command { return newRenderCommand(frontend) },
		"info":   func() *cobra.Command { return newInfoCommand(frontend) },
	}
	for name, construct := range constructors {
		// Declaring every command's flags would take a millisecond.
		if len(args) == 0 || args[0] == name || constructors[args[0]] == nil {
			root.AddCommand(construct())
		}
	}
	for _, cmd := range root.Commands() {
		cmd.Flags().SortFlags = false
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return root
}

// cancelOnInterrupt makes the first Ctrl-C cancel the command's context, so that it can clean up. A
// second one terminates the process.
func cancelOnInterrupt(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		cmd.SetContext(ctx)
		return run(cmd, args)
	}
}

// Version is set by the linker in a release, and otherwise taken from the module.
var Version string

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); Version == "" && ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return cmp.Or(Version, "(devel)")
}
