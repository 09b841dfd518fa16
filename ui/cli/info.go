package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
)

func newInfoCommand(screen Frontend) *cobra.Command {
	return &cobra.Command{
		Use:     "info",
		Short:   "Show the build, the back ends and OpenGL, and why one is unusable",
		Example: "  chiaro info",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			line := func(label, text string, err error) {
				if err != nil {
					text = "unusable: " + err.Error()
				}
				cmd.Printf("%-9s%s\n", label, text)
			}
			line("build", fmt.Sprintf("chiaro %s, %s, %s/%s", getVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH), nil)
			line("cpu", sfs.CPU().Name(), nil)
			cuda, err := gpu.Open()
			line("cuda", fmt.Sprint(cuda), err)
			choice, err := gpu.Choose(gpu.Auto)
			if err != nil {
				return err
			}
			line("auto", choice.Backend.Name(), nil)
			text, err := "", errNoScreen
			if screen.DescribeGL != nil {
				text, err = screen.DescribeGL()
			}
			line("opengl", text, err)
			return nil
		},
	}
}
