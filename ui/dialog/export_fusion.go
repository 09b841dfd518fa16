package dialog

import (
	"strings"

	"github.com/chiaro/chiaro/sfs/scan"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// ShowFusionExport asks where to export the fused model. The trajectory is written beside it.
func (s *Save) ShowFusionExport(fusion *model.Fusion) {
	prefix, meshName := strings.ToLower(fusion.Name())+"-", scan.MeshNames[0]
	formats := widget.NewRadioGroup("", scan.MeshNames, func() string { return meshName }, func(name string) {
		meshName = name
		s.setName(prefix + name)
	})
	help := widget.Label(widget.Style{Colour: widget.Muted, Small: true}, "In the poses' world frame. The trajectory is saved beside it.")
	options := widget.Column(4, labelled("What", formats), labelled("", help), labelled("Simplify", withHint(s.newSimplifyField(), simplifyHint)))
	s.Show("Export the model", prefix+meshName, options, func(target model.SaveTarget) { fusion.Export(target, meshName) })
}
