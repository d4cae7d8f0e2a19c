package customize

import (
	"maps"
	"sync"
	"time"
)

const (
	// rescanAfter bounds how long an edit that kept a file's size and time can
	// go unseen.
	rescanAfter = time.Minute
	// clockStep is the coarsest step of file times (FAT's). A file that is
	// younger than this can change again without getting a new time.
	clockStep = 2 * time.Second
)

// A cache shares scans among sessions. It checks a scan with one stat per
// path, so a file that was saved before a turn is always seen by that turn,
// which a watcher's delayed events could not promise.
type cache struct {
	now func() time.Time

	mu      sync.Mutex
	scans   map[place]*cachedScan
	sweptAt time.Time
}

type cachedScan struct {
	folder  *folder
	stamps  []stamp
	expires time.Time
}

func (c *cache) get(p place) *cachedScan {
	now := c.now()
	c.mu.Lock()
	cached := c.scans[p]
	c.mu.Unlock()
	if cached != nil && cached.current(now) {
		return cached
	}

	cached = &cachedScan{expires: now.Add(rescanAfter)}
	cached.folder, cached.stamps = scanFolder(p)
	for _, s := range cached.stamps {
		if s.info != nil && now.Sub(s.info.ModTime()).Abs() < clockStep {
			cached.expires = now
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Sub(c.sweptAt) > rescanAfter {
		c.sweptAt = now
		maps.DeleteFunc(c.scans, func(_ place, s *cachedScan) bool { return !now.Before(s.expires) })
	}
	c.scans[p] = cached
	return cached
}

func (s *cachedScan) current(now time.Time) bool {
	if !now.Before(s.expires) {
		return false
	}
	for _, stamp := range s.stamps {
		if !stamp.holds() {
			return false
		}
	}
	return true
}

// forget makes the next get scan again.
func (c *cache) forget(p place) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.scans, p)
}
