package graphfile

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/num/quat"

	"github.com/chiaro/chiaro/sfs/bundle"
	"github.com/chiaro/chiaro/sfs/pose"
)

// graph is a JSON graph. A pointer is a member that must be present.
type graph struct {
	Fx             *float64           `json:"fx"`
	Fy             *float64           `json:"fy"`
	Cx             *float64           `json:"cx"`
	Cy             *float64           `json:"cy"`
	Bf             float64            `json:"bf"`
	K1             float64            `json:"k1,omitzero"`
	K2             float64            `json:"k2,omitzero"`
	Poses          []poseVertex       `json:"pose_vertices"`
	Landmarks      []landmarkVertex   `json:"landmark_vertices"`
	MonocularEdges []edge[[2]float64] `json:"monocular_edges"`
	StereoEdges    []edge[[3]float64] `json:"stereo_edges"`
	DepthEdges     []edge[[3]float64] `json:"depth_edges,omitempty"`
}

// poseVertex maps the world frame to the camera's.
type poseVertex struct {
	ID          *vertexID   `json:"id"`
	Fixed       flag        `json:"fixed"`
	Quaternion  *[4]float64 `json:"q"` // x, y, z, w
	Translation *[3]float64 `json:"t"`
}

type landmarkVertex struct {
	ID       *vertexID   `json:"id"`
	Fixed    flag        `json:"fixed"`
	Position *[3]float64 `json:"Xw"`
}

type edge[M [2]float64 | [3]float64] struct {
	PoseID           *vertexID `json:"vertexP"`
	LandmarkID       *vertexID `json:"vertexL"`
	Measurement      *M        `json:"measurement"`
	Information      *float64  `json:"information"`
	DepthInformation *float64  `json:"depth_information,omitzero"`
}

// vertexID is an integer, which is also read from a number such as 7.0, as NumPy writes it.
type vertexID int64

func (id *vertexID) UnmarshalJSON(text []byte) error {
	integer, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		value, err := strconv.ParseFloat(string(text), 64)
		if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
			return fmt.Errorf("%.20s is not an integer", text)
		}
		integer = int64(value)
	}
	*id = vertexID(integer)
	return nil
}

// flag is written as 0 or 1, and also read from false or true.
type flag uint8

func (f *flag) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "0", "0.0", "false":
		*f = 0
	case "1", "1.0", "true":
		*f = 1
	default:
		return fmt.Errorf("%.20s is not 0, 1, false or true", text)
	}
	return nil
}

func (v *poseVertex) getCameraToWorld() pose.Pose {
	q := v.Quaternion
	return pose.FromQuaternion(quat.Number{Imag: q[0], Jmag: q[1], Kmag: q[2], Real: q[3]}, *v.Translation).Inverse()
}

// idIndex maps the ids of one kind of vertex to their indices.
type idIndex map[vertexID]int32

func (index idIndex) add(id vertexID) error {
	if first, exists := index[id]; exists {
		return fmt.Errorf("id %d is also that of entry %d", id, first)
	}
	index[id] = int32(len(index))
	return nil
}

// convertEach converts the entries of a list, and names the first that fails by its JSON pointer.
func convertEach[T any](name string, entries []T, convert func(*T) error) error {
	for i := range entries {
		if err := convert(&entries[i]); err != nil {
			return fmt.Errorf("/%s/%d: %w", name, i, err)
		}
	}
	return nil
}

// graphConverter fills a problem from a graph's lists.
type graphConverter struct {
	problem          bundle.Problem
	poses, landmarks idIndex
}

func (c *graphConverter) addPose(v *poseVertex) error {
	if v.ID == nil || v.Quaternion == nil || v.Translation == nil {
		return errors.New(`a pose needs "id", "q" and "t"`)
	}
	if *v.Quaternion == [4]float64{} {
		return errors.New(`the quaternion "q" is zero`)
	}
	c.problem.Poses = append(c.problem.Poses, bundle.Pose{CameraToWorld: v.getCameraToWorld(), Fixed: v.Fixed != 0})
	return c.poses.add(*v.ID)
}

func (c *graphConverter) addLandmark(v *landmarkVertex) error {
	if v.ID == nil || v.Position == nil {
		return errors.New(`a landmark needs "id" and "Xw"`)
	}
	c.problem.Landmarks = append(c.problem.Landmarks, bundle.Landmark{Position: *v.Position, Fixed: v.Fixed != 0})
	return c.landmarks.add(*v.ID)
}

func (c *graphConverter) addEdges[M [2]float64 | [3]float64](name string, kind bundle.Kind, edges []edge[M]) error {
	return convertEach(name, edges, func(e *edge[M]) error {
		if e.PoseID == nil || e.LandmarkID == nil || e.Measurement == nil || e.Information == nil {
			return errors.New(`an edge needs "vertexP", "vertexL", "measurement" and "information"`)
		}
		if (kind == bundle.Depth) != (e.DepthInformation != nil) {
			return errors.New(`"depth_information" belongs in every depth edge, and in no other`)
		}
		o := bundle.Observation{Kind: kind, Information: *e.Information}
		var exists bool
		if o.Pose, exists = c.poses[*e.PoseID]; !exists {
			return fmt.Errorf("no pose has the id %d", *e.PoseID)
		}
		if o.Landmark, exists = c.landmarks[*e.LandmarkID]; !exists {
			return fmt.Errorf("no landmark has the id %d", *e.LandmarkID)
		}
		for i := range len(*e.Measurement) {
			o.Measurement[i] = (*e.Measurement)[i]
		}
		if kind == bundle.Depth {
			o.DepthInformation = *e.DepthInformation
		}
		c.problem.Observations = append(c.problem.Observations, o)
		return nil
	})
}

func decodeGraph(r io.Reader) (*File, error) {
	// An unknown member may be a misspelt list of edges, and would be lost on writing.
	g := new(graph)
	if err := json.UnmarshalRead(r, g, json.RejectUnknownMembers(true), json.WithUnmarshalers(json.UnmarshalFromFunc(rejectNull))); err != nil {
		return nil, describeJSONError(err)
	}
	if g.Fx == nil || g.Fy == nil || g.Cx == nil || g.Cy == nil {
		return nil, errors.New(`a JSON graph needs "fx", "fy", "cx" and "cy"`)
	}
	if g.Bf == 0 && len(g.StereoEdges) > 0 {
		return nil, errors.New(`stereo edges need "bf", the baseline times fx`)
	}
	c := graphConverter{poses: make(idIndex, len(g.Poses)), landmarks: make(idIndex, len(g.Landmarks))}
	c.problem.Cameras = []bundle.Camera{{Fx: *g.Fx, Fy: *g.Fy, Cx: *g.Cx, Cy: *g.Cy, K1: g.K1, K2: g.K2, Bf: g.Bf}}
	c.problem.Observations = make([]bundle.Observation, 0, len(g.MonocularEdges)+len(g.StereoEdges)+len(g.DepthEdges))
	if err := cmp.Or(
		convertEach("pose_vertices", g.Poses, c.addPose),
		convertEach("landmark_vertices", g.Landmarks, c.addLandmark),
		c.addEdges("monocular_edges", bundle.Monocular, g.MonocularEdges),
		c.addEdges("stereo_edges", bundle.Stereo, g.StereoEdges),
		c.addEdges("depth_edges", bundle.Depth, g.DepthEdges),
	); err != nil {
		return nil, err
	}
	return &File{c.problem, g}, nil
}

// rejectNull keeps null, which JavaScript writes for NaN, from being read as 0.
func rejectNull(decoder *jsontext.Decoder, _ *float64) error {
	if decoder.PeekKind() == 'n' {
		return errors.New("null is not a number")
	}
	return errors.ErrUnsupported // the default decoding follows
}

// describeJSONError words a mismatch between the text and the graph without Go's type names.
func describeJSONError(err error) error {
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return fmt.Errorf("the file is not valid JSON: %w", err)
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%q is not a member of a JSON graph", mismatch.JSONPointer)
	case mismatch.Err != nil:
		return fmt.Errorf("%s: %w", mismatch.JSONPointer, mismatch.Err)
	}
	return fmt.Errorf("%s has the wrong JSON type", mismatch.JSONPointer)
}

func (*graph) getExtension() string { return ".json" }

func (*graph) getSupportedIntrinsics() int32 {
	return bundle.FreeFocal | bundle.FreeAspect | bundle.FreePrincipalPoint | bundle.FreeDistortion
}

func (g *graph) write(w io.Writer, p *bundle.Problem) error {
	out, camera := *g, p.Cameras[0]
	out.Fx, out.Fy, out.Cx, out.Cy, out.K1, out.K2 = &camera.Fx, &camera.Fy, &camera.Cx, &camera.Cy, camera.K1, camera.K2
	out.Poses, out.Landmarks = slices.Clone(g.Poses), slices.Clone(g.Landmarks)
	for i := range out.Poses {
		if v := &out.Poses[i]; v.getCameraToWorld() != p.Poses[i].CameraToWorld {
			worldToCamera := p.Poses[i].CameraToWorld.Inverse()
			q := worldToCamera.Quaternion()
			v.Quaternion, v.Translation = &[4]float64{q.Imag, q.Jmag, q.Kmag, q.Real}, &worldToCamera.T
		}
	}
	for i := range out.Landmarks {
		out.Landmarks[i].Position = &p.Landmarks[i].Position
	}
	return json.MarshalEncode(jsontext.NewEncoder(w), &out)
}
