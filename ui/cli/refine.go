package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
)

func newRefineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "refine [DIRECTORY | FILE...] --out DIR",
		Short: "Refine one frame and write the results, without a window",
		Example: "  chiaro refine frame/ --out result\n" +
			"  chiaro refine --depth depth.png --image image.png --camera 525,525,319.5,239.5 --out result\n" +
			"  chiaro refine --settings result/run.json --shading-weight 2 --out sharper",
	}
	out := cmd.Flags().StringP("out", "o", "", "the `DIR` that receives depth.npy, mesh.ply, three maps and run.json")
	overwrite := addOverwriteFlag(cmd.Flags())
	flags, exportOptions := addJobFlags(cmd), addExportFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *out == "" {
			return errors.New("refine needs --out DIR, the directory for its results")
		}
		j, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		result := export.Result{Input: j.Loaded, Options: *exportOptions, Overwrite: *overwrite}
		if err := cmp.Or(result.CheckDirectory(*out), exportOptions.CheckLayers(j.options)); err != nil {
			return err
		}
		cmd.Println(strings.TrimRight(j.Report.String(), "\n"))
		if err := j.refine(cmd, func(s *sfs.Snapshot) error {
			result.Snapshot = s
			return result.WriteDirectory(cmd.Context(), *out)
		}); err != nil {
			return err
		}
		cmd.Println("Wrote", *out)
		return nil
	}
	return cmd
}
