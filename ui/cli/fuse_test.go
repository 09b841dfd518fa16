package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scan"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

func TestFuseRecordsDepthOnlyFrames(t *testing.T) {
	frames, out := st.TableFrames(3), t.TempDir()
	clear(frames[1].Frame.Image.Values)
	directory := frames.Write(t)
	expectOutput(t, 0, "were refined from their depth alone", "fuse", directory, "--voxel", "0.02", "--smooth-weight", "2", "--out", out)
	text, err := os.ReadFile(filepath.Join(out, "run.json"))
	var record scan.RunRecord
	if err == nil {
		err = json.Unmarshal(text, &record)
	}
	if err != nil || !slices.Contains(record.ListDepthOnlyFrames(), "frame-000001") || record.Fusion.VoxelSize != 0.02 || len(record.Frames) != 3 {
		t.Fatalf("run.json (error %v) is\n%s", err, text)
	}
	repeated := t.TempDir()
	expectOutput(t, 0, "Fused 3 of 3", "fuse", directory, "--voxel", "0.02", "--settings", filepath.Join(out, "run.json"), "--out", repeated)
	if st.ReadResults(t, out)["mesh.ply"] != st.ReadResults(t, repeated)["mesh.ply"] {
		t.Error("the settings in run.json give another mesh")
	}
}

func TestFuseReplacesOnlyItsOwnFiles(t *testing.T) {
	directory := st.TableFrames(2).Write(t)
	args := []string{"fuse", directory, "--no-refine", "--also", "mesh.obj", "--out"}
	for _, name := range []string{"trajectory.txt", "mesh.mtl"} {
		out := t.TempDir()
		st.WriteFiles(t, st.TextFile(filepath.Join(out, name), "the user's"))
		expectOutput(t, 1, name, append(args, out)...)
		expectOutput(t, 0, "Wrote", append(args, out, "--overwrite")...)
	}
	for range 2 {
		expectOutput(t, 0, "Fused 2 of 2", append(args, directory)...)
	}
}

func TestFuseWritesLargeCoordinatesWithEnoughDigits(t *testing.T) {
	offset, frames := [3]float64{500_000, 5_400_000, 80}, st.TableFrames(2)
	fuse := func() map[string]string {
		out := t.TempDir()
		expectOutput(t, 0, "Wrote", "fuse", frames.Write(t), "--no-refine", "--voxel", "0.02", "--ascii", "--also", "mesh.obj,mesh.glb", "--out", out)
		return st.ReadResults(t, out)
	}
	local := fuse()
	for _, f := range frames {
		f.Pose = new(pose.FromTranslation(offset).Mul(*f.Pose))
	}
	moved := fuse()
	for name, marker := range map[string]string{"mesh.ply": "end_header\n", "mesh.obj": "\nv "} {
		var positions [2][3]float64
		for i, files := range []map[string]string{local, moved} {
			_, text, _ := strings.Cut(files[name], marker)
			if _, err := fmt.Sscan(text, &positions[i][0], &positions[i][1], &positions[i][2]); err != nil {
				t.Fatal(err)
			}
		}
		for axis := range offset {
			if !(math.Abs(positions[1][axis]-offset[axis]-positions[0][axis]) < 1e-4) {
				t.Errorf("%s starts at %v with the offset, and at %v without", name, positions[1], positions[0])
			}
		}
	}
	if !strings.Contains(moved["mesh.ply"], "property double x") || !strings.Contains(moved["mesh.glb"], `"translation":[`) || !strings.Contains(local["mesh.ply"], "property float x") {
		t.Error("expected double positions and a node translation with the offset, and float positions without")
	}
}
