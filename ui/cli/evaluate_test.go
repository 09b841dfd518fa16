package cli

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

type scoreRow struct {
	Frame, Name string
	NormalMean  float64 `json:"normal_mean_degrees"`
	RMSE        float64 `json:"rmse_footprints"`
	MAE         float64 `json:"mae_mm"`
}

func runEvaluate(t *testing.T, args ...string) (rows []scoreRow) {
	t.Helper()
	status, stdout, stderr := runCommand(t.Context(), append([]string{"evaluate", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &rows); status != 0 || err != nil {
		t.Fatalf("status %d, %v:\n%s%s", status, err, stdout, stderr)
	}
	if strings.Contains(stderr, "refined") {
		t.Errorf("nothing is refined, but the notes are %q", stderr)
	}
	return rows
}

// writeTransformedTruth writes a frame's true depth as NPY, with transform applied to each value.
func writeTransformedTruth(t *testing.T, frameName, path string, transform func(z float32) float32) *sfs.Map {
	raster, err := format.ReadRaster("sequence/"+frameName+".truth.npy", format.DecodeOptions{})
	requireNoError(t, err)
	for i, z := range raster.Pixels.Values {
		raster.Pixels.Values[i] = transform(z)
	}
	st.WriteFiles(t, export.File{Path: path, Write: func(w io.Writer) error { return format.WriteNPY(w, raster.Pixels) }})
	return raster.Pixels
}

func TestEvaluateScoresFiles(t *testing.T) {
	enterVersion1Directory(t)
	offset := writeTransformedTruth(t, "frame-0", "lr=0.1/depth.npy", func(z float32) float32 { return z + 0.005 })
	writeTransformedTruth(t, "frame-0", "relative.npy", func(z float32) float32 { return 3/z + 1 })
	st.WriteFiles(t, st.DepthFile("counts.png", offset, 5000))
	rows := runEvaluate(t, "--truth", "sequence/frame-0.truth.npy", "--camera", "sequence/camera.json", "--depth-unit", "0.0002", "--align", "relative=inverse",
		"sequence/frame-0.truth.npy", "a=b, 5% & c=lr=0.1/depth.npy", "lr=0.1", "counts.png", "relative.npy")
	for i, expected := range []scoreRow{{Name: "frame-0.truth"}, {Name: "a=b, 5% & c", MAE: 5}, {Name: "lr=0.1", MAE: 5}, {Name: "counts", MAE: 5}, {Name: "relative"}} {
		if rows[i].Name != expected.Name || math.Abs(rows[i].MAE-expected.MAE) > 0.02 {
			t.Errorf("row %d is %+v, expected %+v", i, rows[i], expected)
		}
	}
	if rows[0] != (scoreRow{Name: "frame-0.truth"}) {
		t.Errorf("the truth scores %+v", rows[0])
	}
}

func TestEvaluateScoresDatasetAndAgreesWithBatch(t *testing.T) {
	enterVersion1Directory(t)
	status, batchOutput, stderr := runCommand(t.Context(), "batch", "sequence", "--iterations", "3", "--out", "ours")
	_, evaluateOutput, _ := runCommand(t.Context(), "evaluate", "sequence", "refined=ours")
	if status != 0 || evaluateOutput == "" || !strings.HasSuffix(batchOutput, evaluateOutput) {
		t.Errorf("batch printed\n%s%s\nand evaluate\n%s", batchOutput, stderr, evaluateOutput)
	}
	writeTransformedTruth(t, "frame-0", "other/frame-0.npy", func(z float32) float32 { return z + 0.002 })
	expectCommand(t, 1, "frame-1 is left out: other has no result", "evaluate sequence ours other")
	writeTransformedTruth(t, "frame-1", "other/frame-1.depth.npy", func(z float32) float32 { return z + 0.004 })
	rows := runEvaluate(t, "sequence", "ours", "other", "old=depths", "--out", "scores")
	if len(rows) != 4 || rows[0].Name != "input" || math.Abs(rows[2].MAE-3) > 1e-3 || rows[3].MAE > 10 {
		t.Errorf("the means are %+v", rows)
	}
	files := st.ReadResults(t, "scores")
	if listNames(t, "scores") != "frames.csv frames.json scores.csv scores.json scores.md scores.tex" || strings.Count(files["frames.csv"], "\nframe-1,") != 4 {
		t.Errorf("the files are %q", files)
	}
}

func TestEvaluateReportsMistakes(t *testing.T) {
	enterVersion1Directory(t)
	const files = "--truth sequence/frame-0.truth.npy --camera sequence/camera.json "
	for expected, line := range map[string]string{
		"needs depth files":        "",
		"needs --camera":           "--truth frame/d.png frame/d.png",
		"give --truth":             "frame/d.png",
		"absent.npy: no such file": files + "mine=absent.npy",
		`called "a"`:               files + "a=frame/d.png a=result",
		"frame/rgb.png":            files + "frame/rgb.png",
		"--align must be":          files + "--align best frame/d.png",
		`no result is called "e"`:  files + "--align e=scale frame/d.png",
		"--measures":               files + "--measures psnr frame/d.png",
		"exclude each other":       files + "--json --csv frame/d.png",
		"has a true depth":         "collection",
	} {
		expectCommand(t, 1, expected, "evaluate "+line)
	}
}

// The reference follows the formulas in the manual with NumPy.
func TestEvaluateAgreesWithNumPy(t *testing.T) {
	data := os.Getenv("CHIARO_DATA")
	if data == "" {
		t.Skip("CHIARO_DATA is unset")
	}
	if exec.Command("/usr/bin/python3", "-c", "import numpy").Run() != nil {
		t.Skip("python3-numpy is not installed")
	}
	cases, _ := filepath.Glob(filepath.Join(data, "truth", "*"))
	output, err := exec.Command("/usr/bin/python3", append([]string{"testdata/score_depth.py"}, cases...)...).Output()
	requireNoError(t, err)
	var expected []scoreRow
	if err := json.Unmarshal(output, &expected); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for i, directory := range cases {
		row := runEvaluate(t, "--truth", directory+"/truth.npy", "--camera", directory+"/camera.json", directory+"/depth.npy")[0]
		if math.Abs(row.NormalMean-expected[i].NormalMean) > 1e-6 || math.Abs(row.RMSE-expected[i].RMSE) > 1e-6 {
			t.Errorf("%s scores %+v, expected %+v", directory, row, expected[i])
		}
	}
}
