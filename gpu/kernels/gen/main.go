// Command gen compiles each .cu file in a directory whose output is stale: to PTX for any GPU, and
// to machine code for Ampere, Ada and Hopper, which saves them seconds of compiling on the first
// run. The PTX starts with a hash of its sources, so that staleness shows without nvcc.
//
// Usage: gen DIRECTORY, with nvcc on the PATH or named by NVCC. Use nvcc 12.9: 13 has dropped
// Pascal, and 12.1 makes the minimisers a third slower.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	flags       = []string{"-std=c++17", "-ftz=true", "-Wno-deprecated-gpu-targets"}
	ptxFlags    = []string{"-ptx", "-arch=compute_61"}
	fatbinFlags = []string{"-fatbin", "-arch=compute_80", "-code=sm_80,sm_90", "-Xfatbin=-compress-all"}
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen DIRECTORY")
	}
	sources, err := findStaleSources(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for source, stamp := range sources {
		if err := compile(source, stamp); err != nil {
			log.Fatalf("%s: %v", source, err)
		}
	}
}

func getPTXPath(source string) string { return strings.TrimSuffix(source, ".cu") + ".ptx" }

// findStaleSources returns the sources whose PTX is missing or old, each with the first line that it should have.
func findStaleSources(directory string) (map[string]string, error) {
	sources, err := filepath.Glob(filepath.Join(directory, "*.cu"))
	if err != nil {
		return nil, err
	}
	found := map[string]string{}
	for _, source := range sources {
		text, err := readWithIncludes(source, map[string]bool{})
		if err != nil {
			return nil, err
		}
		stamp := fmt.Sprintf("// Code generated from sources with the hash %x. DO NOT EDIT.\n", sha256.Sum256(fmt.Append(text, flags, ptxFlags, listFatbinFlags(source))))
		if old, err := os.ReadFile(getPTXPath(source)); err != nil || !bytes.HasPrefix(old, []byte(stamp)) {
			found[source] = stamp
		}
	}
	return found, nil
}

var include = regexp.MustCompile(`(?m)^#include "(.+)"`)

func readWithIncludes(path string, seen map[string]bool) ([]byte, error) {
	if seen[path] {
		return nil, nil
	}
	seen[path] = true
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for _, match := range include.FindAllStringSubmatch(string(text), -1) {
		more, err := readWithIncludes(filepath.Join(filepath.Dir(path), match[1]), seen)
		if err != nil {
			return nil, err
		}
		text = append(text, more...)
	}
	return text, nil
}

// nvcc marks PTX with its own version, which older drivers refuse, although code for compute_61 has
// nothing that CUDA 12.0 lacks but one hint. ptxas confirms that.
var (
	version = regexp.MustCompile(`(?m)^\.version .*`)
	hint    = regexp.MustCompile(`(?m)^\s*\.pragma "used_bytes_mask.*\n`)
)

// listFatbinFlags adds PTX for compute_75 to the networks' machine code, which lets the driver use the
// tensor cores of Turing and of GPUs after Hopper. The PTX for compute_61 has none.
func listFatbinFlags(source string) []string {
	if filepath.Base(source) == "network.cu" {
		return append([]string{"-gencode=arch=compute_75,code=compute_75"}, fatbinFlags...)
	}
	return fatbinFlags
}

func compile(source, stamp string) error {
	if _, err := runNVCC(listFatbinFlags(source), source, strings.TrimSuffix(source, ".cu")+".fatbin"); err != nil {
		return err
	}
	ptx, err := runNVCC(ptxFlags, source, "/dev/stdout")
	if err != nil {
		return err
	}
	ptx = hint.ReplaceAll(version.ReplaceAll(ptx, []byte(".version 8.0")), nil)
	if err := os.WriteFile(getPTXPath(source), append([]byte(stamp), ptx...), 0o644); err != nil {
		return err
	}
	if _, err := runNVCC([]string{"-cubin", "-arch=sm_61", "-Xptxas=-O0"}, getPTXPath(source), os.DevNull); err != nil {
		return errors.Join(err, os.Remove(getPTXPath(source)))
	}
	return nil
}

func runNVCC(kind []string, source, out string) ([]byte, error) {
	cmd := exec.Command(cmp.Or(os.Getenv("NVCC"), "nvcc"), slices.Concat(flags, kind, []string{"-o", out, source})...)
	cmd.Stderr = os.Stderr
	return cmd.Output()
}
