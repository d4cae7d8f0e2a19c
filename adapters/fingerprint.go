package adapters

import (
	"errors"
	"io/fs"
	"time"
)

// A fingerprint is what the file system says about a file's state. The zero
// value is that of a missing file.
type fingerprint struct {
	identity          uint64
	size              int64
	modified, changed int64 // Unix nanoseconds
}

// A sighting is a fingerprint, and whether it can be relied on. File times move
// in ticks and inodes are reused, so a file that was written during the current
// tick can be written again and keep its fingerprint.
type sighting struct {
	fingerprint
	settled bool
}

// The longest ticks of file systems that keep fractions of a second, with a
// margin, and of those that do not.
const (
	fineTick   = 50 * time.Millisecond
	coarseTick = 3 * time.Second
)

// sight looks at a file. Call it before reading the content.
func sight(path string) (sighting, error) {
	now := time.Now()
	fp, err := fingerprintOf(path)
	if errors.Is(err, fs.ErrNotExist) {
		return sighting{settled: true}, nil
	}
	tick := fineTick
	if fp.changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return sighting{fp, now.Sub(time.Unix(0, fp.changed)) > tick}, err
}

// vouchesFor reports whether the file is certainly the same at a later sighting.
func (s sighting) vouchesFor(later sighting) bool {
	return s.settled && s.fingerprint == later.fingerprint
}
