package planreview

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// An Update is the body of a plan_update message: a plan as a reviewer sees it.
type Update struct {
	Active         bool   `json:"active"`
	State          string `json:"state"`
	PlanID         string `json:"plan_id,omitempty"`
	PlanVersion    int    `json:"plan_version,omitempty"`
	PreviousPlanID string `json:"previous_plan_id,omitempty"`
	// Revision names this exact list of items. An approval quotes it.
	Revision int    `json:"revision,omitempty"`
	Items    []Item `json:"items"`
	Risk     Risk   `json:"risk,omitzero"`
	Lock     *Lock  `json:"execution_lock,omitempty"`
	Note     string `json:"note,omitempty"`
}

// An Item is one step of a plan.
type Item struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Tool        string `json:"tool"`
	Impact      string `json:"impact"`
	Status      string `json:"status"`
	Turn        int    `json:"turn,omitempty"`
	ToolUseID   string `json:"tool_use_id,omitempty"`
	StartedAt   Time   `json:"started_at,omitzero"`
	CompletedAt Time   `json:"completed_at,omitzero"`
	Error       string `json:"error,omitempty"`
}

// id returns the id under which the item at an index appears.
func (it Item) id(index int) string { return cmp.Or(it.ID, "item-"+strconv.Itoa(index+1)) }

// Risk sums up the harm that a plan can do.
type Risk struct {
	Level      string `json:"level"`
	TotalScore int    `json:"totalScore"`
}

// A Lock says what an approved plan may use.
type Lock struct {
	PlanID          string   `json:"planId"`
	PermissionMode  string   `json:"permissionMode"`
	ApprovedItemIDs []string `json:"approvedItemIds"`
	AllowedTools    []string `json:"allowedTools"`
	CreatedAt       Time     `json:"createdAt,omitzero"`
}

// NewLock returns the lock for the items of u that are not rejected. An empty
// permissionMode is "default".
func NewLock(u Update, permissionMode string) Lock {
	lock := Lock{PlanID: u.PlanID, PermissionMode: cmp.Or(permissionMode, "default"), ApprovedItemIDs: []string{}}
	tools := []string{"read_file", "search_files", "list_dir", "list_skills"}
	for i, it := range u.Items {
		if it.Status == "rejected" {
			continue
		}
		lock.ApprovedItemIDs = append(lock.ApprovedItemIDs, it.id(i))
		if it.Tool != "" {
			tools = append(tools, it.Tool)
		}
	}
	slices.Sort(tools)
	lock.AllowedTools = slices.Compact(tools)
	return lock
}

// A Time is an instant that is written as JavaScript writes it:
// 2026-07-10T02:00:00.000Z.
type Time struct{ time.Time }

// String returns the written form, or "" for the zero Time.
func (t Time) String() string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// MarshalJSON implements [encoding/json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) { return strconv.AppendQuote(nil, t.String()), nil }

// UnmarshalJSON implements [encoding/json.Unmarshaler]. It reads RFC 3339, and
// takes null and "" for no time.
func (t *Time) UnmarshalJSON(data []byte) error {
	if string(data) == `""` {
		return nil
	}
	return t.Time.UnmarshalJSON(data)
}
