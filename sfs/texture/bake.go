package texture

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// scoreMargin is the factor by which a view must beat a texel's score to replace its colour. It keeps
// nearly equal views from interleaving.
const scoreMargin = 1.1

// PreparedView is a view with the maps that an atlas needs of it. It does not depend on the atlas, so
// several may be prepared concurrently.
type PreparedView struct {
	*View
	scores, gains, flow *sfs.Map
}

// Prepare scores the view's pixels, and levels and aligns its image with the model's.
func (v *View) Prepare() *PreparedView {
	reliable := v.findReliablePixels()
	return &PreparedView{v, v.computeScores(reliable), v.computeGains(reliable), v.estimateFlow(reliable)}
}

// projector colours charts from one view.
type projector struct {
	PreparedView
	meshToCamera pose.Pose
	// camera maps to [0, 1] across and down the image.
	camera sfs.Camera
}

// AddView colours the texels that the view sees better than all earlier views.
func (a *Atlas) AddView(v *PreparedView) {
	p := projector{PreparedView: *v, meshToCamera: v.Pose.Inverse().Mul(pose.FromTranslation(a.mesh.Origin))}
	width, height := float64(v.Image.Width), float64(v.Image.Height)
	p.camera = sfs.Camera{Fx: v.Camera.Fx / width, Fy: v.Camera.Fy / height, Cx: (v.Camera.Cx + 0.5) / width, Cy: (v.Camera.Cy + 0.5) / height}
	parallel.For(len(a.charts), func(i int) { p.colorChart(a, a.charts[i]) })
}

// toHomogeneous returns, for a vector in the camera's frame, its image position times z, and z.
func (p *projector) toHomogeneous(v [3]float64) r3.Vec {
	return r3.Vec{X: p.camera.Fx*v[0] + p.camera.Cx*v[2], Y: p.camera.Fy*v[1] + p.camera.Cy*v[2], Z: v[2]}
}

// isOutside reports whether all corners of a box lie beyond one side of the view's frustum.
func isOutside(corner r3.Vec, edges [3]r3.Vec) bool {
	for _, inward := range [...]r3.Vec{{X: 1}, {Y: 1}, {X: -1, Z: 1}, {Y: -1, Z: 1}} {
		farthest := r3.Dot(inward, corner)
		for _, edge := range edges {
			farthest += max(r3.Dot(inward, edge), 0)
		}
		if farthest < 0 {
			return true
		}
	}
	return false
}

func (p *projector) colorChart(a *Atlas, c *chart) {
	origin := p.meshToCamera.Apply([3]float64{c.origin.X, c.origin.Y, c.origin.Z})
	var axes [3]r3.Vec
	var normal [3]float64
	for i, axis := range c.axes {
		normal = p.meshToCamera.Rotate([3]float64{axis.X, axis.Y, axis.Z})
		axes[i] = p.toHomogeneous(normal)
	}
	right, down := r3.Scale(a.texelSize, axes[0]), r3.Scale(a.texelSize, axes[1])
	corner := r3.Add(p.toHomogeneous(origin), r3.Add(r3.Scale(c.low.X/a.texelSize-padding, right), r3.Scale(c.low.Y/a.texelSize-padding, down)))
	edges := [3]r3.Vec{r3.Scale(float64(c.width), right), r3.Scale(float64(c.height), down), r3.Scale(c.high.Z-c.low.Z, axes[2])}
	if isOutside(r3.Add(corner, r3.Scale(c.low.Z, axes[2])), edges) {
		return
	}
	chartNormal := [3]float32{float32(normal[0]), float32(normal[1]), float32(normal[2])}
	for y := range c.height {
		rowStart := r3.Add(corner, r3.Scale(float64(y), down))
		for x, height := range c.heights[y*c.width:][:c.width] {
			q := r3.Add(rowStart, r3.Add(r3.Scale(float64(x), right), r3.Scale(float64(height), axes[2])))
			if !(q.X >= 0 && q.Y >= 0 && q.X < q.Z && q.Y < q.Z) { // also for NaN
				continue
			}
			across, down := float32(q.X/q.Z), float32(q.Y/q.Z)
			sample, best := locateSample(p.scores, across, down), &c.scores[y*c.width+x]
			score := sample.interpolate(p.scores.Values)
			if !(score > scoreMargin**best) || !p.isVisible(across, down, float32(q.Z), &chartNormal) {
				continue
			}
			offset := locateSample(p.flow, across, down)
			across, down = min(max(across+offset.interpolate(p.flow.Plane(0)), 0), 1), min(max(down+offset.interpolate(p.flow.Plane(1)), 0), 1)
			// The flow must not lead across an occluding edge.
			if p.isVisible(across, down, float32(q.Z), &chartNormal) && p.sampleColor(a.getTexel(c, x, y), across, down, &sample) {
				*best = score
			}
		}
	}
}

// isVisible is the occlusion test: the model and the sensor must both show a surface at this depth,
// and it must face the same way as the chart, unlike the other side of a thin part.
func (p *projector) isVisible(across, down, depth float32, chartNormal *[3]float32) bool {
	locate := func(m *sfs.Map) int {
		return min(int(down*float32(m.Height)), m.Height-1)*m.Width + min(int(across*float32(m.Width)), m.Width-1)
	}
	i, tolerance, measured := locate(p.ModelDepth), float64(p.getTolerance(depth)), p.SensorDepth.Values[locate(p.SensorDepth)]
	if math.Abs(float64(p.ModelDepth.Values[i]-depth)) > tolerance || sfs.IsDepth(measured) && math.Abs(float64(measured-depth)) > tolerance {
		return false
	}
	normals, stride := p.ModelNormals.Values, len(p.ModelDepth.Values)
	return normals[i]*chartNormal[0]+normals[stride+i]*chartNormal[1]+normals[2*stride+i]*chartNormal[2] > 0
}

// sampleColor sets a texel to the levelled image, and reports false where that is unknown.
func (p *projector) sampleColor(texel *[4]uint8, across, down float32, gainSample *bilinearSample) bool {
	sample := locateSample(p.Image, across, down)
	var linear [3]float32
	for channel := range linear {
		linear[channel] = sample.interpolate(p.Image.Plane(min(channel, p.Image.Channels-1))) * gainSample.interpolate(p.gains.Plane(channel))
	}
	if math.IsNaN(float64(linear[0] + linear[1] + linear[2])) {
		return false
	}
	format.ToSRGB(texel[:3], linear[:], 1)
	return true
}
