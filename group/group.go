package group

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/ids"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/tasklist"
)

const (
	groups   = "groups"
	messages = "group-messages"
)

// Options configure a [Group].
type Options struct {
	// Store keeps the group, its messages and its tasks. Nil keeps them in
	// memory.
	Store store.Store
	// ID names the group. Create makes one up if it is unset.
	ID string
	// Parent is the agent whose children the child members are. Only Create
	// reads it. A group without one has only peers.
	Parent string
	// ClaimTTL is that of the group's task list.
	ClaimTTL time.Duration
	// PollInterval is the longest that a waiter takes to notice another
	// process's change; by default a second.
	PollInterval time.Duration
	Now          func() time.Time
}

// A Group is a handle on a team. It is safe for concurrent use, and any number
// of handles may share one stored group.
type Group struct {
	opts  Options
	tasks *tasklist.List
}

// Create makes a new group. If Options.ID is taken, it returns ErrExists.
func Create(ctx context.Context, opts Options) (*Group, error) {
	opts.ID = cmp.Or(opts.ID, ids.New("grp_", 16))
	g := newGroup(opts)
	value, err := jsonx.Marshal(record{Info: Info{ID: opts.ID, Parent: opts.Parent, Members: []Member{}}})
	if err != nil {
		return nil, err
	}
	_, err = g.opts.Store.Write(ctx, groups, store.Write{ID: opts.ID, Value: value})
	if errors.Is(err, sessioncore.ErrConflict) {
		return nil, fmt.Errorf("group %s: %w", opts.ID, sessioncore.ErrExists)
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Open returns the stored group of Options.ID, or ErrNotFound.
func Open(ctx context.Context, opts Options) (*Group, error) {
	g := newGroup(opts)
	if _, err := g.load(ctx); err != nil {
		return nil, err
	}
	return g, nil
}

func newGroup(opts Options) *Group {
	tasks := tasklist.New(tasklist.Options{Store: opts.Store, ID: opts.ID, ClaimTTL: opts.ClaimTTL, PollInterval: opts.PollInterval, Now: opts.Now})
	if opts.Store == nil {
		opts.Store = store.NewMemory()
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Group{opts: opts, tasks: tasks}
}

// List describes the groups of a store, oldest first.
func List(ctx context.Context, s store.Store) ([]Info, error) {
	page, err := s.List(ctx, groups, "", 0)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, len(page.Records))
	for i, stored := range page.Records {
		r, err := decode(stored.ID, stored.Value)
		if err != nil {
			return nil, err
		}
		infos[i] = r.Info
	}
	return infos, nil
}

// ID returns the group's id.
func (g *Group) ID() string { return g.opts.ID }

// Tasks returns the group's task list. Nothing is stored for it until it has a
// task.
func (g *Group) Tasks() *tasklist.List { return g.tasks }

// Info returns the group's parent and present members.
func (g *Group) Info(ctx context.Context) (Info, error) {
	r, err := g.load(ctx)
	return r.Info, err
}

// Delete removes the group with its messages and tasks. The group itself goes
// last, so a deletion that was cut short can be repeated.
func (g *Group) Delete(ctx context.Context) error {
	if err := g.tasks.Delete(ctx); err != nil {
		return err
	}
	if err := g.opts.Store.DeleteLog(ctx, messages, g.ID()); err != nil && !errors.Is(err, sessioncore.ErrNotFound) {
		return err
	}
	_, err := g.opts.Store.Write(ctx, groups, store.Write{ID: g.ID(), If: store.AnyVersion})
	return err
}

// A record is a group as it is stored.
type record struct {
	Info
	// Acked is how far each agent has acknowledged its messages.
	Acked map[string]Cursor `json:"acked"`
}

func decode(id string, value []byte) (record, error) {
	if value == nil {
		return record{}, fmt.Errorf("group %s: %w", id, sessioncore.ErrNotFound)
	}
	var r record
	if err := json.Unmarshal(value, &r); err != nil {
		return record{}, fmt.Errorf("group %s: %w: %w", id, sessioncore.ErrCorrupt, err)
	}
	if r.Acked == nil {
		r.Acked = map[string]Cursor{}
	}
	return r, nil
}

func (g *Group) load(ctx context.Context) (record, error) {
	stored, err := g.opts.Store.Get(ctx, groups, g.ID())
	if err != nil {
		return record{}, fmt.Errorf("group %s: %w", g.ID(), err)
	}
	return decode(g.ID(), stored.Value)
}

// loadAs is load for an agent that must belong to the group.
func (g *Group) loadAs(ctx context.Context, agent string) (record, error) {
	r, err := g.load(ctx)
	if err != nil {
		return r, err
	}
	return r, r.check(agent)
}

// update changes the record atomically. change may run more than once.
func (g *Group) update(ctx context.Context, change func(*record) error) error {
	return store.Update(ctx, g.opts.Store, groups, g.ID(), func(old []byte) ([]byte, error) {
		r, err := decode(g.ID(), old)
		if err == nil {
			err = change(&r)
		}
		if err != nil {
			return nil, err
		}
		return jsonx.Overlay(old, r)
	})
}
