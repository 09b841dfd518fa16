package format

import (
	"math"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/pose"
)

// trajectoryForms each hold one pose: a camera at (1, 2, 3), rotated by 90° about z.
var trajectoryForms = []struct {
	fileName, text string
	key            PoseKey
	declared       bool
}{
	{"quaternion.txt", "1 2 3 0 0 0.70710678 0.70710678\n", ByOrder, false},
	{"tum.txt", "# time tx ty tz qx qy qz qw\n7 1 2 3 0 0 0.70710678 0.70710678\n", ByTime, false},
	{"3x4.txt", "0 -1 0 1 1 0 0 2 0 0 1 3\n", ByOrder, false},
	{"4x4.csv", "0,-1,0,1,1,0,0,2,0,0,1,3,0,0,0,1\n", ByOrder, false},
	{"timed-3x4.txt", "7 0 -1 0 1 1 0 0 2 0 0 1 3\n", ByTime, false},
	{"timed-4x4.txt", "7e0 0 -1 0 1 1 0 0 2 0 0 1 3 0 0 0 1\n", ByTime, false},
	{"stacked.txt", "0 -1 0 1\n1 0 0 2\n0 0 1 3\n0 0 0 1\n", ByOrder, false},
	{"room-traj.txt", "0\t0\t1\n0 -1 0 1\n1 0 0 2\n0 0 1 3\n0 0 0 1\n", ByOrder, false},
	{"odometry.csv", "timestamp, frame, x, y, z, qx, qy, qz, qw, distortion_center_x\n5000.5, 000007, 1, 2, 3, 0, 0, 0.70710678, 0.70710678, \n", ByTime, false},
	{"real-part-first.csv", "q_w;q_x;q_y;q_z;tx;ty;tz\n0,70710678;0;0;0,70710678;1;2;3\n", ByOrder, false},
	{"lowres_wide.traj", "7 0 0 -1.57079633 -2 1 -3\n", ByTime, true},
	{"images.txt", "# two lines per image\n1 0.70710678 0 0 -0.70710678 -2 1 -3 1 a b.jpg\n1.5 2.5 -1 3.5 4.5 7 1.5 2.5 8 3.5 4.5 9\n", ByName, true},
	{"scene_camera.json", `{"7": {"cam_R_w2c": [0,1,0,-1,0,0,0,0,1], "cam_t_w2c": [-2000,1000,-3000]}}`, ByTime, true},
	{"transforms.json", `{"frames": [{"file_path": "a.jpg", "transform_matrix": [[0,1,0,1],[1,0,0,2],[0,0,-1,3],[0,0,0,1]]}]}`, ByName, true},
	{"metadata.json", `{"w": 720, "poses": [[0.70710678, 0.70710678, 0, 0, 1, 2, 3]]}`, ByTime, true},
}

func TestTrajectoryFormatsYieldTheSamePose(t *testing.T) {
	expected, directory := pose.FromRotationVector([3]float64{0, 0, math.Pi / 2}), t.TempDir()
	expected.T = [3]float64{1, 2, 3}
	for _, form := range trajectoryForms {
		for variant, text := range textVariants(form.text) {
			actual, err := new(Reader).ReadTrajectory(testkit.File(t, directory, form.fileName, text))
			if err != nil || len(actual.Poses) != 1 || actual.Key != form.key || actual.ConventionDeclared != form.declared {
				t.Errorf("%s, %s: got %+v, %v", form.fileName, variant, actual, err)
			} else if d := actual.Poses[0].Inverse().Mul(expected); d.TranslationNorm()+d.RotationAngle() > 1e-6 {
				t.Errorf("%s, %s: got %+v", form.fileName, variant, actual.Poses[0])
			}
		}
	}
}

func TestTrajectoryKeepsFloat64AndLostPoses(t *testing.T) {
	actual, err := parseTrajectory("1 nan nan nan nan nan nan nan\n2 5400000.0001 0 0 0 0 0 1\n", ".txt")
	if err != nil || actual.Poses[0].Pose != (pose.Pose{}) || actual.Poses[1].T[0] != 5400000.0001 {
		t.Errorf("got %+v, %v", actual, err)
	}
}

func TestTrajectoryErrorsNameTheLine(t *testing.T) {
	for text, cause := range map[string]string{
		"1 0 0 0 0 0 0 1\n2 0 0 0":                       "line 2 has 4 numbers",
		"1 0 0 0 0 0 0 3\n":                              "line 1: its quaternion has the norm 3",
		"1 2 3 4 5\n":                                    "line 1 has 5 numbers",
		"0 0 1\n1 0 0 0\n0 1 0 0\n":                      "line 1: expected four lines",
		"\nx,y,z,qx,qy,qz,qw\n1,2,3,0\n":                 "line 3: it has only 4 columns",
		"x,y,z,qx,qy,qz,qw\n# note\n#REF!,2,3,0,0,0,1\n": `line 3: column "x"`,
		"a,b,qw\n": `no column "x"`,
	} {
		if _, err := parseTrajectory(text, ".txt"); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, expected %q", text, err, cause)
		}
	}
}
