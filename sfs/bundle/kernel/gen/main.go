// Command gen translates package kernel from Go into a CUDA C++ header.
//
// Usage: gen PACKAGE_DIRECTORY HEADER
package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gen PACKAGE_DIRECTORY HEADER")
	}
	header, err := translateDirectory(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], []byte(header), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func translateDirectory(directory string) (string, error) {
	paths, err := filepath.Glob(filepath.Join(directory, "*.go"))
	if err != nil {
		return "", err
	}
	fileSet := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(fileSet, path, nil, 0)
		if err != nil {
			return "", err
		}
		files = append(files, file)
	}
	t := translator{
		fileSet: fileSet, definedTypes: map[string]bool{},
		info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}},
	}
	config := types.Config{Importer: importer.ForCompiler(fileSet, "gc", openExportData)}
	if t.source, err = config.Check("kernel", fileSet, files, t.info); err != nil {
		return "", err
	}
	return t.translateFiles(files)
}

func openExportData(importPath string) (io.ReadCloser, error) {
	path, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", importPath).Output()
	if err != nil {
		return nil, fmt.Errorf("go list -export %s: %w", importPath, err)
	}
	return os.Open(string(bytes.TrimSpace(path)))
}
