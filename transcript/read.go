package transcript

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/sessioncore/sessioncore/internal/canonjson"
	"github.com/sessioncore/sessioncore/store"
)

// Events returns every intact event of a transcript and the lines that it
// skipped, or ErrNotFound.
func (s *Store) Events(ctx context.Context, id string) ([]Event, []Damage, error) {
	events, skipped, err := collect(s.store.Read(ctx, store.Transcripts, id, 0), math.MaxInt)
	return events, skipped, wrap(id, err)
}

// Last is Events for the newest n, oldest first. Its cost does not depend on
// the length of the transcript.
func (s *Store) Last(ctx context.Context, id string, n int) ([]Event, []Damage, error) {
	events, skipped, err := collect(s.store.ReadBack(ctx, store.Transcripts, id), n)
	slices.Reverse(events)
	slices.Reverse(skipped)
	return events, skipped, wrap(id, err)
}

func collect(entries iter.Seq2[store.Entry, error], limit int) (events []Event, skipped []Damage, err error) {
	events = []Event{}
	for entry, err := range entries {
		if err != nil {
			return nil, nil, err
		}
		if len(events) >= limit {
			break
		}
		switch r, damage := parseRecord(entry); {
		case damage == nil:
			events = append(events, r.Event)
		case !errors.Is(damage, errBlank):
			skipped = append(skipped, Damage{entry.Start, damage})
		}
	}
	return events, skipped, nil
}

// Replay returns the conversation as the JavaScript implementation rebuilds
// it: the messages of the last compaction, then the data of each later user,
// assistant and system event. To call a model, use [Store.History].
func (s *Store) Replay(ctx context.Context, id string) ([]json.RawMessage, []Damage, error) {
	events, skipped, err := s.Events(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	messages := []json.RawMessage{}
	for _, e := range events {
		if e.Type.role() != "" && startsWith(e.Data, '{') {
			messages = append(messages, e.Data)
		} else if e.Type == EventCompact {
			kept := []json.RawMessage{}
			if canonjson.Elements(parseObject(e.Data).get("messages"), func(m []byte) { kept = append(kept, m) }) == nil {
				messages = kept
			}
		}
	}
	return messages, skipped, nil
}
