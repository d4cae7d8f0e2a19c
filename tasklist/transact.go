package tasklist

import (
	"context"
	"errors"
	"time"
)

// errOvertaken says that another process appended first.
var errOvertaken = errors.New("overtaken")

func (l *List) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.opts.Store == nil {
		l.mu.Lock()
		return nil
	}
	select {
	case l.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *List) unlock() {
	if l.opts.Store == nil {
		l.mu.Unlock()
	} else {
		<-l.turn
	}
}

// transact runs op under the lock on the current state, and again whenever
// another process got ahead of its commit.
func (l *List) transact(ctx context.Context, op func(now time.Time) error) error {
	if err := l.lock(ctx); err != nil {
		return err
	}
	defer l.unlock()
	for {
		if l.opts.Store != nil {
			if err := l.catchUp(ctx); err != nil {
				return err
			}
		}
		now := fromMillis(l.opts.Now().UnixMilli()) // as precise as the log
		err := l.expire(ctx, now)
		if err == nil {
			err = op(now)
		}
		if !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// modify commits the change that decide makes of one task.
func (l *List) modify(ctx context.Context, id string, decide func(n *node, now time.Time) (change, error)) (Task, error) {
	var t Task
	err := l.transact(ctx, func(now time.Time) error {
		n, err := l.board.find(id)
		if err != nil {
			return err
		}
		c, err := decide(n, now)
		if err == nil {
			t, err = l.commit(ctx, &c)
		}
		return err
	})
	return t, err
}

// commit stores a change, then applies it, and returns a copy of its task.
func (l *List) commit(ctx context.Context, c *change) (Task, error) {
	if l.opts.Store != nil {
		if err := l.write(ctx, *c); err != nil {
			return Task{}, err
		}
	}
	return l.apply(c).clone(), nil
}

// expire returns the tasks of lapsed claims. That is a change like any other,
// so processes agree on it even if their clocks do not.
func (l *List) expire(ctx context.Context, now time.Time) error {
	for len(l.board.claimed) > 0 && !l.board.claimed[0].ClaimExpiresAt.After(now) {
		c := l.board.claimed[0].released(now)
		c.Entry.Action = ActionExpired
		if _, err := l.commit(ctx, &c); err != nil {
			return err
		}
	}
	return nil
}
