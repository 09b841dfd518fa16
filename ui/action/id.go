package action

// ID identifies an action.
type ID int

// The actions, in the order of the menus.
const (
	Open ID = iota
	OpenRecent
	OpenSample
	ChangeInput
	Reload
	SaveState
	Export
	SavePane
	SaveFigure
	SaveAnimation
	SaveCurves
	Quit

	Undo
	Redo
	CopyCommand
	ResetSettings
	ClearMask

	NextLayer
	PreviousLayer
	ToggleMesh
	ToggleUntextured
	LockRange
	ToggleWireframe
	ToggleAntialias
	ToggleEdges
	ToggleGrazingLight
	FitCamera
	ViewFromSensor
	HidePanels
	ChooseTheme

	OrbitTool
	LampTool
	ProbeTool
	SegmentTool
	BrushTool
	ShrinkBrush
	GrowBrush
	FindPeak
	Cancel

	TogglePlayback
	ResetSolver
	SeekEnd
	StepForward
	StepBack
	StepStage
	StepLinear

	OnePane
	TwoPanes
	WipePanes
	FourPanes
	PinRun
	RestoreReference
	RemoveReference
	AddDepthFiles
	SaveTable
	StartSweep
	SearchSweep
	SaveSweep

	PlayFrames
	PreviousFrame
	NextFrame
	ToggleFusion
	RestartFusion

	ShowShortcuts
	ShowAbout

	// Count is the number of actions.
	Count
)
