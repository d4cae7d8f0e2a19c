package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 2 * time.Millisecond

// locked runs op as the only operation on this workspace's snapshots in any
// process, so pruning never sees half a snapshot. op finds the catalog current
// and no restore half done.
func (w *Workspace) locked(ctx context.Context, op func() error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("workspace %s: %w", w.root, err)
		}
	}()
	select {
	case w.gate <- struct{}{}:
		defer func() { <-w.gate }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := os.MkdirAll(w.objects.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(w.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer w.unlock(lock)
	if err := w.catalog.refresh(); err != nil {
		return err
	}
	if err := w.rollBack(ctx); err != nil {
		return err
	}
	return op()
}

func (w *Workspace) unlock(lock *flock.Flock) {
	if err := lock.Unlock(); err != nil {
		w.opts.Logger.Warn("cannot release a workspace lock", "path", lock.Path(), "error", err)
	}
}

// BeginTurn marks a turn as running in the workspace, for all processes, until
// end is called or this process dies. Any number of turns can run at once, and
// while one does every restore fails with ErrBusy. BeginTurn waits for a
// restore that is under way.
func (w *Workspace) BeginTurn(ctx context.Context) (end func(), err error) {
	turns := w.turnsLock()
	if err := w.locked(ctx, turns.RLock); err != nil {
		return nil, err
	}
	return func() { w.unlock(turns) }, nil
}

func (w *Workspace) turnsLock() *flock.Flock { return flock.New(filepath.Join(w.dir, "turns.lock")) }

// turnRunning is called within locked, so no turn can begin until that ends.
func (w *Workspace) turnRunning() (bool, error) {
	turns := w.turnsLock()
	free, err := turns.TryLock()
	return !free, errors.Join(err, turns.Unlock())
}

// exclusive is locked for an operation that writes to the workspace.
func (w *Workspace) exclusive(ctx context.Context, op func() error) error {
	return w.locked(ctx, func() error {
		running, err := w.turnRunning()
		if err != nil {
			return err
		}
		if running {
			return refuse(RefusalTurnRunning)
		}
		return op()
	})
}
