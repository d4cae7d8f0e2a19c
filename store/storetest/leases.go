package storetest

import (
	"context"
	"errors"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

func (c *check) acquire(s store.Store, name string) store.Lease {
	c.Helper()
	l, err := s.Acquire(c.ctx, name)
	c.ok(err)
	return l
}

func (c *check) held(name string) bool {
	c.Helper()
	held, err := c.other.Held(c.ctx, name)
	c.ok(err)
	return held
}

func ended(l store.Lease) bool {
	select {
	case <-l.Done():
		return true
	default:
		return false
	}
}

// writeEachWay returns the errors of the three fenced methods.
func writeEachWay(ctx context.Context, s store.Store, value string) []error {
	return []error{
		errorOf(s.Write(ctx, "things", set("a", value))),
		s.DeleteLog(ctx, "logs", "a"),
		errorOf(s.Append(ctx, "logs", "a", store.AtEnd, []byte(value))),
	}
}

var leaseRules = []rule{
	{"ALeaseHasOneOwner", func(c *check) {
		c.equal("held at first", c.held("a"), false)
		ctx, cancel := context.WithCancel(c.ctx)
		l, err := c.s.Acquire(ctx, "a")
		cancel()
		c.ok(err)
		c.is("the same handle", errorOf(c.s.Acquire(c.ctx, "a")), sessioncore.ErrBusy)
		c.is("another handle", errorOf(c.other.Acquire(c.ctx, "a")), sessioncore.ErrBusy)
		c.equal("held, ended", []bool{c.held("a"), ended(l)}, []bool{true, false})
		c.equal("another name is held", c.held("b"), false)
		c.ok(l.Release(c.ctx))
		c.equal("held, ended", []bool{c.held("a"), ended(l)}, []bool{false, true})

		c.oneWins(sessioncore.ErrBusy, func(i int) error { return errorOf(c.either(i).Acquire(c.ctx, "a")) })
		c.ok(l.Release(c.ctx))
		c.equal("held after the old owner released again", c.held("a"), true)
	}},
	{"EpochsRiseWhileOthersAsk", func(c *check) {
		ctx, cancel := context.WithCancel(c.ctx)
		asked := make(chan struct{})
		defer func() { cancel(); <-asked }()
		go func() {
			defer close(asked)
			for ctx.Err() == nil {
				_, _ = c.other.Held(c.ctx, "a") // only the effect on Acquire matters
			}
		}()
		var last uint64
		for i := range 40 {
			l := c.acquire(c.either(i), "a")
			c.equal("the epoch rose", l.Epoch() > last, true)
			last = l.Epoch()
			c.ok(l.Release(c.ctx))
		}
	}},
	{"AnEndedLeaseFencesWrites", func(c *check) {
		c.append("logs", "a", `{}`)
		l := c.acquire(c.s, "a")
		fenced := store.WithLease(c.ctx, l)
		c.ok(errors.Join(writeEachWay(fenced, c.s, `{"n":1}`)...))
		c.ok(l.Release(c.ctx))
		next := c.acquire(c.s, "a")
		for _, err := range writeEachWay(fenced, c.s, `{"n":2}`) {
			c.is("a late write", err, sessioncore.ErrLeaseLost)
		}
		c.ok(errorOf(c.s.Get(fenced, "things", "a")))
		c.holds("things", `a={"n":1}`)
		c.logHolds("logs", "a", `{"n":1}`)
		c.ok(errors.Join(writeEachWay(store.WithLease(fenced, next), c.s, `{"n":3}`)...))
		c.ok(errors.Join(writeEachWay(store.WithLease(fenced, nil), c.s, `{"n":4}`)...))
	}},
	{"NoFencedWriteLandsAfterRelease", func(c *check) {
		l := c.acquire(c.s, "a")
		fenced := store.WithLease(c.ctx, l)
		c.append("logs", "a", `{}`)
		writing, released, finished := make(chan struct{}, 1), make(chan struct{}), make(chan []error, 1)
		go func() {
			finished <- race(4, func(int) (err error) {
				for left := 10000; err == nil && left > 0; left-- {
					if left == 1 {
						<-released // however fast the store is, the last write is late
					}
					_, err = c.s.Append(fenced, "logs", "a", store.AtEnd, []byte(`{}`))
					select {
					case writing <- struct{}{}:
					default:
					}
				}
				return err
			})
		}()
		<-writing
		err := l.Release(c.ctx)
		close(released)
		c.ok(err)
		atRelease := c.stat("logs", "a").End
		for _, err := range <-finished {
			c.is("a late write", err, sessioncore.ErrLeaseLost)
		}
		c.equal("End", c.stat("logs", "a").End, atRelease)
	}},
	{"ALeaseOfAnotherStoreIsIgnored", func(c *check) {
		c.append("logs", "a", `{}`)
		for _, granter := range []store.Store{store.NewMemory(), c.other} {
			if !same(granter, c.s) {
				l := c.acquire(granter, "a")
				c.ok(l.Release(c.ctx))
				c.ok(errors.Join(writeEachWay(store.WithLease(c.ctx, l), c.s, `{}`)...))
			}
		}
	}},
	{"CloseEndsLeases", func(c *check) {
		l := c.acquire(c.s, "a")
		c.ok(c.s.Close())
		c.equal("ended", ended(l), true)
		c.ok(l.Release(c.ctx))
		if !same(c.s, c.other) {
			c.equal("the epoch rose", c.acquire(c.other, "a").Epoch() > l.Epoch(), true)
		}
	}},
}
