package format

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// JSON, YAML and INI are parsed into one tree, in which cameras are found by their keys at any depth.
// That covers Open3D, ROS, OpenCV, Kalibr, RealSense, ORB-SLAM, BOP, Polycam and MoGe.

var (
	cStyleComment = lazy.Regexp(`(?m)(?:^|[ \t])//.*`)
	// nonYAMLLine matches OpenCV's malformed directive and INI section headings.
	nonYAMLLine = lazy.Regexp(`(?im)^%YAML.*|^\[[A-Za-z ]+\][ \t]*$`)
	assignment  = lazy.Regexp(`(?m)^([ \t]*[\w.]+)(?:[ \t]*=[ \t]*(.)|[ \t]*:[ \t]*([-+.\d\["']))`)
	// bareKey matches a line such as "fx 525" or "fx,525".
	bareKey       = lazy.Regexp(`(?m)^([a-zA-Z_]\w*)[ \t,;]+([-+.\d][-+.\deE]*)[ \t]*$`)
	focalKey      = lazy.Regexp(`^(.*[._])?fx(_.*)?$`)
	distortionKey = lazy.Regexp(`^dist(?:ortion)?_?(?:co|par|vec|mat)\w*$`)
)

// The lower-case keys of each value, in order of preference.
var (
	matrixKeys     = []string{"intrinsic_matrix", "camera_matrix", "cameramatrix", "cam_k", "k", "intrinsics", "intrinsic", "mtx"}
	distortionKeys = []string{"distortion_coefficients", "distortion_coeffs", "dist_coeffs", "distcoeffs", "distortion", "coeffs", "dist", "kc", "d"}
	modelKeys      = []string{"distortion_model", "model", "camera.type", "camera_model"}
	fisheyeKeys    = []string{"fisheye_model", "fisheye", "is_fisheye"}
	widthKeys      = []string{"width", "image_width", "xres", "w"}
	heightKeys     = []string{"height", "image_height", "yres", "h"}
	sizeKeys       = []string{"resolution", "image_size"}
	unitKeys       = []string{"depth_scale", "depth_units", "depthmapfactor", "rgbd.depthmapfactor", "png_depth_scale"}
)

const maxNestingDepth = 8

func parseKeyed(text string) (cameras []Calibration, err error) {
	root, err := parseTree(text)
	if err != nil {
		return nil, err
	}
	err = findCameras(root, nil, "", 0, &cameras)
	return cameras, err
}

func parseTree(text string) (*yaml.Node, error) {
	text = strings.NewReplacer("\t", "  ", "\u00a0", " ", "\x1a", "").Replace(text)
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return nil, errors.New("it appears to be XML, which is not read; save the calibration as YAML or JSON")
	}
	if isINI(text) {
		file, err := parseINI(text)
		if err != nil {
			return nil, err
		}
		return iniToYAML(file), nil
	}
	text = nonYAMLLine().ReplaceAllString(cStyleComment().ReplaceAllString(text, ""), "")
	text = bareKey().ReplaceAllString(assignment().ReplaceAllString(text, "$1: $2$3"), "$1: $2")
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		formatName := "YAML"
		if isJSONObject(text) {
			formatName = "JSON"
		}
		return nil, fmt.Errorf("it appears to be %s, but is truncated or malformed: %s", formatName, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return &root, nil
}

// keyScope is the keys of one mapping. A camera's keys may have a prefix and a suffix, as in "Camera.fx"
// and "fx_rgb".
type keyScope struct {
	keys           map[string]*yaml.Node
	prefix, suffix string
	parent         *keyScope
	err            error // for the first value that was not numeric
}

func newKeyScope(mapping *yaml.Node, parent *keyScope) (*keyScope, error) {
	s := &keyScope{keys: map[string]*yaml.Node{}, parent: parent}
	if mapping.Kind != yaml.MappingNode {
		return s, nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := strings.ToLower(pair[0].Value)
		if previous := s.keys[key]; previous != nil && previous.Value != pair[1].Value && previous.Kind == pair[1].Kind {
			return nil, withLineNumber(pair[0], fmt.Errorf("%.30q is given twice", pair[0].Value))
		}
		s.keys[key] = pair[1]
	}
	return s, nil
}

// withLineNumber adds the node's line number, which nodes from INI lack.
func withLineNumber(node *yaml.Node, err error) error {
	if node.Line == 0 {
		return err
	}
	return fmt.Errorf("line %d: %w", node.Line, err)
}

func findCameras(node *yaml.Node, parent *keyScope, path string, nestingDepth int, cameras *[]Calibration) error {
	if nestingDepth > maxNestingDepth {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		for i, child := range node.Content {
			name := path
			if len(node.Content) > 1 && child.Kind == yaml.MappingNode {
				name = fmt.Sprintf("%s[%d]", path, i)
			}
			if err := findCameras(child, parent, name, nestingDepth+1, cameras); err != nil {
				return err
			}
		}
		return nil
	}
	s, err := newKeyScope(node, parent)
	if err != nil {
		return err
	}
	var cameraScopes []keyScope
	for pair := range slices.Chunk(node.Content, 2) {
		if match := focalKey().FindStringSubmatch(strings.ToLower(pair[0].Value)); match != nil {
			cameraScopes = append(cameraScopes, keyScope{keys: s.keys, prefix: match[1], suffix: match[2], parent: parent})
		}
	}
	if cameraScopes == nil && (s.findMatrix() != nil || s.keys["fov_x"] != nil) {
		cameraScopes = []keyScope{*s}
	}
	for _, scope := range cameraScopes {
		found, err := scope.readCameras(strings.Trim(path+"."+scope.prefix+scope.suffix, "._"))
		if err != nil {
			return withLineNumber(node, err)
		}
		*cameras = append(*cameras, found...)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if err := findCameras(pair[1], s, fmt.Sprintf("%s.%.60s", path, pair[0].Value), nestingDepth+1, cameras); err != nil {
			return err
		}
	}
	return nil
}

// find returns the value of the first name that is present, or nil.
func (s *keyScope) find(names ...string) *yaml.Node {
	for _, name := range names {
		if node := cmp.Or(s.keys[s.prefix+name+s.suffix], s.keys[name], s.keys["camera."+name]); node != nil && node.Tag != "!!null" {
			return node
		}
	}
	return nil
}

// findInherited is find, and also searches the enclosing mappings.
func (s *keyScope) findInherited(names ...string) *yaml.Node {
	if node := s.find(names...); node != nil || s.parent == nil {
		return node
	}
	return s.parent.findInherited(names...)
}

// sequenceNode returns node if it is a short list, or the list under its key "data" as in ROS and OpenCV.
func sequenceNode(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if strings.EqualFold(pair[0].Value, "data") {
				node = pair[1]
			}
		}
	}
	if node == nil || node.Kind != yaml.SequenceNode || len(node.Content) > 16 || len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode {
		return nil
	}
	return node
}

func (s *keyScope) findMatrix() *yaml.Node {
	for _, key := range matrixKeys {
		if node := sequenceNode(s.keys[key]); node != nil {
			return node
		}
	}
	return nil
}

// numbers returns all numbers under a node, which may be nil.
func (s *keyScope) numbers(node *yaml.Node) []float64 {
	if node == nil {
		return nil
	}
	values, err := ParseNumbers(node.Value)
	s.err = cmp.Or(s.err, err)
	for _, child := range node.Content {
		values = append(values, s.numbers(child)...)
	}
	return values
}

// number returns a node's single number, or 0 for nil.
func (s *keyScope) number(node *yaml.Node) float64 {
	if node == nil {
		return 0
	}
	values, err := ParseNumbers(node.Value)
	if len(values) != 1 {
		s.err = cmp.Or(s.err, err, fmt.Errorf("%.20q is not one number; write decimals with a point", node.Value))
		return 0
	}
	return values[0]
}

func (s *keyScope) readCameras(name string) ([]Calibration, error) {
	c := Calibration{Name: name}
	matrix := s.numbers(s.findMatrix())
	if fx := s.keys[s.prefix+"fx"+s.suffix]; fx != nil {
		matrix = nil
		for _, node := range []*yaml.Node{fx, s.find("fy"), s.find("cx", "ppx"), s.find("cy", "ppy")} {
			if node == nil {
				return nil, errors.New("it has fx, but not all of fy, cx and cy")
			}
			matrix = append(matrix, s.number(node))
		}
	} else if s.findMatrix() == nil {
		return s.readFieldOfView(name)
	}
	size := []float64{s.number(s.findInherited(widthKeys...)), s.number(s.findInherited(heightKeys...))}
	if node := sequenceNode(s.findInherited(sizeKeys...)); node != nil && size[0] == 0 {
		size = append(s.numbers(node), 0, 0)
	}
	model := s.readModel()
	coefficients, skew := s.readDistortion(model), s.number(s.find("skew"))
	if c.Unit = s.readUnit(); s.err != nil {
		return nil, s.err
	}
	if err := c.setMatrix(matrix); err != nil {
		return nil, err
	}
	if size[0] != 0 || size[1] != 0 {
		if err := c.setSize(size[0], size[1]); err != nil {
			return nil, err
		}
	}
	if skew != 0 {
		c.Distortion.Skew = skew / c.Fx
	}
	if err := c.Distortion.setCoefficients(model, coefficients); err != nil {
		return nil, err
	}
	return s.applyCameraInfo(c)
}

// readFieldOfView reads MoGe's fov.json: fov_x and optionally fov_y, in degrees.
func (s *keyScope) readFieldOfView(name string) ([]Calibration, error) {
	var focal [2]float64
	for axis, key := range []string{"fov_x", "fov_y"} {
		if node := s.find(key); node != nil {
			degrees := s.number(node)
			if degrees <= math.Pi || degrees >= 175 { // smaller values are probably radians
				return nil, cmp.Or(s.err, fmt.Errorf("%s is %g, expected degrees between 4 and 175", key, degrees))
			}
			focal[axis] = 0.5 / math.Tan(degrees*math.Pi/360)
		}
	}
	return []Calibration{{Camera: sfs.Camera{Fx: focal[0], Fy: focal[1], Cx: 0.5, Cy: 0.5}, Name: name, Normalised: true}}, nil
}

func (s *keyScope) readModel() string {
	if node := s.find(fisheyeKeys...); node != nil && slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(node.Value)) {
		return "fisheye"
	}
	if node := s.find(modelKeys...); node != nil {
		return node.Value
	}
	return ""
}

func (s *keyScope) readDistortion(model string) (coefficients []float64) {
	node := sequenceNode(s.find(distortionKeys...))
	if node == nil && s.prefix+s.suffix == "" {
		for _, key := range slices.Sorted(maps.Keys(s.keys)) {
			if node == nil && distortionKey().MatchString(key) {
				node = sequenceNode(s.keys[key])
			}
		}
	}
	if node != nil {
		return s.numbers(node)
	}
	names := []string{"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"}
	if isFisheye(model) {
		names = []string{"k1", "k2", "k3", "k4"}
	}
	for _, name := range names {
		coefficients = append(coefficients, s.number(s.find(name)))
	}
	return coefficients
}

// readUnit returns the metres per count, or 0. depth_scale has three meanings whose usual ranges do not
// overlap: Open3D's divides to give metres, RealSense's multiplies to give metres, and BOP's multiplies
// to give millimetres.
func (s *keyScope) readUnit() float64 {
	scale := s.number(s.findInherited(unitKeys...))
	if node := s.find("scale"); scale == 0 && node != nil {
		// Replica's counts per metre. A smaller "scale" is that of the image.
		if values, _ := ParseNumbers(node.Value); len(values) == 1 && values[0] >= 100 {
			scale = values[0]
		}
	}
	switch {
	case scale <= 0:
		return 0
	case s.keys["cam_k"] != nil || scale > 0.01 && scale < 100:
		return scale / 1000
	case scale >= 100:
		return 1 / scale
	}
	return scale
}
