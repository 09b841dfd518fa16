package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// progress reports a count of frames: on one line of a terminal, or every few seconds in a log.
type progress struct {
	w                     io.Writer
	total, completedCount int
	processedCount        int // excludes the frames that took no time
	start, lastPrinted    time.Time
	lineWidth             int // of the line that is on the terminal
}

func newProgress(w io.Writer, total int) progress {
	return progress{w: w, total: total, start: time.Now(), lastPrinted: time.Now()}
}

func (p *progress) add(processed bool) {
	if p.completedCount++; processed {
		p.processedCount++
	}
	terminal, interval := isTerminal(p.w), 5*time.Second
	if terminal {
		interval = 100 * time.Millisecond
	}
	if p.processedCount == 0 || time.Since(p.lastPrinted) < interval {
		return
	}
	p.lastPrinted = time.Now()
	rate := float64(p.processedCount) / time.Since(p.start).Seconds()
	remaining := time.Duration(float64(p.total-p.completedCount) / rate * float64(time.Second)).Round(time.Second)
	line, terminator := fmt.Sprintf("%d of %d frames, %.3g a second, %v left", p.completedCount, p.total, rate, remaining), "\n"
	if p.clear(); terminal {
		p.lineWidth, terminator = len(line), ""
	}
	_, _ = fmt.Fprint(p.w, line, terminator)
}

func (p *progress) clear() {
	if p.lineWidth > 0 {
		_, _ = fmt.Fprintf(p.w, "\r%*s\r", p.lineWidth, "")
		p.lineWidth = 0
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
