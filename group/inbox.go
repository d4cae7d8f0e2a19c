package group

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

// MaxBatch is the most messages that one read returns. Read on for the rest.
const MaxBatch = 100

// Inbox returns the messages to agent after a cursor, oldest first. It marks
// nothing as read.
func (g *Group) Inbox(ctx context.Context, agent string, after Cursor) ([]Message, error) {
	if _, err := g.loadAs(ctx, agent); err != nil {
		return nil, err
	}
	found, _, err := g.scan(ctx, agent, after)
	return found, err
}

// Wait is [Group.Inbox] that waits until there is a message or ctx ends.
func (g *Group) Wait(ctx context.Context, agent string, after Cursor) ([]Message, error) {
	poller := store.NewPoller(g.opts.Store, store.Topic{Collection: messages, Log: g.ID()}, g.opts.PollInterval)
	defer poller.Stop()
	for {
		if _, err := g.loadAs(ctx, agent); err != nil {
			return nil, err
		}
		found, next, err := g.scan(ctx, agent, after)
		if err != nil || len(found) > 0 {
			return found, err
		}
		if err := poller.Wait(ctx); err != nil {
			return nil, err
		}
		after = next
	}
}

// Acked returns the cursor up to which agent has acknowledged its messages.
func (g *Group) Acked(ctx context.Context, agent string) (Cursor, error) {
	r, err := g.loadAs(ctx, agent)
	return r.Acked[agent], err
}

// Ack records that agent has dealt with its messages up to a cursor. It never
// moves backwards. Reading from [Group.Acked] and acknowledging afterwards
// loses no message in a crash, though it may repeat one.
func (g *Group) Ack(ctx context.Context, agent string, upTo Cursor) error {
	end, err := g.end(ctx)
	if err != nil {
		return err
	}
	if upTo > end { // it would swallow messages that are yet to come
		return fmt.Errorf("group %s: %w: cursor %d lies past the last message", g.ID(), sessioncore.ErrInvalid, upTo)
	}
	return g.update(ctx, func(r *record) error {
		r.Acked[agent] = max(r.Acked[agent], upTo)
		return r.check(agent)
	})
}

// Receive returns agent's unacknowledged messages and acknowledges them, in one
// step: of several callers only one gets each message. It does not wait.
func (g *Group) Receive(ctx context.Context, agent string) ([]Message, error) {
	errNothingNew := errors.New("nothing to write")
	var found []Message
	err := g.update(ctx, func(r *record) (err error) {
		if err := r.check(agent); err != nil {
			return err
		}
		from := r.Acked[agent]
		if found, r.Acked[agent], err = g.scan(ctx, agent, from); err == nil && r.Acked[agent] == from {
			return errNothingNew
		}
		return err
	})
	if err != nil && !errors.Is(err, errNothingNew) {
		return nil, err
	}
	return found, nil
}

// scan returns a batch of agent's messages and the place where it stopped.
func (g *Group) scan(ctx context.Context, agent string, after Cursor) ([]Message, Cursor, error) {
	found := []Message{}
	for e, err := range g.opts.Store.Read(ctx, messages, g.ID(), store.Position(after)) {
		if errors.Is(err, sessioncore.ErrNotFound) || errors.Is(e.Damage, store.ErrTorn) || len(found) == MaxBatch {
			break
		}
		if err != nil {
			return nil, 0, err
		}
		var m Message
		if line := bytes.Trim(e.Data, "\ufeff \t\r"); len(line) > 0 {
			err = json.Unmarshal(line, &m)
		}
		if err := cmp.Or(e.Damage, err); err != nil {
			return nil, 0, fmt.Errorf("group %s: %w: the message from cursor %d to %d: %w", g.ID(), sessioncore.ErrCorrupt, e.Start, e.Next, err)
		}
		if after = Cursor(e.Next); slices.Contains(m.To, agent) {
			m.Cursor = after
			found = append(found, m)
		}
	}
	return found, after, nil
}

// end returns the place after the last message.
func (g *Group) end(ctx context.Context) (Cursor, error) {
	log, err := g.opts.Store.Stat(ctx, messages, g.ID())
	if errors.Is(err, sessioncore.ErrNotFound) {
		return 0, nil
	}
	return Cursor(log.End), err
}
