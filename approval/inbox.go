package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/store"
)

// DefaultPollInterval is how often an [Inbox] looks for an answer when the store has
// not woken it.
const DefaultPollInterval = 250 * time.Millisecond

// pendingPrompts holds a letter under each prompt's id. The asker holds the
// lease of the same name while it waits, which is how others know that it lives.
const pendingPrompts = "approval-requests"

type letter struct {
	Prompt  Prompt `json:"request"`
	Approve *bool  `json:"approve,omitempty"`
}

// InboxOptions configure an [Inbox].
type InboxOptions struct {
	// Store keeps the pending prompts. Nil keeps them in memory, for this Inbox
	// alone.
	Store store.Store
	// PollInterval defaults to [DefaultPollInterval].
	PollInterval time.Duration
	Now          func() time.Time
	Logger       *slog.Logger
}

// An Inbox is a [Confirmer] that keeps its prompts in a store, where any
// process can list and answer them. It is safe for concurrent use.
type Inbox struct {
	opts InboxOptions
}

// NewInbox returns an inbox.
func NewInbox(opts InboxOptions) *Inbox {
	if opts.Store == nil {
		opts.Store = store.NewMemory()
	}
	if opts.PollInterval <= 0 {
		opts.PollInterval = DefaultPollInterval
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Inbox{opts}
}

// A Filter selects prompts. The zero value selects all.
type Filter struct {
	// SessionID keeps the prompts that have it as their SessionID or RootID.
	SessionID string
}

// List returns the prompts that wait for an answer, oldest first. It clears
// away those whose asker has died.
func (in *Inbox) List(ctx context.Context, f Filter) ([]Prompt, error) {
	page, err := in.opts.Store.List(ctx, pendingPrompts, "", 0)
	if err != nil {
		return nil, fmt.Errorf("list approvals: %w", err)
	}
	prompts := []Prompt{}
	for _, record := range page.Records {
		l, err := in.open(ctx, record)
		switch {
		case errors.Is(err, sessioncore.ErrNotFound):
		case err != nil:
			return nil, err
		case l.Approve == nil && l.Prompt.within(f.SessionID):
			prompts = append(prompts, l.Prompt)
		}
	}
	return prompts, nil
}

// An Answer settles one prompt.
type Answer struct {
	// ID is the prompt's id.
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	// SessionID and Digest, if set, must be the prompt's; its RootID serves too.
	// Pass on those of the prompt that the person saw.
	SessionID string `json:"session_id,omitempty"`
	Digest    string `json:"digest,omitempty"`
}

// Answer settles a prompt. Only the first answer counts: a later one gets
// ErrConflict, or ErrNotFound once the asker has moved on. A prompt that is
// unknown, expired or another session's gives ErrNotFound, and a wrong digest
// ErrConflict.
func (in *Inbox) Answer(ctx context.Context, a Answer) error {
	record, err := in.opts.Store.Get(ctx, pendingPrompts, a.ID)
	if errors.Is(err, sessioncore.ErrNotFound) {
		return fmt.Errorf("approval %s: %w: it is unknown, answered or withdrawn", a.ID, sessioncore.ErrNotFound)
	}
	if err != nil {
		return fmt.Errorf("approval %s: %w", a.ID, err)
	}
	l, err := in.open(ctx, record)
	switch {
	case err != nil:
		return err
	case !l.Prompt.within(a.SessionID):
		return fmt.Errorf("approval %s: %w in session %s", a.ID, sessioncore.ErrNotFound, a.SessionID)
	case a.Digest != "" && a.Digest != l.Prompt.Digest:
		return fmt.Errorf("approval %s: %w: the answer is about other arguments", a.ID, sessioncore.ErrConflict)
	case l.Approve != nil:
		return fmt.Errorf("approval %s: %w: it has been answered", a.ID, sessioncore.ErrConflict)
	}
	l.Approve = &a.Approve
	_, err = in.write(ctx, l, record.Version)
	return err
}

// open decodes a letter, or returns ErrNotFound if it has expired.
func (in *Inbox) open(ctx context.Context, record store.Record) (letter, error) {
	var l letter
	alive, err := in.opts.Store.Held(ctx, record.ID)
	if err != nil {
		return l, fmt.Errorf("approval %s: %w", record.ID, err)
	}
	if !alive {
		in.discard(ctx, record.ID)
		return l, fmt.Errorf("approval %s: %w: its asker is gone", record.ID, sessioncore.ErrNotFound)
	}
	if l, err = decodeLetter(record); err != nil {
		return l, err
	}
	if at := l.Prompt.ExpiresAt; !at.IsZero() && !in.opts.Now().Before(at) {
		return l, fmt.Errorf("approval %s: %w: it has expired", record.ID, sessioncore.ErrNotFound)
	}
	return l, nil
}

func decodeLetter(record store.Record) (letter, error) {
	var l letter
	if err := json.Unmarshal(record.Value, &l); err != nil {
		return letter{}, fmt.Errorf("approval %s: %w: %w", record.ID, sessioncore.ErrCorrupt, err)
	}
	return l, nil
}

func (in *Inbox) write(ctx context.Context, l letter, over store.Version) (store.Version, error) {
	value, err := jsonx.Marshal(l)
	if err != nil {
		return 0, fmt.Errorf("approval %s: %w: %w", l.Prompt.ID, sessioncore.ErrInvalid, err)
	}
	versions, err := in.opts.Store.Write(ctx, pendingPrompts, store.Write{ID: l.Prompt.ID, Value: value, If: over})
	if err != nil {
		return 0, fmt.Errorf("approval %s: %w", l.Prompt.ID, err)
	}
	return versions[0], nil
}

// discard only logs a failure, since the next List tries again.
func (in *Inbox) discard(ctx context.Context, id string) {
	if _, err := in.opts.Store.Write(ctx, pendingPrompts, store.Write{ID: id, If: store.AnyVersion}); err != nil {
		in.opts.Logger.WarnContext(ctx, "a finished approval request was not removed", "id", id, "error", err)
	}
}
