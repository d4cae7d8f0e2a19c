package planmode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/store"
)

// historyCollection holds a log of each session's earlier plans. They are kept
// out of the record, which the gate reads for every call.
const historyCollection = "plan-history"

// A Filter picks plans. Its zero value picks all.
type Filter struct {
	Limit  int
	Review ReviewStatus
	State  State
}

// archive comes before the write that replaces p, so a crash or a lost race can
// leave a plan in the log twice, or while it is still current, but never lose it.
func (m *Manager) archive(ctx context.Context, p Plan) error {
	entry, err := jsonx.Marshal(p)
	if err == nil {
		_, err = m.opts.Store.Append(ctx, historyCollection, p.SessionID, store.AtEnd, entry)
	}
	return err
}

// History returns a session's plans, the current one first and the oldest last.
func (m *Manager) History(ctx context.Context, sessionID string, f Filter) ([]Plan, error) {
	plans, seen := []Plan{}, map[string]bool{"": true}
	add := func(p Plan) (full bool) {
		if !seen[p.ID] && (f.Review == "" || f.Review == p.Review) && (f.State == "" || f.State == p.State) {
			plans = append(plans, p)
		}
		seen[p.ID] = true
		return f.Limit > 0 && len(plans) == f.Limit
	}
	current, err := m.Get(ctx, sessionID)
	if err != nil || add(current) {
		return plans, err
	}
	for entry, err := range m.opts.Store.ReadBack(ctx, historyCollection, sessionID) {
		if errors.Is(err, sessioncore.ErrNotFound) {
			break
		}
		if err != nil {
			return plans, planError(sessionID, err)
		}
		if entry.Damage != nil {
			continue // an append that a crash cut short, and that was made again
		}
		var p Plan
		if err := json.Unmarshal(entry.Data, &p); err != nil {
			return plans, planError(sessionID, fmt.Errorf("%w: in its history: %s", sessioncore.ErrCorrupt, err.Error()))
		}
		if add(p) {
			break
		}
	}
	return plans, nil
}
