package model

// Tool is what the primary mouse button does in a pane.
type Tool int

// The tools.
const (
	OrbitTool Tool = iota
	LampTool
	ProbeTool
	SegmentTool
	BrushTool
)

// EditsMask reports whether the tool edits the mask. The viewport then shows the 2D image, the only
// layer that has values outside the mask.
func (t Tool) EditsMask() bool { return t == SegmentTool || t == BrushTool }

// Hint describes the tool's mouse bindings.
func (t Tool) Hint() string {
	return [...]string{
		OrbitTool:   "Drag to orbit, right-drag to pan, scroll to zoom, double-click to set the pivot.",
		LampTool:    "Drag the lamp across the surface. Near the border it grazes.",
		ProbeTool:   "Click a pixel for its history. Drag a line for its profile.",
		SegmentTool: "Click an object to refine it alone. Shift-click adds another. Esc shows the surface again.",
		BrushTool:   "Paint out what is not to be refined; hold Shift to do the opposite. [ and ] size the brush.",
	}[t]
}

// Tab is a page of the plot area. Its value is its label.
type Tab string

// The tabs.
const (
	CurvesTab  Tab = "Curves"
	HistoryTab Tab = "History"
	ProfileTab Tab = "Profile"
	SweepTab   Tab = "Sweep"
	ResultsTab Tab = "Results"
	TermsTab   Tab = "Terms"
)
