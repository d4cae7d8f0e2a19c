package tasklist

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/store"
)

const collection = "tasks"

func (l *List) logID() string { return cmp.Or(l.opts.ID, "default") }

func (l *List) reset() { l.board, l.end, l.staged = newBoard(), 0, nil }

// write appends changes where this process believes the log to end.
func (l *List) write(ctx context.Context, changes ...change) error {
	entries := make([][]byte, len(changes))
	for i, c := range changes {
		var err error
		if entries[i], err = jsonx.Marshal(c); err != nil {
			return err
		}
	}
	end, err := l.opts.Store.Append(ctx, collection, l.logID(), l.end, entries...)
	if errors.Is(err, sessioncore.ErrConflict) {
		return errOvertaken
	}
	if err == nil {
		l.end = end
	}
	return err
}

// catchUp applies what others have appended. It stops at an entry that it
// cannot read: to skip one could hand out a task twice.
func (l *List) catchUp(ctx context.Context) error {
	info, err := l.opts.Store.Stat(ctx, collection, l.logID())
	if err != nil && !errors.Is(err, sessioncore.ErrNotFound) {
		return err
	}
	if info.End < l.end { // deleted
		l.reset()
	}
	if info.End == l.end {
		return nil
	}
	for e, err := range l.opts.Store.Read(ctx, collection, l.logID(), l.end) {
		if err != nil {
			return err
		}
		if errors.Is(e.Damage, store.ErrTorn) {
			break
		}
		if err := cmp.Or(e.Damage, l.replay(e.Data)); err != nil {
			return fmt.Errorf("task list %s: %w: the entry at byte %d: %s", l.logID(), sessioncore.ErrCorrupt, e.Start, err.Error())
		}
		l.end = e.Next
	}
	return nil
}

func (l *List) replay(entry []byte) error {
	if entry = bytes.Trim(entry, "\ufeff \t\r"); len(entry) == 0 {
		return nil
	}
	var c change
	if err := json.Unmarshal(entry, &c); err != nil {
		return err
	}
	switch c.Type {
	case changeStaged:
		l.staged = append(l.staged, c)
		return nil
	case changeRestored:
		return l.replayRestore(c.Count)
	case changeAdded, changeUpdated, changeRenewed, changeRemoved:
		c.node = l.board.nodes[c.Task.ID]
		if (c.node == nil) != (c.Type == changeAdded) || c.Type == changeRemoved && len(c.node.dependents) > 0 {
			return fmt.Errorf("task %q cannot be %s here", c.Task.ID, c.Type)
		}
		err := l.board.checkExist(c.Task.DependsOn)
		if err == nil {
			l.apply(&c)
		}
		return err
	default:
		return fmt.Errorf("its type %q is unknown", c.Type)
	}
}

func (l *List) replayRestore(count int) error {
	if count < 0 || count > len(l.staged) || len(l.board.nodes) > 0 {
		return fmt.Errorf("%d tasks cannot be restored here", count)
	}
	staged := l.staged[len(l.staged)-count:]
	if err := checkStaged(staged); err != nil {
		return err
	}
	l.applyStaged(staged)
	l.staged = nil
	return nil
}
