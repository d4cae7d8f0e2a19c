package tasklist

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/guard"
)

// Work claims tasks for agent, one at a time, and completes each with the note
// that do returns. It renews the claim while do runs. If the claim is lost
// anyway, do's context ends, its result is dropped and the work goes on.
//
// Work returns nil once no task is ready or in progress for anyone, so it stays
// to take over from a worker that dies. If do fails or panics, Work releases
// the task and returns the error.
func (l *List) Work(ctx context.Context, agent string, do func(ctx context.Context, t Task) (note string, err error)) error {
	for {
		claim, err := l.waitNext(ctx, agent, true)
		if errors.Is(err, ErrNoneReady) {
			return nil
		}
		if err == nil {
			err = l.perform(ctx, claim, do)
		}
		if err != nil {
			return err
		}
	}
}

func (l *List) perform(ctx context.Context, claim Claim, do func(context.Context, Task) (string, error)) error {
	working, stop := context.WithCancelCause(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		stop(l.keepAlive(working, claim))
	}()
	note, err := guard.Call("the worker", func() (string, error) { return do(working, claim.Task) })
	stop(nil)
	<-renewed

	// The outcome is recorded even if ctx has just ended, for as long as the
	// claim could last.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(l.opts.ClaimTTL, time.Minute))
	defer cancel()
	if err == nil {
		if _, err = l.Complete(ctx, claim, note); err == nil {
			return nil
		}
	}
	_, unreleased := l.Release(ctx, claim)
	if claimGone(unreleased) {
		return nil
	}
	return errors.Join(fmt.Errorf("task %s: %w", claim.Task.ID, err), unreleased)
}

// keepAlive renews a claim until ctx ends or the claim is gone. After another
// failure there is time for a second try.
func (l *List) keepAlive(ctx context.Context, claim Claim) error {
	ticker := time.NewTicker(max(l.opts.ClaimTTL/3, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		renewed, err := l.Renew(ctx, claim)
		if err == nil {
			claim = renewed
		} else if claimGone(err) || !l.opts.Now().Before(claim.Task.ClaimExpiresAt) {
			return err
		}
	}
}

func claimGone(err error) bool {
	return errors.Is(err, ErrClaimLost) || errors.Is(err, sessioncore.ErrNotFound)
}
