package ideindex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// MaxRecords is the most sessions that an index keeps. The oldest give way.
const MaxRecords = 200

// ErrDamaged marks bytes that are no session index.
var ErrDamaged = errors.New("not a session index")

// An Index is the content of the index file. The zero value is empty. It is not
// safe for concurrent use.
type Index struct {
	// Sessions is ordered by UpdatedAt, newest first.
	Sessions []Record

	version int
	unknown members
	strays  []json.RawMessage // entries without an id
}

// Parse reads an index, or the bare array of the old format, from UTF-8. A
// blank file is an empty index. Entries without an id are no sessions, but are
// written back. Damage gives an empty index together with [ErrDamaged]. now
// stands in for missing times.
func Parse(data []byte, now time.Time) (Index, error) {
	var x Index
	list := bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(list) > 0 && list[0] != '[' {
		if err := json.Unmarshal(list, &x.unknown); err != nil {
			return Index{}, damaged(err)
		}
		x.version, list = take[int](x.unknown, "version"), take[json.RawMessage](x.unknown, "sessions")
	}
	var entries []json.RawMessage
	if len(list) > 0 {
		if err := json.Unmarshal(list, &entries); err != nil {
			return Index{}, damaged(err)
		}
	}
	for _, entry := range entries {
		var r Record
		if json.Unmarshal(entry, &r) == nil && strings.TrimSpace(r.ID) != "" {
			x.Sessions = append(x.Sessions, r.Normalize(now))
		} else if entry[0] == '{' {
			x.strays = append(x.strays, entry)
		}
	}
	x.sort()
	seen := map[string]bool{}
	x.Sessions = slices.DeleteFunc(x.Sessions, func(r Record) bool {
		repeated := seen[r.ID]
		seen[r.ID] = true
		return repeated
	})
	return x, nil
}

func damaged(cause error) error {
	var wrong *json.UnmarshalTypeError
	if errors.As(cause, &wrong) {
		return fmt.Errorf("%w: it has a JSON %s in place of a list of sessions", ErrDamaged, wrong.Value)
	}
	return fmt.Errorf("%w: %w", ErrDamaged, cause)
}

// MarshalJSON implements [json.Marshaler].
func (x Index) MarshalJSON() ([]byte, error) {
	entries := make([]json.Marshaler, 0, len(x.Sessions)+len(x.strays))
	for _, r := range x.Sessions {
		entries = append(entries, r)
	}
	for _, stray := range x.strays {
		entries = append(entries, stray)
	}
	return x.unknown.after(struct {
		Version  int              `json:"version"`
		Sessions []json.Marshaler `json:"sessions"`
	}{max(x.version, 1), entries})
}

// Upsert adds r, or replaces the record with its id. The earlier CreatedAt
// survives, and so do a title and a workspace that r lacks. It reports false,
// and changes nothing, if r has no id.
func (x *Index) Upsert(r Record, now time.Time) bool {
	if r = r.Normalize(now); r.ID == "" {
		return false
	}
	if old, ok := x.Remove(r.ID); ok {
		r = r.over(old)
	}
	x.Sessions = slices.Insert(x.Sessions, 0, r)
	x.sort()
	x.Sessions = x.Sessions[:min(len(x.Sessions), MaxRecords)]
	return true
}

func (r Record) over(old Record) Record {
	r.Title, r.Workspace = cmp.Or(r.Title, old.Title), cmp.Or(r.Workspace, old.Workspace)
	if len(r.WorkspaceFolders) == 0 {
		r.WorkspaceFolders = old.WorkspaceFolders
	}
	if !old.CreatedAt.IsZero() && old.CreatedAt.Before(r.CreatedAt) {
		r.CreatedAt = old.CreatedAt
	}
	if len(old.unknown) > 0 {
		merged := maps.Clone(old.unknown)
		maps.Copy(merged, r.unknown)
		r.unknown = merged
	}
	return r
}

// Rename sets the title that pickers show for a session, even one that is not
// in the index yet. It reports false if the id or the title is blank.
func (x *Index) Rename(id, title string, now time.Time) bool {
	if strings.TrimSpace(title) == "" {
		return false
	}
	r, _ := x.Remove(id)
	r.ID, r.Title, r.UpdatedAt = id, title, now
	return x.Upsert(r, now)
}

// Remove takes a session out and returns its record, if there was one.
func (x *Index) Remove(id string) (Record, bool) {
	id = strings.TrimSpace(id)
	i := slices.IndexFunc(x.Sessions, func(r Record) bool { return r.ID == id })
	if i < 0 {
		return Record{}, false
	}
	r := x.Sessions[i]
	x.Sessions = slices.Concat(x.Sessions[:i], x.Sessions[i+1:])
	return r, true
}

func (x *Index) sort() {
	slices.SortStableFunc(x.Sessions, func(a, b Record) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
}
