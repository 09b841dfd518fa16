package docs

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
)

var update = flag.Bool("update", false, "write the tables of commands.md again")

func formatSettingsTable() string {
	table := "| Flag | Default | Values | Meaning |\n|---|---|---|---|\n"
	for _, s := range sfs.Settings {
		values := fmt.Sprintf("%g to %g", s.Min, s.Max)
		if s.Choices != nil {
			values = strings.Join(s.Choices, ", ")
		}
		if s.Only != "" {
			s.Help += fmt.Sprintf(" For %s only.", s.Only)
		}
		table += fmt.Sprintf("| `--%s` | %s | %s | %s |\n", s.Name, s.Default, values, s.Help)
	}
	return table
}

func formatLayersTable() string {
	table := "| Layer | Unit | Meaning |\n|---|---|---|\n"
	for _, l := range sfs.Layers {
		table += fmt.Sprintf("| `%s` | %s | %s |\n", l.Name, l.Unit, l.Help)
	}
	return table
}

func TestTablesFollowTheirDeclarations(t *testing.T) {
	page, err := os.ReadFile("commands.md")
	if err != nil {
		t.Fatal(err)
	}
	expected := string(page)
	for name, table := range map[string]string{"settings": formatSettingsTable(), "layers": formatLayersTable()} {
		start, end := "<!-- "+name+" -->\n", "<!-- end -->"
		expected = regexp.MustCompile("(?s)"+start+".*?"+end).ReplaceAllLiteralString(expected, start+table+end)
		if !strings.Contains(expected, table) {
			t.Errorf("commands.md has no place for the %s", name)
		}
	}
	if *update {
		if err := os.WriteFile("commands.md", []byte(expected), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if expected != string(page) {
		t.Error("commands.md is stale: run go test ./docs -run Tables -update")
	}
}
