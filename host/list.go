package host

import (
	"context"

	"github.com/sessioncore/sessioncore/ideindex"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/transcript"
)

// A Filter selects the rows of [Host.ListSessions].
type Filter struct {
	// Limit keeps only the first rows. Zero keeps all.
	Limit int
	// AllSources merges in [Config.Index], with the sessions of other IDEs.
	AllSources bool
	// Search keeps the fuzzy matches on title, workspace and status, best first.
	Search string
}

// A Listing is one row of a session picker.
type Listing struct {
	ideindex.Entry
	// Transcript is zero for a session that only the index knows.
	Transcript transcript.Info
}

// MarshalJSON implements [encoding/json.Marshaler]: the members of the
// transcript's row, with those of the entry over them.
func (l Listing) MarshalJSON() ([]byte, error) {
	row := l.Transcript
	row.ID, row.Title, row.UpdatedAt = l.ID, l.Title, l.UpdatedAt
	if row.CreatedAt.IsZero() {
		row.CreatedAt = l.UpdatedAt
	}
	base, err := jsonx.Marshal(row)
	if err != nil {
		return nil, err
	}
	return jsonx.Overlay(base, struct {
		Store     string          `json:"_store"`
		Status    ideindex.Status `json:"status,omitempty"`
		Workspace string          `json:"workspace,omitempty"`
	}{l.Store, l.Status, l.Workspace})
}

// ListSessions lists the sessions that have a transcript, newest first. For
// their life cycle, see [Host.Sessions].
func (h *Host) ListSessions(ctx context.Context, f Filter) ([]Listing, error) {
	infos, err := h.transcripts.List(ctx, transcript.Filter{})
	if err != nil {
		return nil, err
	}
	byID := make(map[string]transcript.Info, len(infos))
	entries := make([]ideindex.Entry, len(infos))
	for i, info := range infos {
		byID[info.ID] = info
		entries[i] = ideindex.Entry{ID: info.ID, Title: info.Title, UpdatedAt: info.UpdatedAt, Store: "jsonl"}
	}
	if f.AllSources {
		records, err := h.index.list(ctx)
		if err != nil {
			return nil, err
		}
		entries = ideindex.Merge(entries, records)
	}
	entries = ideindex.Search(entries, f.Search)
	if f.Limit > 0 {
		entries = entries[:min(f.Limit, len(entries))]
	}
	rows := make([]Listing, len(entries))
	for i, entry := range entries {
		rows[i] = Listing{Entry: entry, Transcript: byID[entry.ID]}
	}
	return rows, nil
}
