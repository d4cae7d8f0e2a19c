package ideindex

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// An Entry is one row of a session picker.
type Entry struct {
	ID        string
	Title     string
	UpdatedAt time.Time
	// Store says where the session is known: "agent" for the transcript store,
	// "ide:vscode" for the index, "agent+ide:vscode" for both.
	Store string
	// Status and Workspace are set for sessions that are in the index.
	Status    Status
	Workspace string
}

// MarshalJSON implements [json.Marshaler].
func (e Entry) MarshalJSON() ([]byte, error) {
	var workspace *string
	if e.Status != "" || e.Workspace != "" {
		workspace = &e.Workspace
	}
	return json.Marshal(struct {
		ID        string  `json:"id"`
		Title     string  `json:"title"`
		UpdatedAt string  `json:"updatedAt"`
		Store     string  `json:"store"`
		Status    Status  `json:"status,omitempty"`
		Workspace *string `json:"workspace,omitempty"`
	}{e.ID, e.Title, formatTime(e.UpdatedAt), e.Store, e.Status, workspace})
}

// Merge joins the transcript store's sessions with the index, newest first. A
// session in both gets the index's title, if it has one, and the later time.
func Merge(stored []Entry, index []Record) []Entry {
	entries := make([]Entry, 0, len(stored)+len(index))
	places := map[string]int{}
	add := func(e Entry) {
		i, known := places[e.ID]
		if !known {
			places[e.ID] = len(entries)
			entries = append(entries, e)
			return
		}
		old := entries[i]
		e.Title = cmp.Or(e.Title, old.Title)
		if e.Store != old.Store {
			e.Store = old.Store + "+" + e.Store
		}
		if old.UpdatedAt.After(e.UpdatedAt) {
			e.UpdatedAt = old.UpdatedAt
		}
		entries[i] = e
	}
	for _, e := range stored {
		e.Store = cmp.Or(e.Store, "agent")
		add(e)
	}
	for _, r := range index {
		add(Entry{r.ID, r.Title, r.UpdatedAt, "ide:" + cmp.Or(r.IDE, "unknown"), r.Status.normalize(), r.Workspace})
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return entries
}

// Search returns the entries that match every word of the query, ignoring case.
// A word matches if its letters appear in order in the title, the workspace or
// the status. Entries with more of the words unbroken come first; the rest of
// the order is kept.
func Search(entries []Entry, query string) []Entry {
	words := strings.Fields(strings.ToLower(query))
	byBroken := make([][]Entry, len(words)+1)
	for _, e := range entries {
		if broken, ok := e.match(words); ok {
			byBroken[broken] = append(byBroken[broken], e)
		}
	}
	return append([]Entry{}, slices.Concat(byBroken...)...)
}

// match also counts the words that matched only with gaps.
func (e Entry) match(words []string) (broken int, ok bool) {
	fields := []string{strings.ToLower(e.Title), strings.ToLower(e.Workspace), string(e.Status)}
	for _, word := range words {
		switch {
		case slices.ContainsFunc(fields, func(f string) bool { return strings.Contains(f, word) }):
		case slices.ContainsFunc(fields, func(f string) bool { return containsInOrder(f, word) }):
			broken++
		default:
			return 0, false
		}
	}
	return broken, true
}

func containsInOrder(text, letters string) bool {
	for _, letter := range letters {
		var found bool
		if _, text, found = strings.Cut(text, string(letter)); !found {
			return false
		}
	}
	return true
}
