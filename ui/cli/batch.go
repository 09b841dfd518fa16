package cli

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/sfs/batch"
	"github.com/chiaro/chiaro/sfs/export"
)

func newBatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "batch DIRECTORY --out DIR",
		Short: "Refine every frame of a data set independently",
		Long: "Refine every frame of a data set independently, and write what chiaro refine would for each.\n" +
			"A bad frame is listed and skipped. A second run refines only the frames that are missing or whose inputs changed.\n" +
			"Where the frames have true depths, it ends with the mean errors before and after.",
		Example: "  chiaro batch sequence/ --out refined\n" +
			"  chiaro batch sequence/ --settings result/run.json --only depth.png --out depths\n" +
			"  parallel chiaro batch sequence/ --shard {}/4 --out refined ::: 1 2 3 4",
	}
	shardText := cmd.Flags().String("shard", "1/1", "refine part `I/N` of the frames, with I from 1 to N or from 0 to N-1")
	flags := addSequenceFlags(cmd, "the `DIR` that receives a directory for each frame, and "+batch.TableFile)
	exportOptions := addExportFlags(cmd.Flags())
	overwrite := addOverwriteFlag(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		shard, err := batch.ParseShard(*shardText)
		if err != nil {
			return err
		}
		j, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		job := batch.Job{Sequence: j.frames, Options: j.options, ExportOptions: *exportOptions, Shard: shard, OutputDirectory: flags.out, Overwrite: *overwrite}
		start, frameCount := time.Now(), len(shard.FrameIndices(j.frames.Len()))
		var reusedCount int
		var failedNames []string
		if err := j.run(frameCount, func() error {
			reusedCount, failedNames, job.Backend = 0, nil, j.Backend
			return job.Run(cmd.Context(), func(result batch.FrameResult) {
				j.report(result.Index, result.Report)
				switch {
				case result.Reused:
					reusedCount++
				case result.Err != nil:
					failedNames = append(failedNames, j.frames.Entries[result.Index].Name)
					j.warn(result.Index, "failed", result.Err)
				}
				j.progress.add(!result.Reused)
			})
		}); err != nil {
			return err
		}
		cmd.Printf("Refined %d of %d frames on %s in %.1f s", frameCount-reusedCount-len(failedNames), frameCount, j.Backend.Name(), time.Since(start).Seconds())
		if reusedCount > 0 {
			cmd.Printf("; %d were done before", reusedCount)
		}
		tablePath := filepath.Join(flags.out, batch.TableFile)
		cmd.Printf(".\nWrote %s\n", tablePath)
		if means, scoredCount := job.ComputeMeans(); scoredCount > 0 {
			cmd.Printf("\nMeans over the %d frames with a true depth:\n", scoredCount)
			if err := means.WriteText(cmd.OutOrStdout()); err != nil {
				return err
			}
		}
		if failedNames != nil {
			return fmt.Errorf("%d of %d frames failed (%s); %s has the errors", len(failedNames), frameCount, export.JoinNames(failedNames), tablePath)
		}
		return nil
	}
	return cmd
}
