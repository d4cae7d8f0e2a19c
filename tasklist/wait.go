package tasklist

import (
	"context"
	"errors"
	"time"

	"github.com/sessioncore/sessioncore/store"
)

// WaitNext is [List.ClaimNext] that waits until there is a task or ctx ends.
func (l *List) WaitNext(ctx context.Context, agent string) (Claim, error) {
	return l.waitNext(ctx, agent, false)
}

// waitNext gives up with ErrNoneReady on a settled list, if told to.
func (l *List) waitNext(ctx context.Context, agent string, untilSettled bool) (Claim, error) {
	for {
		claim, err := l.ClaimNext(ctx, agent)
		if !errors.Is(err, ErrNoneReady) {
			return claim, err
		}
		var settled bool
		err = l.await(ctx, func() bool {
			settled = untilSettled && l.board.settled()
			return settled || l.board.next(agent) != nil
		})
		if err != nil {
			return Claim{}, err
		}
		if settled {
			return Claim{}, ErrNoneReady
		}
	}
}

// await keeps the list current until done, which runs under the lock, is true.
func (l *List) await(ctx context.Context, done func() bool) error {
	var poller *store.Poller
	if l.opts.Store != nil {
		poller = store.NewPoller(l.opts.Store, store.Topic{Collection: collection, Log: l.logID()}, l.opts.PollInterval)
		defer poller.Stop()
	}
	for {
		var changed context.Context
		patience := l.opts.ClaimTTL
		err := l.transact(ctx, func(now time.Time) error {
			if done() {
				return nil
			}
			if l.changed == nil {
				l.changed, l.signal = context.WithCancel(context.Background())
			}
			changed = l.changed
			if len(l.board.claimed) > 0 {
				patience = l.board.claimed[0].ClaimExpiresAt.Sub(now)
			}
			return nil
		})
		if err != nil || changed == nil {
			return err
		}
		pause(ctx, changed, poller, patience)
	}
}

// pause returns when either context ends, the poller wakes or patience is over.
func pause(ctx, changed context.Context, poller *store.Poller, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(changed, cancel)()
	if poller == nil {
		<-ctx.Done()
		return
	}
	_ = poller.Wait(ctx) // the next transaction reports a context that has ended
}
