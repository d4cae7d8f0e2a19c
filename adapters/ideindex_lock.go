package adapters

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/sessioncore/sessioncore"
)

// The plugins' lock is a folder beside the file, with these timings.
const (
	indexLockRetry = 25 * time.Millisecond
	indexLockWait  = 2 * time.Second
	indexLockStale = 30 * time.Second
)

// locked runs write while it holds the lock folder.
func (x *IDEIndex) locked(ctx context.Context, write func() error) error {
	if err := x.check(ctx); err != nil {
		return err
	}
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	folder := x.path + ".lock"
	if err := makeFolder(filepath.Dir(folder)); err != nil {
		return err
	}
	ours, err := indexLock(ctx, folder)
	if err != nil {
		return err
	}
	err = write()
	// A writer that stalled until its lock was stale must leave the next one's alone.
	if now, statErr := os.Stat(folder); statErr == nil && now.ModTime().Equal(ours.ModTime()) {
		err = errors.Join(err, os.Remove(folder))
	}
	return err
}

// indexLock makes the folder. The wait starts again with each new holder, so
// that a writer gives up on one that is stuck and not on several that are busy.
func indexLock(ctx context.Context, folder string) (fs.FileInfo, error) {
	var holder time.Time
	for deadline := time.Now().Add(indexLockWait); ; {
		err := os.Mkdir(folder, 0o700)
		if err == nil {
			return os.Stat(folder)
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if held, err := os.Stat(folder); err == nil && !held.ModTime().Equal(holder) {
			holder, deadline = held.ModTime(), time.Now().Add(indexLockWait)
		}
		if err := indexBreakStale(folder); err != nil {
			return nil, err
		}
		if !time.Now().Before(deadline) {
			return nil, fmt.Errorf("%w: another writer has held %s for %v", sessioncore.ErrBusy, filepath.Base(folder), indexLockWait)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(indexLockRetry):
		}
	}
}

// indexBreakStale removes an abandoned lock. It looks again under a file lock,
// or of two waiters the slower could remove the folder that the faster has made.
func indexBreakStale(folder string) error {
	stale := func() bool {
		held, err := os.Stat(folder)
		return err == nil && time.Since(held.ModTime()) > indexLockStale
	}
	if !stale() {
		return nil
	}
	breaker := flock.New(folder + "-break")
	if ok, err := breaker.TryLock(); !ok {
		return err
	}
	var err error
	if stale() {
		err = os.RemoveAll(folder)
	}
	return errors.Join(err, breaker.Unlock())
}
