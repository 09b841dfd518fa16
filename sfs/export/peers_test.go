package export

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// checkWithOpen3D compares files with the sphere: its size, its faces turned to the camera, and its red
// quarter at the upper left.
func checkWithOpen3D(t *testing.T, r Result, paths ...string) {
	output := testkit.Run(t, testkit.Python(t, "open3d"), append([]string{"testdata/read_with_open3d.py"}, paths...)...)
	lines := strings.Split(output, "found ")[1:]
	if len(lines) != len(paths) {
		t.Fatal(output)
	}
	for i, path := range paths {
		var actual struct {
			Vertices, Faces, BackFacing int
			Low, High, Colour           [3]float64
		}
		if err := json.NewDecoder(strings.NewReader(lines[i])).Decode(&actual); err != nil {
			t.Fatal(err)
		}
		r.Options.Points = strings.Contains(path, "points")
		m, blue := must(r.Mesh()), 100.0/255
		if strings.Contains(path, "glb") {
			blue = format.FromSRGB(blue)
		}
		deviation := math.Abs(actual.Colour[0]-1) + actual.Colour[1] + math.Abs(actual.Colour[2]-blue)
		nearest := must(r.Snapshot.Probe(80, 60, sfs.DepthLayer))[0]
		box := m.bounds()
		for k := range 3 {
			deviation += 1000 * (math.Abs(actual.Low[k]-float64(box[0][k])) + math.Abs(actual.High[k]-float64(box[1][k])))
		}
		if actual.Vertices != len(m.Positions) || actual.Faces != len(m.Faces) || actual.BackFacing != 0 || deviation > 0.01 || math.Abs(actual.High[2]+float64(nearest)) > 1e-6 {
			t.Errorf("%s: found %+v, not %d vertices and %d faces in %v", filepath.Base(path), actual, len(m.Positions), len(m.Faces), box)
		}
	}
}

func writeMeshFiles(t *testing.T, r Result) (paths []string) {
	directory := writeAllOutputs(t, r)
	text := MeshFile(filepath.Join(directory, "text.ply"), must(r.Mesh()), true)
	if err := Write(t.Context(), nil, text); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"mesh.ply", "text.ply", "mesh.obj", "mesh.glb", "points.ply"} {
		paths = append(paths, filepath.Join(directory, name))
	}
	return paths
}

func TestOpen3DReadsMeshes(t *testing.T) {
	t.Parallel()
	r := newSphereResult(t)
	r.Options.Scalars = []string{"trust"}
	checkWithOpen3D(t, r, writeMeshFiles(t, r)...)
}

// MeshLab reads each file and saves what it found.
func TestMeshLabReadsMeshes(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "meshlabserver", "xvfb-run")
	r := newSphereResult(t)
	r.Options.Scalars = []string{"trust"}
	var saved []string
	for _, path := range writeMeshFiles(t, r) {
		if filepath.Ext(path) == ".ply" { // Debian's meshlabserver has no GLB reader, and aborts on any OBJ
			saved = append(saved, path+".ply")
			testkit.Run(t, "xvfb-run", "-a", "meshlabserver", "-i", path, "-o", path+".ply", "-m", "vc", "vn")
		}
	}
	checkWithOpen3D(t, r, saved...)
}

func TestOtherToolsReadDepthFiles(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "exrmaketiled", "pfmtopam", "pngtopam")
	r := newSphereResult(t)
	directory := writeAllOutputs(t, r)
	const script = `
import os, subprocess, sys, numpy as np
os.chdir(sys.argv[1])
def counts(command):
    return np.frombuffer(subprocess.check_output(command, shell=True)[-2 * z.size:], ">u2").reshape(z.shape)
z = np.load("depth.npy")
assert z.dtype == "f4" and z.shape == (121, 161) and z[0, 0] == 0 and 0 < z[60, 80] == z[z > 0].min() < 1
assert abs(counts("pngtopam depth.png") / 5000 - z).max() < 1.01e-4
assert abs(counts("pfmtopam -maxval 5000 depth.pfm") / 5000 - z).max() < 1.01e-4
subprocess.check_call("exrmaketiled -z none -t 161 121 depth.exr plain.exr", shell=True)
assert open("plain.exr", "rb").read().endswith(z.tobytes())
`
	testkit.Run(t, testkit.Python(t, "numpy"), "-c", script, directory)
}
