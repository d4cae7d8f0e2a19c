package tasklist

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
)

// A Snapshot is a whole list, without its claims. Its JSON is that of the
// JavaScript implementation.
type Snapshot struct {
	// ListID is the id of the list that the snapshot was taken from.
	ListID string `json:"groupId"`
	Tasks  []Task `json:"tasks"`
}

// MarshalJSON implements [encoding/json.Marshaler].
func (s Snapshot) MarshalJSON() ([]byte, error) {
	return jsonx.Marshal(struct {
		ListID nullable `json:"groupId"`
		Tasks  []Task   `json:"tasks"`
	}{nullable(s.ListID), append([]Task{}, s.Tasks...)})
}

// Snapshot returns the list as it is at one moment.
func (l *List) Snapshot(ctx context.Context) (Snapshot, error) {
	tasks, err := l.List(ctx, Filter{})
	for i := range tasks {
		tasks[i].ClaimExpiresAt = time.Time{}
	}
	return Snapshot{ListID: l.opts.ID, Tasks: tasks}, err
}

// Restore fills an empty list with all of a snapshot's tasks, or with none. A
// list that has tasks gives ErrState. A task that was in progress stays its
// assignee's for one ClaimTTL; see [List.ClaimOf].
func (l *List) Restore(ctx context.Context, s Snapshot) error {
	staged := make([]change, len(s.Tasks))
	for i := range s.Tasks {
		var err error
		if staged[i], err = stage(&s.Tasks[i]); err != nil {
			return fmt.Errorf("task %d of the snapshot: %w", i+1, err)
		}
	}
	if err := checkStaged(staged); err != nil {
		return err
	}
	return l.transact(ctx, func(now time.Time) error {
		if count := len(l.board.nodes); count > 0 {
			return fmt.Errorf("task list %s: %w: it has %d tasks, and only an empty list can be restored", l.logID(), sessioncore.ErrState, count)
		}
		for i := range staged {
			if c := &staged[i]; c.Task.Status == StatusInProgress {
				c.Token, c.Task.ClaimExpiresAt = c.Task.Rev, l.expiry(now)
			}
		}
		if l.opts.Store != nil {
			if err := l.write(ctx, append(staged, change{Type: changeRestored, Count: len(staged)})...); err != nil {
				return err
			}
		}
		l.applyStaged(staged)
		return nil
	})
}

// stage copies a snapshot's task and fills in what it leaves out.
func stage(from *Task) (change, error) {
	metadata, badMetadata := plainMetadata(from.Metadata)
	status, badStatus := ParseStatus(string(cmp.Or(from.Status, StatusPending)))
	if err := cmp.Or(badMetadata, badStatus); err != nil {
		return change{}, err
	}
	t := from.clone()
	t.Metadata, t.Status, t.DependsOn, t.ClaimExpiresAt = metadata, status, distinct(t.DependsOn), time.Time{}
	t.Priority, t.Rev = cmp.Or(t.Priority, PriorityNormal), max(t.Rev, 1)
	return change{Type: changeStaged, Task: t}, t.check()
}

// checkStaged judges how the tasks of a restore fit together.
func checkStaged(staged []change) error {
	ids := make([]string, len(staged))
	tasks := make(map[string]*Task, len(staged))
	for i := range staged {
		t := &staged[i].Task
		if t.ID == "" || tasks[t.ID] != nil {
			return fmt.Errorf("task %d of the snapshot: %w: its id %q is empty or repeated", i+1, sessioncore.ErrInvalid, t.ID)
		}
		ids[i], tasks[t.ID] = t.ID, t
	}
	for _, id := range ids {
		for _, dependency := range tasks[id].DependsOn {
			if tasks[dependency] == nil {
				return fmt.Errorf("task %s: %w: its dependency %s is not in the snapshot", id, sessioncore.ErrInvalid, dependency)
			}
		}
	}
	return checkAcyclic(ids, func(id string) []string { return tasks[id].DependsOn })
}
