package export

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const childDirectoryVariable = "CHIARO_TEST_CHILD_DIRECTORY"

// runInChildProcess runs the test again in a process of its own, in which childBody gets the two files of an
// earlier result. Afterwards they must be whole. It returns the directory and what the child printed.
func runInChildProcess(t *testing.T, attributes *syscall.SysProcAttr, childBody func(a, b string)) (directory, output string) {
	if directory := os.Getenv(childDirectoryVariable); directory != "" {
		childBody(filepath.Join(directory, "a"), filepath.Join(directory, "b"))
		t.SkipNow()
	}
	directory = t.TempDir()
	a, b, _ := createEarlierResult(t, directory)
	child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env, child.SysProcAttr = append(os.Environ(), childDirectoryVariable+"="+directory), attributes
	printed, err := child.CombinedOutput()
	if child.ProcessState == nil {
		t.Skip("skipped: no child process with these rights:", err)
	}
	if string(must(os.ReadFile(a)))+string(must(os.ReadFile(b))) != "oldold" {
		t.Errorf("the earlier result has changed\n%s", printed)
	}
	return directory, string(printed)
}

func TestKillPreservesEarlierResult(t *testing.T) {
	directory, _ := runInChildProcess(t, nil, func(a, b string) {
		t.Log(Write(t.Context(), nil, textFile(a, "new"), File{b, func(w io.Writer) error {
			must(w.Write(make([]byte, 1<<20)))
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}}))
	})
	if info := must(os.Stat(filepath.Join(directory, ".b.partial0"))); info.Size() != 1<<20 {
		t.Errorf("the child was not killed in mid-write, but after %d bytes", info.Size())
	}
}

// The child has a mount namespace of its own, so its small disk is nobody else's.
func TestFullDiskPreservesEarlierResult(t *testing.T) {
	private := &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	_, output := runInChildProcess(t, private, func(a, _ string) {
		if err := syscall.Mount("tmpfs", filepath.Dir(a), "tmpfs", 0, "size=64k"); err != nil {
			t.Skip("no small disk:", err)
		}
		a, b, expectUnchanged := createEarlierResult(t, filepath.Dir(a))
		t.Log(Write(t.Context(), nil, textFile(a, "new"), textFile(b, strings.Repeat("new", 1<<20))))
		expectUnchanged()
	})
	if strings.Contains(output, "no small disk") {
		t.Skip("skipped:", output)
	}
	if !strings.Contains(output, " cannot be written: no space left on device") || strings.Contains(output, "FAIL") {
		t.Error(output)
	}
}

func TestReadOnlyDirectoryIsReported(t *testing.T) {
	directory, output := runInChildProcess(t, nil, func(a, _ string) {
		t.Chdir(filepath.Dir(a))
		if err := os.Chmod(".", 0o555); err != nil {
			t.Fatal(err)
		}
		if os.Getuid() == 0 { // whom no permission stops
			const nobody = 65534
			if err := syscall.Setuid(nobody); err != nil {
				t.Fatal(err)
			}
		}
		t.Log((Writer{Overwrite: true}).Check(textFile("a", "new")), Write(t.Context(), nil, textFile("a", "new")))
	})
	if err := os.Chmod(directory, 0o755); err != nil || strings.Count(output, "a cannot be written: permission denied") != 2 || len(listNames(directory)) != 2 {
		t.Error(err, output, listNames(directory))
	}
}
