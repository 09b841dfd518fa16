package cli

import (
	"archive/zip"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/manifest"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enterVersion1Directory changes to a copy of small generated inputs (frame, sequence, collection)
// and of what the first release wrote from them.
func enterVersion1Directory(t *testing.T) {
	archive, err := zip.OpenReader("../../testdata/results-v1.zip")
	requireNoError(t, err)
	directory := t.TempDir()
	requireNoError(t, os.CopyFS(directory, archive))
	requireNoError(t, archive.Close())
	t.Chdir(directory)
}

// expectCommand runs a command line that has no quoted arguments.
func expectCommand(t *testing.T, expectedStatus int, expectedText, line string) {
	t.Helper()
	expectOutput(t, expectedStatus, expectedText, strings.Fields(line)...)
}

func listNames(t *testing.T, directory string) string {
	return strings.Join(slices.Sorted(maps.Keys(st.ReadResults(t, directory))), " ")
}

func readRunRecord(t *testing.T, directory string) *export.RunRecord {
	t.Helper()
	record, err := export.ReadRunRecord(filepath.Join(directory, export.RunFile))
	requireNoError(t, err)
	return record
}

func TestUserFilesAreReplacedOnlyWithOverwrite(t *testing.T) {
	for line, paths := range map[string][]string{
		"refine collection/0 --iterations 1 --out collection/0":         {"collection/0/normals.png", "collection/0/shading.png"},
		"refine collection/0 --iterations 1 --also camera.json --out a": {"a/camera.json", "a/mesh.ply"},
		"batch collection --out collection":                             {"collection/0/albedo.png", "collection/1/normals.png"},
		"fuse sequence --no-refine --out sequence":                      {"sequence/mesh.ply"},
		"fuse sequence --no-refine --out a":                             {"a/trajectory.txt"},
		"render collection/0 --iterations 1 --out table.csv":            {"table.csv"},
		"evaluate sequence --out a":                                     {"a/scores.tex"},
	} {
		t.Run(line, func(t *testing.T) {
			enterVersion1Directory(t)
			for _, path := range paths {
				st.WriteFiles(t, st.TextFile(path, "the user's"))
			}
			before := st.ReadResults(t, ".")
			status, stdout, stderr := runCommand(t.Context(), strings.Fields(line)...)
			if status != 1 || !strings.Contains(stderr, strings.Join(paths, ", ")) || !strings.Contains(stderr, "--overwrite") ||
				strings.Contains(stdout, "Refined") || strings.Contains(stdout, "Fused") || !maps.Equal(st.ReadResults(t, "."), before) {
				t.Fatalf("status %d, or files changed:\n%s%s", status, stdout, stderr)
			}
			expectCommand(t, 0, "Wrote", line+" --overwrite")
			expectCommand(t, 0, "Wrote", line)
		})
	}
}

func TestEditedResultBelongsToUser(t *testing.T) {
	enterVersion1Directory(t)
	const line = "refine collection/0 --iterations 1 --out "
	expectCommand(t, 0, "Wrote", line+"a")
	requireNoError(t, os.CopyFS("copy", os.DirFS("a")))
	expectCommand(t, 0, "Wrote", line+"copy")
	mesh, err := os.ReadFile("a/mesh.ply")
	requireNoError(t, err)
	mesh[len(mesh)/2]++
	requireNoError(t, os.WriteFile("a/mesh.ply", mesh, 0o666))
	expectCommand(t, 1, "a/mesh.ply exists", line+"a")
	expectCommand(t, 0, "Wrote", line+"a --only depth.npy --iterations 2")
	if names := listNames(t, "a"); names != "depth.npy mesh.ply" {
		t.Errorf("the directory holds %s", names)
	}
}

func TestTwoRunsDoNotMixInOneDirectory(t *testing.T) {
	enterVersion1Directory(t)
	st.WriteFiles(t, st.TextFile("a/notes.txt", "the user's"))
	for _, step := range [][2]string{
		{"refine collection/0 --iterations 1 --only mesh.obj,run.json", "mesh.obj notes.txt run.json"},
		{"refine collection/0 --iterations 1 --only normals.npy", "mesh.obj normals.npy notes.txt run.json"},
		{"refine collection/0 --iterations 2 --only depth.npy", "depth.npy notes.txt"},
		{"refine collection/1 --iterations 2 --only mesh.glb", "mesh.glb notes.txt"},
	} {
		if expectCommand(t, 0, "Wrote", step[0]+" --out a"); listNames(t, "a") != step[1] {
			t.Errorf("after %s the directory holds %s, expected %s", step[0], listNames(t, "a"), step[1])
		}
	}
}

func TestVersion1ResultsAreRecognised(t *testing.T) {
	enterVersion1Directory(t)
	for path := range st.ReadResults(t, ".") {
		name := filepath.Base(path)
		isInput := strings.HasPrefix(path, "sequence") || name == "d.png" || name == "rgb.png" || path == "frame/camera.json" ||
			strings.HasPrefix(path, "collection") && name != "mesh.ply" && name != "batch.csv"
		if !strings.Contains(path, ".records") && path != "sample.png" && manifest.IsOutput(path) == isInput {
			t.Errorf("IsOutput(%s) = %t", path, isInput)
		}
	}
	requireNoError(t, export.Writer{}.Check(export.File{Path: "sample.png"}))
	if (export.Writer{}).Check(export.File{Path: "frame/rgb.png"}) == nil {
		t.Error("a photograph passes for a rendering")
	}
}

func TestCommandsRunAgainOverVersion1Results(t *testing.T) {
	enterVersion1Directory(t)
	expectCommand(t, 1, "shading-weight was 1 and is 2", "batch sequence --shading-weight 2 --out refined")
	expectCommand(t, 0, "Refined 1 of 1", "batch sequence --shard 1/2 --out refined")
	if table := st.ReadResults(t, "refined")["batch.csv"]; strings.Count(table, ",ok,") != 2 {
		t.Errorf("the other shard's row is lost:\n%s", table)
	}
	for range 2 {
		for _, line := range []string{
			"refine --depth frame/d.png --image frame/rgb.png --iterations 3 --out result", "render collection/0 --iterations 3 --out curves.csv --out curves.svg",
			"batch sequence --out refined", "batch sequence --only depth.png --out depths", "batch collection --only mesh.ply --out collection",
			"fuse sequence --also points.ply --out model",
		} {
			expectCommand(t, 0, "Wrote", line)
		}
	}
	if names := listNames(t, "result"); names != "albedo.png depth.npy mesh.ply normals.png run.json shading.png" {
		t.Errorf("the directory holds %s", names)
	}
}

func TestRunRecordFollowsItsDirectory(t *testing.T) {
	enterVersion1Directory(t)
	st.WriteFiles(t, st.TextFile("collection/rig.json", `{"a": {"fx": 41, "fy": 41, "cx": 20, "cy": 15}, "b": {"fx": 50, "fy": 50, "cx": 20, "cy": 15}}`))
	expectCommand(t, 0, "Wrote", "refine collection/0 --camera collection/rig.json#a --iterations 1 --out collection/result")
	expectInputsIn := func(recordDirectory, inputDirectory string) {
		t.Helper()
		expectCommand(t, 0, "fx 41,", "refine --settings "+recordDirectory+"/run.json --out again")
		spec := readRunRecord(t, "again").Input
		if !strings.HasSuffix(spec.Depth, inputDirectory+"/0/depth.png") || !strings.HasSuffix(spec.Camera, inputDirectory+"/rig.json#a") {
			t.Errorf("%s reads %+v, expected files in %s", recordDirectory, spec, inputDirectory)
		}
	}
	requireNoError(t, os.CopyFS("copy", os.DirFS("collection")))
	expectInputsIn("copy/result", "copy")
	requireNoError(t, os.CopyFS("alone", os.DirFS("collection/result")))
	expectInputsIn("alone", "collection")
	requireNoError(t, os.Rename("collection", "moved"))
	expectInputsIn("moved/result", "moved")
	requireNoError(t, os.Symlink("moved/result", "link"))
	expectCommand(t, 0, "Wrote", "refine --settings link/run.json --out link")
	expectInputsIn("link", "moved")
}

func TestChangedCameraIsWritten(t *testing.T) {
	enterVersion1Directory(t)
	loaded, err := input.Load(t.Context(), input.Spec{Folder: "collection/0"})
	requireNoError(t, err)
	st.WriteFiles(t, st.ImageFile("large.png", loaded.Frame.Image.Resize(80, 60)),
		st.TextFile("lens.json", `{"fx": 40, "fy": 40, "cx": 19.5, "cy": 14.5, "k1": 0.1, "k2": 0, "p1": 0, "p2": 0}`))
	for flags, expected := range map[string]string{
		"--out same":                                                     "",
		"--image large.png --out larger":                                 "larger/camera.json",
		"--image large.png --only depth.png --out only":                  "only/camera.json",
		"--camera lens.json --out undistorted":                           "undistorted/camera.json",
		"--image large.png --camera sequence/camera.json --out sequence": "sequence/refined-camera.json",
	} {
		expectCommand(t, 0, "Wrote", "refine collection/0 --iterations 1 --also run.json "+flags)
		if expected == "" {
			if strings.Contains(listNames(t, "same"), "camera") {
				t.Error("an unchanged camera was written")
			}
			continue
		}
		cameras, err := format.ReadCalibrations(expected)
		requireNoError(t, err)
		if record := readRunRecord(t, filepath.Dir(expected)); cameras[0].Camera != record.Camera || cameras[0].Width != record.Width {
			t.Errorf("%s holds %+v, but the result's camera is %+v", expected, cameras[0], record.Camera)
		}
	}
}

func TestEveryLayerExportsAsArray(t *testing.T) {
	enterVersion1Directory(t)
	spec := input.Spec{Folder: "collection/0", Truth: "sequence/frame-0.truth.npy"}
	loaded, err := input.Load(t.Context(), spec)
	requireNoError(t, err)
	options := sfs.DefaultOptions()
	options.Iterations = 2
	snapshot, err := sfs.Refine(t.Context(), loaded.Frame, options, sfs.CPU())
	requireNoError(t, err)
	defer snapshot.Release()
	layers := slices.DeleteFunc(slices.Clone(options.Layers()), func(layer *sfs.Layer) bool { return !snapshot.Has(layer) })
	args := append([]string{"refine", "--backend", "cpu", "--iterations", "2", "--out", "a"}, spec.Args()...)
	for _, layer := range layers {
		args = append(args, "--also", layer.Name+".npy,"+layer.Name+".exr")
	}
	expectOutput(t, 0, "Wrote", args...)
	encode := func(m *sfs.Map) string { // NaN equals NaN in bytes
		var text strings.Builder
		requireNoError(t, format.WriteNPY(&text, m))
		return text.String()
	}
	for _, layer := range layers {
		expected, err := snapshot.Read(layer)
		requireNoError(t, err)
		for _, extension := range []string{".npy", ".exr"} {
			raster, err := format.ReadRaster("a/"+layer.Name+extension, format.DecodeOptions{})
			if requireNoError(t, err); encode(raster.Pixels) != encode(expected) {
				t.Errorf("%s%s differs from the layer", layer.Name, extension)
			}
		}
	}
	expectCommand(t, 1, "needs a true depth", "refine collection/0 --also normal-error.npy --out a")
	expectCommand(t, 1, "has no layer nonsense-residual", "refine collection/0 --also nonsense-residual.npy --out a")
}

func TestOutputsAreNotRecognisedAsInputs(t *testing.T) {
	enterVersion1Directory(t)
	// The first release has already written into frame.
	for directory, expected := range map[string]string{"frame": "d.png", "collection/0": "depth.png"} {
		for range 2 {
			expectCommand(t, 0, "Wrote", "refine "+directory+" --iterations 1 --also depth.exr,truth.npy,input.npy,image.exr,opt --truth sequence/frame-0.truth.npy --out "+directory)
			expectCommand(t, 0, "Wrote", "refine "+directory+" --iterations 1 --out again")
			if spec := readRunRecord(t, "again").Input; filepath.Base(spec.Depth) != expected || spec.Truth != "" {
				t.Errorf("%s is read as %+v", directory, spec)
			}
		}
	}
	expectCommand(t, 0, "Wrote", "refine collection/0 --iterations 1 --out collection/result")
	expectCommand(t, 0, "has 2 frames", "batch collection --iterations 1 --out a")
}
