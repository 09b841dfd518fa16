package ui

import (
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
)

func TestFusionView(t *testing.T) {
	w := newSequenceWindow(t)
	w.click("Model")
	w.expectText("Fused 4 of 5 frames into")
	pane := w.viewport.FusionPane
	expectChange := func(cause string, act func()) {
		t.Helper()
		before := pane.Image
		if act(); changedFraction(before, pane.Image) < 0.05 || pane.IsCoarse() {
			t.Errorf("%s does not change the image, or leaves it coarse", cause)
		}
	}
	home := pane.Image
	expectChange("a drag", func() { w.drag(pane, 0, fyne.NewPos(200, 200), fyne.NewPos(260, 220)) })
	if w.runAction(action.FitCamera); changedFraction(home, pane.Image) > 0 {
		t.Error("fitting does not restore the first view")
	}
	expectChange("a click on the strip", func() { w.tapFrame(3) })
	expectChange("colour", func() { w.click("Colour") })
	if c := pane.Image.RGBAAt(pane.Image.Rect.Dx()/2, pane.Image.Rect.Dy()*4/5); c.R <= c.G || int(c.G) <= int(c.B)+10 {
		t.Errorf("from a frame's camera, the brown table is %v", c)
	}

	w.click("Track")
	w.expectText("(3 tracked)")
	w.typeInto(w.findFields("The side of a voxel")[0], "20")
	w.expectText("of 0.02 m voxels")
	if w.typeSetting("smooth-weight", "3"); !w.Fusion.IsStale() {
		t.Error("new settings do not mark the model as stale")
	}
	if w.click("Fuse again"); w.Fusion.IsStale() {
		t.Error("the model is stale after fusing again")
	}

	w.runAction(action.Export)
	path := w.saveAs("table.ply")
	mesh, trajectory := string(uitest.Must(os.ReadFile(path))), string(uitest.Must(os.ReadFile(filepath.Join(filepath.Dir(path), "table-trajectory.txt"))))
	if !strings.Contains(mesh, "world of the camera poses") || strings.Count(trajectory, "\n") != 6 {
		t.Errorf("the export has the header %.200q and the trajectory %q", mesh, trajectory)
	}
	w.runAction(action.Export)
	w.typeInto(w.findFields("")[0], "50%")
	if faceCount, total := countPLYElements(t, w.saveAs("half.ply"), "face"), countPLYElements(t, path, "face"); faceCount > total/2+1 || faceCount < total*2/5 {
		t.Errorf("a target of 50%% gave %d of %d faces", faceCount, total)
	}
	w.click("Model")
	w.expectFrame("frame-000003", false)
}

func TestFusionViewShowsPathAndAdjustment(t *testing.T) {
	w := newSequenceWindow(t)
	w.Fusion.Settings.Raw = true
	w.click("Model")
	countPixels := func(colour color.RGBA) (count int) {
		picture := w.viewport.FusionPane.Image
		for pixel := range slices.Chunk(picture.Pix, 4) {
			if (color.RGBA{pixel[0], pixel[1], pixel[2], pixel[3]}) == colour {
				count++
			}
		}
		return count
	}
	if countPixels(chart.PathColour) == 0 || w.Fusion.ShowsAdjustment() {
		t.Error("with given poses, expected their path and no plots")
	}
	w.click("Track")
	w.expectText("Chi2 by iteration")
	w.expectText("Residual by frame (mm)")
	if w.click("Before"); w.Fusion.GetPathMode() != model.OdometryPath || countPixels(chart.KeyframeColour) == 0 {
		t.Error("the path before adjustment shows no keyframe")
	}
	if w.click("Hidden"); countPixels(chart.PathColour)+countPixels(chart.KeyframeColour) > 0 || w.Fusion.ShowsAdjustment() {
		t.Error("the hidden path or its plots are still shown")
	}
	directory := t.TempDir()
	w.Fusion.Export(model.SaveTarget{Path: filepath.Join(directory, "my table.obj")}, "mesh.obj")
	w.waitUntilIdle()
	if material := string(uitest.Must(os.ReadFile(filepath.Join(directory, "my_table.mtl")))); !strings.Contains(material, "map_Kd my_table-texture.png") {
		t.Errorf("the material is %q", material)
	}
}

func TestFusionOverMemoryLimitOffersVoxelSize(t *testing.T) {
	w := newSequenceWindow(t)
	settings := &w.Fusion.Settings
	settings.Raw, settings.Grid.VoxelSize, settings.Grid.MemoryLimit = true, 0.001, 8<<20
	w.click("Model")
	w.expectText("With voxels of 1 mm the model does not fit")
	w.click(w.Status.Banner.ActionLabel)
	w.expectText("Fused 4 of 5 frames")
}
