package betaflags

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/broadcast"
	"github.com/sessioncore/sessioncore/store"
)

// on is the stored value of an enabled flag.
const on = "true"

// Options configures [New].
type Options struct {
	// Store keeps the enabled flags. Nil keeps them in memory.
	Store store.Store
}

// Flags holds which flags are known and which are enabled. It is safe for
// concurrent use.
type Flags struct {
	store    store.Store
	events   broadcast.Hub[Event]
	changing sync.Mutex // keeps events in the order of the changes

	mu    sync.Mutex
	known map[string]string // descriptions by flag
}

// A Listing names flags, each list sorted and never nil.
type Listing struct {
	Enabled []string `json:"enabled"`
	// Known holds the flags that are registered or enabled.
	Known []string `json:"known"`
}

// New returns Flags with none registered.
func New(opts Options) *Flags {
	if opts.Store == nil {
		opts.Store = store.NewMemory()
	}
	return &Flags{store: opts.Store, known: map[string]string{}}
}

// Register makes a flag known to f, without enabling or storing it. Registering
// again replaces the description.
func (f *Flags) Register(flag, description string) error {
	if err := CheckName(flag); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known[flag] = description
	return nil
}

// Description returns what a flag was registered with, and whether it was.
func (f *Flags) Description(flag string) (description string, registered bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	description, registered = f.known[flag]
	return description, registered
}

// Enable turns a flag on. If it is on already, nothing happens.
func (f *Flags) Enable(ctx context.Context, flag string) error {
	return f.set(ctx, Event{EventEnabled, flag}, []byte(on))
}

// Disable turns a flag off. If it is off already, nothing happens.
func (f *Flags) Disable(ctx context.Context, flag string) error {
	return f.set(ctx, Event{EventDisabled, flag}, nil)
}

var errUnchanged = errors.New("unchanged")

func (f *Flags) set(ctx context.Context, change Event, value []byte) error {
	if err := CheckName(change.Flag); err != nil {
		return err
	}
	f.changing.Lock()
	defer f.changing.Unlock()
	err := store.Update(ctx, f.store, store.BetaFlags, change.Flag, func(old []byte) ([]byte, error) {
		if slices.Equal(old, value) {
			return nil, errUnchanged
		}
		return value, nil
	})
	switch {
	case err == nil:
		f.events.Publish(change)
	case !errors.Is(err, errUnchanged):
		return fmt.Errorf("beta flag %s: %w", change.Flag, err)
	}
	return nil
}

// Enabled reports whether a flag is on. A malformed flag never is, even if the
// store holds it.
func (f *Flags) Enabled(ctx context.Context, flag string) (bool, error) {
	r, err := f.store.Get(ctx, store.BetaFlags, flag)
	if err != nil && !errors.Is(err, sessioncore.ErrNotFound) && !errors.Is(err, sessioncore.ErrInvalid) {
		return false, fmt.Errorf("beta flag %s: %w", flag, err)
	}
	return enables(r), nil
}

func enables(r store.Record) bool {
	return string(r.Value) == on && CheckName(r.ID) == nil
}

// Require returns nil if a flag is on and a [*NotEnabledError] if it is off.
func (f *Flags) Require(ctx context.Context, flag string) error {
	if enabled, err := f.Enabled(ctx, flag); enabled || err != nil {
		return err
	}
	return &NotEnabledError{Flag: flag}
}

// List names the enabled flags and the known ones.
func (f *Flags) List(ctx context.Context) (Listing, error) {
	page, err := f.store.List(ctx, store.BetaFlags, "", 0)
	if err != nil {
		return Listing{}, fmt.Errorf("beta flags: %w", err)
	}
	enabled := []string{}
	for _, r := range page.Records {
		if enables(r) {
			enabled = append(enabled, r.ID)
		}
	}
	slices.Sort(enabled)

	f.mu.Lock()
	defer f.mu.Unlock()
	known := slices.AppendSeq(slices.Clone(enabled), maps.Keys(f.known))
	slices.Sort(known)
	return Listing{Enabled: enabled, Known: slices.Compact(known)}, nil
}
