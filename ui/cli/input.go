package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
)

// inputFlags holds the values of the INPUT flags.
type inputFlags struct{ given input.Spec }

// addInputFlags declares one flag for each field of an input, except the omitted ones.
func addInputFlags(flags *pflag.FlagSet, omitted ...string) *inputFlags {
	f := new(inputFlags)
	for _, field := range input.Fields {
		switch {
		case slices.Contains(omitted, field.Name):
		case field.Value(&f.given) == &f.given.Bind:
			flags.Func(field.Name, field.Help, func(entry string) error {
				f.given.Bind = strings.TrimPrefix(f.given.Bind+input.BindSeparator+entry, input.BindSeparator)
				return nil
			})
		case field.File:
			flags.Var((*fileValue)(field.Value(&f.given)), field.Name, field.Help)
		default:
			flags.StringVar(field.Value(&f.given), field.Name, "", field.Help)
		}
	}
	return f
}

// fileValue is a string flag that rejects a second, different value, which would silently drop the first.
type fileValue string

func (v *fileValue) String() string { return string(*v) }

func (v *fileValue) Type() string { return "string" }

func (v *fileValue) Set(text string) error {
	if *v != "" && string(*v) != text {
		return fmt.Errorf("the flag is given twice, first as %s; it takes one value", *v)
	}
	*v = fileValue(text)
	return nil
}

// spec returns the input that the flags and the arguments name. The arguments are a directory or an
// archive, or files whose roles are recognised.
func (f *inputFlags) spec(args []string) (input.Spec, error) {
	if len(args) == 0 {
		return f.given, nil
	}
	if stat, err := os.Stat(args[0]); len(args) == 1 && err == nil && (stat.IsDir() || format.IsArchive(args[0])) {
		return input.Spec{Folder: args[0]}.WithDefaults(f.given), nil
	}
	return f.given.Complete(args...)
}
