package ideindex

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// MaxFolders is the most workspace folders that a record keeps.
const MaxFolders = 8

// A Status is what a session was last doing.
type Status string

// The statuses. Any other reads as StatusStopped.
const (
	StatusRunning         Status = "running"
	StatusWaitingApproval Status = "waiting_approval"
	StatusErrored         Status = "errored"
	StatusStopped         Status = "stopped"
	StatusCompleted       Status = "completed"
)

func (s Status) normalize() Status {
	switch s = Status(strings.Join(strings.Fields(strings.ToLower(string(s))), "_")); s {
	case StatusRunning, StatusWaitingApproval, StatusErrored, StatusCompleted:
		return s
	default:
		return StatusStopped
	}
}

// A Record describes one session. Only ID is required.
type Record struct {
	ID    string
	Title string
	// IDE names the program that last wrote the record, such as "vscode".
	IDE            string
	ConversationID string
	// Workspace is by default the first of WorkspaceFolders.
	Workspace        string
	WorkspaceFolders []string
	Status           Status
	Mode             string
	CreatedAt        time.Time
	UpdatedAt        time.Time

	unknown members
}

// Normalize returns r as the index keeps it: trimmed, with defaults filled in,
// and with times in UTC to the millisecond.
func (r Record) Normalize(now time.Time) Record {
	folders := []string{}
	for _, folder := range r.WorkspaceFolders {
		if folder = strings.TrimSpace(folder); folder != "" && len(folders) < MaxFolders {
			folders = append(folders, folder)
		}
	}
	for _, s := range []*string{&r.ID, &r.Title, &r.IDE, &r.ConversationID, &r.Workspace, &r.Mode} {
		*s = strings.TrimSpace(*s)
	}
	if r.WorkspaceFolders = folders; r.Workspace == "" && len(folders) > 0 {
		r.Workspace = folders[0]
	}
	r.IDE, r.Mode, r.Status = cmp.Or(r.IDE, "unknown"), cmp.Or(r.Mode, "default"), r.Status.normalize()
	r.UpdatedAt = timeOr(r.UpdatedAt, now)
	r.CreatedAt = timeOr(r.CreatedAt, r.UpdatedAt)
	return r
}

func timeOr(t, fallback time.Time) time.Time {
	if t.IsZero() {
		t = fallback
	}
	return t.UTC().Truncate(time.Millisecond)
}

// MarshalJSON implements [json.Marshaler].
func (r Record) MarshalJSON() ([]byte, error) {
	return r.unknown.after(struct {
		ID               string   `json:"id"`
		Title            string   `json:"title"`
		IDE              string   `json:"ide"`
		ConversationID   string   `json:"conversationId"`
		Workspace        string   `json:"workspace"`
		WorkspaceFolders []string `json:"workspaceFolders"`
		Status           Status   `json:"status"`
		Mode             string   `json:"mode"`
		CreatedAt        string   `json:"createdAt"`
		UpdatedAt        string   `json:"updatedAt"`
	}{
		r.ID, r.Title, r.IDE, r.ConversationID, r.Workspace, append([]string{}, r.WorkspaceFolders...),
		r.Status, r.Mode, formatTime(r.CreatedAt), formatTime(r.UpdatedAt),
	})
}

// UnmarshalJSON implements [json.Unmarshaler]. A member of the wrong type
// counts as missing, and "sessionId" stands in for a missing "id".
func (r *Record) UnmarshalJSON(data []byte) error {
	var m members
	if err := json.Unmarshal(data, &m); err != nil {
		return err
	}
	*r = Record{
		ID:               take[string](m, "id"),
		Title:            take[string](m, "title"),
		IDE:              take[string](m, "ide"),
		ConversationID:   take[string](m, "conversationId"),
		Workspace:        take[string](m, "workspace"),
		WorkspaceFolders: take[[]string](m, "workspaceFolders"),
		Status:           take[Status](m, "status"),
		Mode:             take[string](m, "mode"),
		CreatedAt:        takeTime(m, "createdAt"),
		UpdatedAt:        takeTime(m, "updatedAt"),
	}
	if r.ID == "" {
		r.ID = take[string](m, "sessionId")
	}
	if len(m) > 0 {
		r.unknown = m
	}
	return nil
}
