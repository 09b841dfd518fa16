package model

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

const pullTerms = "parameter offset = 1 in [0, 5]\nresidual pull = log_depth - input_log_depth - offset\n"

func newWuModel(t *testing.T) *testModel {
	m := newSolvedModel(t)
	m.Editor.EditOptions(NoMerge, func(options *sfs.Options) { options.Energy = sfs.Wu })
	return m
}

func TestFaultyTermsKeepTheLastGoodResult(t *testing.T) {
	m := newWuModel(t)
	save := func(text string) {
		m.Terms.Draft = text
		m.Terms.Save()
		m.waitUntilIdle()
	}
	save(pullTerms)
	good := m.Solver.Snapshot()
	if m.Terms.Err() != nil || !(good.Records[0].Term("pull") > 0) || !good.Has(sfs.ResidualLayer("pull")) {
		t.Fatalf("the saved terms are not in the result: %v", m.Terms.Err())
	}
	for text, expected := range map[string]string{
		"\nresidual pull = dept":      "line 2, column 17",
		"residual pull = log(-depth)": "the term pull is not finite",
	} {
		save(text)
		if message, excerpt := m.Terms.DescribeError(); !strings.Contains(message, expected) || !strings.HasSuffix(excerpt, "^") {
			t.Errorf("%q gives %q with the excerpt %q", text, message, excerpt)
		}
		if _, err := m.Solver.Snapshot().Read(sfs.ResidualLayer("pull")); err != nil || m.Solver.Snapshot().Options != good.Options {
			t.Errorf("%q replaces the last good result: %v", text, err)
		}
	}
	m.Editor.Undo()
	if m.waitUntilIdle(); m.Terms.Draft != pullTerms || m.Terms.Err() != nil {
		t.Errorf("after undo the editor has %q and the error %v", m.Terms.Draft, m.Terms.Err())
	}
}

func TestWatchedTermsFileIsSolvedOnSave(t *testing.T) {
	m, path := newWuModel(t), filepath.Join(t.TempDir(), "my.terms")
	replaceFile := func(text string) { // as editors do
		uitest.Must(0, os.WriteFile(path+"~", []byte(text), 0o600))
		uitest.Must(0, os.Rename(path+"~", path))
	}
	replaceFile(pullTerms)
	m.open(path)
	m.setWeight("pull", 3)

	edited := pullTerms + "residual flat = dx(log_depth)\n"
	replaceFile(edited)
	m.queue.WaitUntilIdle(func() bool { return m.Terms.Draft != edited || m.IsBusy() })
	if s := m.Solver.Snapshot(); s.Options.TermsText() != edited || s.Options.Weight("pull") != 3 {
		t.Errorf("the result has the terms %q and the weight %g", s.Options.TermsText(), s.Options.Weight("pull"))
	}

	// A change of the file never discards unsaved text.
	m.Terms.Draft += "# unsaved"
	replaceFile(pullTerms)
	m.queue.WaitUntilIdle(func() bool { return m.Terms.fileText != pullTerms })
	m.Terms.Save()
	if m.waitUntilIdle(); string(uitest.Must(os.ReadFile(path))) != edited+"# unsaved" {
		t.Errorf("the file has %q", uitest.Must(os.ReadFile(path)))
	}
}
