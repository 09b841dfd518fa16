package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chiaro/chiaro/sfs"
)

const (
	// videoChunkBytes bounds the RGB frames that one ffmpeg process decodes. Each process has to start
	// at a keyframe, so decoding one frame at a time would multiply the work by the keyframe interval.
	videoChunkBytes = 128 << 20
	// cachedChunkCount covers concurrent reads on both sides of a chunk boundary.
	cachedChunkCount = 2
	ffmpegTimeout    = 5 * time.Minute
)

// VideoFramePath returns the path of a video's frame; index counts from 0.
func VideoFramePath(videoPath string, index int) string { return videoPath + "#" + strconv.Itoa(index) }

func isVideo(path string) bool {
	return slices.Contains([]string{".mp4", ".mov"}, strings.ToLower(filepath.Ext(path)))
}

// video decodes the frames of an MP4 or MOV file through the ffmpeg on PATH.
type video struct {
	path string

	once  sync.Once
	err   error
	info  Info
	times []float64 // presentation time of each frame in seconds, ascending

	mutex  sync.Mutex
	chunks []videoChunk // most recent last
}

type videoChunk struct {
	firstIndex int
	pixels     []byte
}

func (r *Reader) openVideoFrame(path, fragment string) (rasterDecoder, error) {
	index, err := strconv.Atoi(fragment)
	if err != nil || index < 0 {
		return rasterDecoder{}, fmt.Errorf("it is a video; name a frame, such as %s", VideoFramePath(filepath.Base(path), 0))
	}
	if DiskPath(path) != path {
		return rasterDecoder{}, errors.New("a video inside an archive cannot be decoded; unpack the archive")
	}
	cached, _ := r.videos.LoadOrStore(path, &video{path: path})
	v := cached.(*video)
	if v.once.Do(func() { v.err = v.readIndex() }); v.err != nil {
		return rasterDecoder{}, v.err
	}
	if index >= len(v.times) {
		return rasterDecoder{}, fmt.Errorf("the video has only %d frames", len(v.times))
	}
	return rasterDecoder{v.info, func() (*sfs.Map, error) {
		pixels, err := v.readFrame(index)
		if err != nil {
			return nil, err
		}
		return readRows(bytes.NewReader(pixels), v.info, uint8Sample)
	}}, nil
}

// runFFmpeg returns ffmpeg's output for the first video stream. The demuxer and the protocol are fixed,
// so the file cannot refer ffmpeg to other files or hosts.
func (v *video) runFFmpeg(inputOptions []string, outputOptions ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), ffmpegTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "ffmpeg", slices.Concat(
		[]string{"-nostdin", "-v", "error", "-noautorotate", "-protocol_whitelist", "file", "-f", "mov"}, inputOptions,
		[]string{"-i", "file:" + v.path, "-map", "0:v:0"}, outputOptions, []string{"pipe:1"})...).Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("decoding video requires ffmpeg, which is not on PATH; install it, or give --image none to use the depth alone")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		firstLine, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return nil, fmt.Errorf("the video is truncated or corrupt (ffmpeg: %.200s)", firstLine)
	}
	return output, err
}

// readIndex lists the packets without decoding them.
func (v *video) readIndex() error {
	if _, err := readFile(new(Reader), v.path, unlimitedBytes, func(*io.SectionReader) (bool, error) { return true, nil }); err != nil {
		return errors.Unwrap(err)
	}
	output, err := v.runFFmpeg(nil, "-c", "copy", "-f", "framecrc")
	if err != nil {
		return err
	}
	var numerator, denominator float64
	v.info = uint8Sample.info("video", 0, 0, 3)
	for line := range strings.Lines(string(output)) {
		// A line that does not match leaves the variables unchanged.
		_, _ = fmt.Sscanf(line, "#tb 0: %g/%g", &numerator, &denominator)
		_, _ = fmt.Sscanf(line, "#dimensions 0: %dx%d", &v.info.Width, &v.info.Height)
		var decodeTime, presentationTime float64
		// Packets with a negative time are cut by the edit list.
		if _, err := fmt.Sscanf(line, "0, %g, %g,", &decodeTime, &presentationTime); err == nil && presentationTime >= 0 {
			v.times = append(v.times, presentationTime*numerator/denominator)
		}
	}
	slices.Sort(v.times)
	return v.info.validateSize()
}

func (v *video) readFrame(index int) ([]byte, error) {
	frameBytes := 3 * v.info.Width * v.info.Height
	chunkLength := min(max(videoChunkBytes/frameBytes, 1), 32)
	firstIndex := index - index%chunkLength

	v.mutex.Lock()
	defer v.mutex.Unlock()
	position := slices.IndexFunc(v.chunks, func(c videoChunk) bool { return c.firstIndex == firstIndex })
	if position < 0 {
		var seek []string
		if firstIndex > 0 {
			seek = []string{"-ss", fmt.Sprintf("%.6f", (v.times[firstIndex-1]+v.times[firstIndex])/2)}
		}
		v.chunks = slices.Delete(v.chunks, 0, max(len(v.chunks)+1-cachedChunkCount, 0))
		// Renumbering the timestamps keeps ffmpeg from dropping or repeating frames of variable-rate video.
		pixels, err := v.runFFmpeg(seek, "-vf", "setpts=N/TB", "-r", "1", "-frames:v", strconv.Itoa(chunkLength), "-pix_fmt", "rgb24", "-f", "rawvideo")
		if err != nil {
			return nil, err
		}
		position, v.chunks = len(v.chunks), append(v.chunks, videoChunk{firstIndex, pixels})
	}
	pixels, offset := v.chunks[position].pixels, (index-firstIndex)*frameBytes
	if offset+frameBytes > len(pixels) {
		return nil, errTruncated
	}
	return pixels[offset:][:frameBytes], nil
}
