package adapters

import (
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/sessioncore/sessioncore/internal/wake"
)

// A fileWatcher wakes those who wait for a file, by its path. It watches
// folders, because a watch on a file does not survive the file's replacement.
type fileWatcher struct {
	home    string
	logger  *slog.Logger
	wakeups wake.Set[string]

	mu      sync.Mutex
	notify  *fsnotify.Watcher // nil until the first watch
	wanted  map[string]int    // how many wait for each file
	closed  bool
	running sync.WaitGroup
}

func (w *fileWatcher) watch(path string) (woken <-chan struct{}, stop func()) {
	woken, leave := w.wakeups.Watch(path)
	if err := w.want(path); err != nil {
		w.logger.Warn("cannot watch a file; changes by other processes are found by polling", "file", path, "cause", err)
	}
	return woken, sync.OnceFunc(func() {
		leave()
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.wanted[path]--; w.wanted[path] == 0 {
			delete(w.wanted, path)
		}
	})
}

func (w *fileWatcher) want(path string) error {
	w.mu.Lock()
	if w.wanted == nil {
		w.wanted = map[string]int{}
	}
	w.wanted[path]++
	var err error
	if w.notify == nil && !w.closed {
		if w.notify, err = fsnotify.NewWatcher(); err == nil {
			w.running.Go(w.run)
		}
	}
	idle := w.notify == nil || w.closed
	w.mu.Unlock()
	if idle {
		return err
	}
	return w.arm(filepath.Dir(path))
}

// arm watches dir and the folders that lead to it from the home, as far as they
// exist, so that the making of the next one is seen.
func (w *fileWatcher) arm(dir string) error {
	var err error
	if dir != w.home {
		if err = w.arm(filepath.Dir(dir)); err == nil {
			err = w.notify.Add(dir)
		}
	} else if err = w.notify.Add(dir); errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(w.notify.Add(filepath.Dir(dir)), w.notify.Add(dir))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fsnotify.ErrClosed) {
		return nil
	}
	return err
}

func (w *fileWatcher) run() {
	for {
		select {
		case event, ok := <-w.notify.Events:
			if !ok {
				return
			}
			w.wakeups.Notify(event.Name)
			if event.Has(fsnotify.Create) {
				// On Windows, Add waits for the goroutine that sends these events.
				if below := w.wantedBelow(event.Name); len(below) > 0 {
					w.running.Go(func() { w.rearm(below) })
				}
			}
		case _, ok := <-w.notify.Errors:
			// An overflow loses wake-ups, which polling makes up for.
			if !ok {
				return
			}
		}
	}
}

func (w *fileWatcher) wantedBelow(dir string) (paths []string) {
	dir += string(filepath.Separator)
	w.mu.Lock()
	defer w.mu.Unlock()
	for path := range w.wanted {
		if strings.HasPrefix(path, dir) {
			paths = append(paths, path)
		}
	}
	return paths
}

// rearm follows files into a new folder, where they may be already.
func (w *fileWatcher) rearm(paths []string) {
	for _, path := range paths {
		_ = w.arm(filepath.Dir(path)) // polling makes up for a failure
		w.wakeups.Notify(path)
	}
}

func (w *fileWatcher) close() (err error) {
	w.mu.Lock()
	w.closed = true
	notify := w.notify
	w.mu.Unlock()
	if notify != nil {
		err = notify.Close()
	}
	w.running.Wait()
	return err
}
