package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/transcript"
)

// interrupts holds, under a session's id, a request to the host that runs it.
const interrupts = "interrupts"

// An interrupt names its turn, so that one which comes late stops no other.
type interrupt struct {
	TurnID string `json:"turnId"`
}

var errInterrupt = fmt.Errorf("turn %w on request", sessioncore.ErrInterrupted)

// Interrupt stops the running turn of the session and of its descendants, on
// whichever host they run, and does not wait for them. Without a running turn it
// does nothing.
func (s *Session) Interrupt(ctx context.Context) error {
	var errs []error
	if t := s.h.turnOf(s.id); t != nil {
		t.cancel(errInterrupt)
	} else {
		errs = append(errs, s.interruptElsewhere(ctx))
	}
	// The caller may be a tool, whose context has just ended.
	ctx = store.WithLease(context.WithoutCancel(ctx), nil)
	children, err := s.h.sessions.Children(ctx, s.id)
	for _, child := range children {
		if child.Status == session.StatusRunning {
			errs = append(errs, (&Session{h: s.h, id: child.ID}).Interrupt(ctx))
		}
	}
	return errors.Join(append(errs, err)...)
}

func (s *Session) interruptElsewhere(ctx context.Context) error {
	record, _, err := s.record(ctx)
	if err != nil || record.Status != session.StatusRunning {
		return err
	}
	turns, err := s.Turns(ctx)
	if err != nil || len(turns) == 0 || turns[len(turns)-1].Status != transcript.TurnRunning {
		return err
	}
	value, err := json.Marshal(interrupt{TurnID: turns[len(turns)-1].ID})
	if err == nil {
		_, err = s.h.cfg.Store.Write(ctx, interrupts, store.Write{ID: s.id, Value: value, If: store.AnyVersion})
	}
	return err
}

// watchInterrupts carries out other hosts' requests until the host closes.
func (h *Host) watchInterrupts() {
	poller := store.NewPoller(h.cfg.Store, store.Topic{Collection: interrupts}, 0)
	defer poller.Stop()
	var cursor store.Cursor
	for {
		// After a failure, the next look starts from the same place.
		if changes, err := h.cfg.Store.Changes(h.life, interrupts, cursor); err == nil {
			cursor = changes.Cursor
			for _, record := range changes.Records {
				h.obey(record)
			}
		}
		if poller.Wait(h.life) != nil {
			return
		}
	}
}

func (h *Host) obey(record store.Record) {
	var request interrupt
	if t := h.turnOf(record.ID); t != nil && json.Unmarshal(record.Value, &request) == nil && request.TurnID == t.id {
		t.cancel(errInterrupt)
		_, err := h.cfg.Store.Write(h.life, interrupts, store.Write{ID: record.ID, If: record.Version})
		h.warn("could not clear an interrupt", record.ID, ignore(err, sessioncore.ErrConflict, context.Canceled))
	}
}

func (h *Host) clearInterrupt(ctx context.Context, id string) error {
	_, err := h.cfg.Store.Write(ctx, interrupts, store.Write{ID: id, If: store.AnyVersion})
	return err
}

func (h *Host) turnOf(sessionID string) *turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.running[sessionID]
}

// register makes a turn interruptible until the returned function is called.
func (h *Host) register(t *turn) (done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.running[t.s.id] = t
	return func() {
		now := h.cfg.Now()
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.running[t.s.id] == t { // after a lost lease, another turn may be here
			delete(h.running, t.s.id)
		}
		if r := h.resident[t.s.id]; r != nil {
			r.used = now
		}
	}
}
