package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/sfs/evaluation"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/metrics"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// evaluateFlags holds the flags of chiaro evaluate.
type evaluateFlags struct {
	spec                    input.Spec
	outputDirectory         string
	alignments, measureKeys []string
	omitInput               bool
	overwrite               *bool
	printFormats            []*bool // by index in metrics.Formats
}

func newEvaluateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evaluate (--truth FILE --camera CAMERA [NAME=]DEPTH... | DATASET [NAME=]RESULT_DIRECTORY...)",
		Short: "Score the depths of any methods against a true depth",
		Long: "Score depth files against a true depth, or directories of results against a data set with true depths.\n" +
			"All methods are scored over the same pixels: those where the truth and every method have a depth.",
		Example: "  chiaro evaluate --truth truth.npy --camera camera.json input=depth.png chiaro=result/depth.npy\n" +
			"  chiaro evaluate dataset/ chiaro=refined/ bilateral=baseline/ --out scores",
	}
	f, flags := new(evaluateFlags), cmd.Flags()
	flags.StringVar(&f.spec.Truth, "truth", "", "`FILE` of true depth; without it the first argument is a data set")
	flags.StringVar(&f.spec.Camera, "camera", "", "the camera: a `FILE`, or fx,fy,cx,cy in pixels")
	flags.StringVar(&f.spec.CameraSize, "camera-size", "", "the resolution `WxH` that the camera was made for")
	flags.StringVar(&f.spec.DepthUnit, "depth-unit", "", "`UNIT` of integer depth files: m, cm, mm or metres per count")
	flags.StringVar(&f.spec.Mask, "mask", "", "`FILE` that is not black where pixels are to be scored")
	flags.StringArrayVar(&f.alignments, "align", nil, "fit each depth, or the named one, to the truth first: `[NAME=]"+strings.Join(metrics.ListAlignments(), "|")+"`")
	flags.StringSliceVar(&f.measureKeys, "measures", nil, "the `KEYS` of the columns, such as normal_mean_degrees,rmse_mm (default: all)")
	flags.BoolVar(&f.omitInput, "no-input", false, "leave out the row of a data set's own depth")
	for _, format := range metrics.Formats {
		f.printFormats = append(f.printFormats, flags.Bool(format.Name, false, "print the table as "+format.Name))
	}
	flags.StringVarP(&f.outputDirectory, "out", "o", "", "the `DIR` for scores.csv, .json, .md and .tex, and a data set's frames.csv and .json")
	f.overwrite = addOverwriteFlag(flags)
	cmd.RunE = f.run
	return cmd
}

func (f *evaluateFlags) run(cmd *cobra.Command, args []string) error {
	isDataset := f.spec.Truth == ""
	switch {
	case len(args) == 0:
		return errors.New("evaluate needs depth files with --truth and --camera, or a data set and directories of results")
	case !isDataset && f.spec.Camera == "":
		return errors.New("evaluate needs --camera, since normals and footprints depend on it")
	case isDataset && !isDirectory(args[0]):
		return fmt.Errorf("%s is not the directory of a data set; to score single files, give --truth and --camera", args[0])
	}
	printTable, err := f.selectPrinter()
	if err != nil {
		return err
	}
	var summary, frames metrics.Table
	if summary.Measures, err = parseMeasures(f.measureKeys); err != nil {
		return err
	}
	files := f.listFiles(&summary, &frames, isDataset)
	writer := export.Writer{Overwrite: *f.overwrite}
	if err := writer.Check(files...); err != nil {
		return err
	}
	var incomplete error
	if isDataset {
		scores, err := f.evaluateDataset(cmd, args[0], args[1:])
		if err != nil {
			return err
		}
		if summary.Rows, frames.Rows = scores.Means, scores.Frames; scores.Failures != nil {
			incomplete = fmt.Errorf("%d frames could not be scored, and are left out for every method", len(scores.Failures))
		}
	} else if summary.Rows, err = f.evaluateFiles(cmd, args); err != nil {
		return err
	}
	if err := printTable(summary, cmd.OutOrStdout()); err != nil {
		return err
	}
	if err := writer.Write(cmd.Context(), files...); err != nil {
		return err
	}
	if files != nil {
		cmd.PrintErrln("Wrote", f.outputDirectory)
	}
	return incomplete
}

func (f *evaluateFlags) selectPrinter() (func(metrics.Table, io.Writer) error, error) {
	printTable, selected := metrics.Table.WriteText, ""
	for i, format := range metrics.Formats {
		if !*f.printFormats[i] {
			continue
		}
		if selected != "" {
			return nil, fmt.Errorf("--%s and --%s exclude each other; --out DIR writes every format", selected, format.Name)
		}
		printTable, selected = format.Write, format.Name
	}
	return printTable, nil
}

func parseMeasures(keys []string) (measures []metrics.Measure, err error) {
	for i, key := range keys {
		measure, found := metrics.FindMeasure(strings.TrimSpace(key))
		if !found {
			var known []string
			for _, m := range metrics.Measures {
				known = append(known, m.Key)
			}
			return nil, fmt.Errorf("--measures: %q is not one of %s", key, strings.Join(known, ", "))
		}
		if slices.Index(keys, key) == i {
			measures = append(measures, measure)
		}
	}
	return measures, nil
}

// listFiles returns the files of --out, which read the tables when they are written.
func (f *evaluateFlags) listFiles(summary, frames *metrics.Table, isDataset bool) (files []export.File) {
	if f.outputDirectory == "" {
		return nil
	}
	add := func(name string, table *metrics.Table, format metrics.Format) {
		files = append(files, export.File{Path: filepath.Join(f.outputDirectory, name+format.Extension), Write: func(w io.Writer) error { return format.Write(*table, w) }})
	}
	for _, format := range metrics.Formats {
		if add("scores", summary, format); isDataset && (format.Name == "csv" || format.Name == "json") {
			add("frames", frames, format)
		}
	}
	return files
}

// applyAlignments sets each source's alignment from --align, where a named one wins over a general one.
func (f *evaluateFlags) applyAlignments(sources []evaluation.Source) error {
	byName := map[string]metrics.Alignment{}
	for _, text := range f.alignments {
		separator := strings.LastIndexByte(text, '=')
		name, alignment := text[:max(separator, 0)], metrics.Alignment(text[separator+1:])
		if err := alignment.Validate(); err != nil {
			return err
		}
		if name != "" && !slices.ContainsFunc(sources, func(s evaluation.Source) bool { return s.Name == name }) {
			return fmt.Errorf("--align %s: no result is called %q", text, name)
		}
		byName[name] = alignment
	}
	for i, source := range sources {
		sources[i].Alignment = cmp.Or(byName[source.Name], byName[""])
	}
	return nil
}

func (f *evaluateFlags) evaluateFiles(cmd *cobra.Command, args []string) ([]metrics.Row, error) {
	sources, err := evaluation.ParseSources(args)
	if err == nil {
		err = f.applyAlignments(sources)
	}
	if err != nil {
		return nil, err
	}
	rows, report, err := evaluation.EvaluateFiles(cmd.Context(), f.spec, sources)
	if report != nil {
		for _, note := range report.Notes {
			cmd.PrintErrf("%s: %s\n", f.spec.Truth, note)
		}
	}
	return rows, err
}

func (f *evaluateFlags) evaluateDataset(cmd *cobra.Command, directory string, args []string) (*evaluation.DatasetScores, error) {
	sources, err := evaluation.ParseSources(args)
	if err != nil {
		return nil, err
	}
	if !f.omitInput {
		if slices.ContainsFunc(sources, func(s evaluation.Source) bool { return s.Name == evaluation.InputName }) {
			return nil, fmt.Errorf("%q is the name of the data set's own depth; choose another name, or pass --no-input", evaluation.InputName)
		}
		sources = slices.Insert(sources, 0, evaluation.Source{Name: evaluation.InputName})
	}
	if len(sources) == 0 {
		return nil, errors.New("--no-input leaves nothing to score; name a directory of results")
	}
	if err := f.applyAlignments(sources); err != nil {
		return nil, err
	}
	dataset, err := sequence.Open(input.Spec{Folder: directory}.WithDefaults(f.spec))
	if err != nil {
		return nil, err
	}
	meter := newProgress(cmd.ErrOrStderr(), dataset.Len())
	scores, err := evaluation.EvaluateDataset(cmd.Context(), dataset, sources, func() { meter.add(true) })
	if meter.clear(); err != nil {
		return nil, err
	}
	for _, failure := range scores.Failures {
		cmd.PrintErrf("%s is left out: %v\n", failure.Frame, failure.Err)
	}
	if scores.WithoutTruth > 0 {
		cmd.PrintErrf("%d frames have no true depth.\n", scores.WithoutTruth)
	}
	cmd.PrintErrf("Means over %d of %d frames:\n", len(scores.Frames)/len(sources), dataset.Len())
	return scores, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
