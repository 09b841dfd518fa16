package docs

import (
	"os"
	"regexp"
	"testing"

	"github.com/chiaro/chiaro/sfs"
)

func TestTermsExamplesCompile(t *testing.T) {
	page, err := os.ReadFile("terms.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```text\n(.*?)```").FindAllSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Fatal("terms.md has no examples")
	}
	for _, block := range blocks {
		o := sfs.DefaultOptions()
		o.Energy = sfs.Wu
		if err = o.SetTerms(string(block[1])); err == nil {
			err = o.Validate()
		}
		if err != nil {
			t.Errorf("%v in:\n%s", err, block[1])
		}
	}
}
