package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

// cleanupTimeout bounds the writes that follow the end of the caller's context.
const cleanupTimeout = 10 * time.Second

// Confirm implements [Confirmer]: it posts the prompt and waits for
// [Inbox.Answer].
func (in *Inbox) Confirm(ctx context.Context, p Prompt) (bool, error) {
	return sharedInbox{inbox: in}.Confirm(ctx, p)
}

// With returns a Confirmer that posts each prompt in the inbox and also puts it
// to local, which may be nil. The first answer wins, and local's context is
// cancelled if it loses. If local fails first, the prompt is withdrawn.
func (in *Inbox) With(local Confirmer) Confirmer {
	if local == in { // a prompt cannot be posted twice
		local = nil
	}
	return sharedInbox{in, local}
}

type sharedInbox struct {
	inbox *Inbox
	local Confirmer
}

func (s sharedInbox) Confirm(ctx context.Context, p Prompt) (bool, error) {
	return s.inbox.post(ctx, p.sealed(), s.local, func() error { return nil })
}

// post stores a prompt, then announces it, then waits. In that order, nobody
// hears of a prompt that cannot be answered yet.
func (in *Inbox) post(ctx context.Context, p Prompt, local Confirmer, announce func() error) (bool, error) {
	lease, err := in.opts.Store.Acquire(ctx, p.ID)
	if err != nil {
		return false, fmt.Errorf("approval %s: %w", p.ID, err)
	}
	defer func() {
		ctx, cancel := detach(ctx)
		defer cancel()
		if err := lease.Release(ctx); err != nil {
			in.opts.Logger.WarnContext(ctx, "an approval's lease was not released", "id", p.ID, "error", err)
		}
	}()
	unanswered, err := in.write(ctx, letter{Prompt: p}, store.Absent)
	if err != nil {
		return false, err
	}
	if err := announce(); err != nil {
		ctx, cancel := detach(ctx)
		defer cancel()
		in.discard(ctx, p.ID)
		return false, err
	}
	return in.collect(ctx, p, unanswered, in.wait(ctx, p, unanswered, local))
}

// wait returns nil once the letter has changed, or the reason to give up.
func (in *Inbox) wait(ctx context.Context, p Prompt, unanswered store.Version, local Confirmer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if local != nil {
		// The local answer goes through the store like any other, so that the
		// store alone says which came first.
		go func() {
			approve, err := await(ctx, "confirmer", func() (bool, error) { return local.Confirm(ctx, p.clone()) })
			if err == nil {
				_, err = in.write(ctx, letter{p, &approve}, unanswered)
			}
			stop(err)
		}()
	}
	poller := store.NewPoller(in.opts.Store, store.Topic{Collection: pendingPrompts}, in.opts.PollInterval)
	defer poller.Stop()
	for {
		// A failed read is tried again: the store may be back before the timeout.
		record, err := in.opts.Store.Get(ctx, pendingPrompts, p.ID)
		switch {
		case errors.Is(err, sessioncore.ErrNotFound), errors.Is(err, sessioncore.ErrClosed):
			return fmt.Errorf("approval %s: %w", p.ID, err)
		case err == nil && record.Version != unanswered:
			return nil
		case poller.Wait(ctx) != nil:
			return context.Cause(ctx)
		}
	}
}

// collect removes the letter and returns its answer, or gaveUp if it has none.
// An answer that the store accepted at the last moment still counts.
func (in *Inbox) collect(ctx context.Context, p Prompt, unanswered store.Version, gaveUp error) (bool, error) {
	ctx, cancel := detach(ctx)
	defer cancel()
	if gaveUp != nil {
		_, err := in.opts.Store.Write(ctx, pendingPrompts, store.Write{ID: p.ID, If: unanswered})
		if !errors.Is(err, sessioncore.ErrConflict) {
			return false, errors.Join(gaveUp, err)
		}
	}
	defer in.discard(ctx, p.ID)
	record, err := in.opts.Store.Get(ctx, pendingPrompts, p.ID)
	if err != nil {
		return false, fmt.Errorf("approval %s: %w", p.ID, err)
	}
	l, err := decodeLetter(record)
	if err != nil {
		return false, err
	}
	if l.Approve == nil || l.Prompt.Digest != p.Digest {
		return false, fmt.Errorf("approval %s: %w: the stored request was altered", p.ID, sessioncore.ErrConflict)
	}
	return *l.Approve, nil
}

// detach returns a context for cleaning up, which neither ctx's end nor the
// loss of its lease stops.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(store.WithLease(context.WithoutCancel(ctx), nil), cleanupTimeout)
}
