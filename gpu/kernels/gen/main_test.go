package main

import "testing"

func TestPTXIsUpToDate(t *testing.T) {
	sources, err := findStaleSources("..")
	if err != nil {
		t.Fatal(err)
	}
	for source := range sources {
		t.Errorf("%s is stale: run make generate", getPTXPath(source))
	}
}
