package graphfile

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/sfs/bundle"
)

func readSample(t testing.TB, name string) string {
	text, err := os.ReadFile("../../../testdata/bundle/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func decodeText(t *testing.T, text string) *File {
	t.Helper()
	file, err := Decode(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func encodeAndDecode(t *testing.T, file *File) *File {
	t.Helper()
	var text bytes.Buffer
	if err := file.Encode(&text); err != nil {
		t.Fatal(err)
	}
	return decodeText(t, text.String())
}

func TestSamplesHaveExpectedResidualsAndSurviveAdjustment(t *testing.T) {
	for name, expected := range map[string][]float64{"bal.txt": {1, 4, 9}, "graph.json": {1, 2, 4}} {
		text := readSample(t, name)
		file := decodeText(t, text)
		if chi2s := file.Problem.ComputeChi2s(); !floats.EqualApprox(chi2s, expected, 1e-9) {
			t.Errorf("%s: chi2s %v, expected %v", name, chi2s, expected)
		}
		if saved := decodeText(t, "\ufeff\r\n"+strings.ReplaceAll(text, "\n", "\r\n")); !reflect.DeepEqual(saved.Problem, file.Problem) {
			t.Errorf("%s differs with a byte-order mark and CRLF", name)
		}
		file.Problem.Cameras[0].Free = file.SupportedIntrinsics()
		if _, err := bundle.Solve(t.Context(), &file.Problem, bundle.DefaultOptions()); err != nil {
			t.Fatal(err)
		}
		if chi2 := floats.Sum(encodeAndDecode(t, file).Problem.ComputeChi2s()); !(chi2 < 1e-12) {
			t.Errorf("%s: chi2 of the written result is %g", name, chi2)
		}
	}
}

func TestDecodeNamesTheFault(t *testing.T) {
	for _, c := range []struct{ sample, old, replacement, expected string }{
		{"bal.txt", "2 2 3", "cameras 2 3", `"cameras" is not a finite number`},
		{"bal.txt", "2 2 3", "2 200000000 3", "point 3 of 200000000: unexpected EOF"},
		{"bal.txt", "2 2 3", "2 2 3000000000", "observation count 3000000000"},
		{"bal.txt", "1 1 -50", "2 1 -50", "observation 3 of 3: the camera index 2"},
		{"bal.txt", "0.25", "nan", "camera 2 of 2"},
		{"bal.txt", "-10", "-10 4", `"4" follows the last`},
		{"graph.json", `"stereo_edges"`, `"stereo_edge"`, `"/stereo_edge" is not a member`},
		{"graph.json", `"id": 3`, `"id": 7.0`, "/pose_vertices/1: id 7"},
		{"graph.json", `"id": 3`, `"id": 3.5`, "3.5 is not an integer"},
		{"graph.json", `"vertexL": 20`, `"vertexL": 21`, "/depth_edges/0: no landmark has the id 21"},
		{"graph.json", `, "information": 0.5`, ``, "/stereo_edges/0: an edge needs"},
		{"graph.json", `400, 412]`, `400]`, "/stereo_edges/0/measurement"},
		{"graph.json", `[0, 0, 0, 1]`, `[0, 0, 0, 0]`, "is zero"},
		{"graph.json", `[1, 2, 5]`, `[1, null, 5]`, "/landmark_vertices/0/Xw/1"},
		{"graph.json", `, "bf": 50`, ``, `need "bf"`},
		{"graph.json", `"fx": 500,`, `"fx": 500`, "not valid JSON"},
	} {
		_, err := Decode(strings.NewReader(strings.Replace(readSample(t, c.sample), c.old, c.replacement, 1)))
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s for %s: error %v, expected one with %q", c.replacement, c.old, err, c.expected)
		}
	}
}

// FuzzDecode expects whatever is accepted to be written back exactly, and to be solved or refused without a panic.
func FuzzDecode(f *testing.F) {
	f.Add(readSample(f, "bal.txt"))
	f.Add(readSample(f, "graph.json"))
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Decode(strings.NewReader(text))
		if err != nil {
			return
		}
		if again := encodeAndDecode(t, file); !reflect.DeepEqual(again.Problem, file.Problem) {
			t.Fatalf("read %+v, and after writing %+v", file.Problem, again.Problem)
		}
		if _, err := bundle.Solve(t.Context(), &file.Problem, bundle.Options{MaxIterations: 2, MemoryLimit: 1 << 20}); err == nil {
			encodeAndDecode(t, file)
		}
	})
}
