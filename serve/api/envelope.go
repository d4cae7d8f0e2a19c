package api

import (
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/internal/broadcast"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
)

// A notice is an event under its wire name.
type notice struct {
	kind    string
	payload any
}

func runNotice(e stream.Event) notice {
	switch e.Type {
	case stream.EventStart:
		return notice{"run.started", e}
	case stream.EventEnd:
		return notice{"run.ended", e}
	default:
		return notice{"run." + string(e.Type), e}
	}
}

// An envelope is one server-sent event.
type envelope struct {
	notice
	SessionID, RunID string
	RequestID        any
	Time             time.Time
	// Position is zero unless a client can resume after this event.
	Position store.Position
}

// envelopesOf puts an event's position on the last of its envelopes, so that a
// client that is cut off between two of them misses neither.
func envelopesOf(e host.Event) []envelope {
	var notices []notice
	switch e.Type {
	case host.EventStream:
		notices = []notice{runNotice(e.Stream)}
	case host.EventApproval:
		notices = approvalNotices(e.Approval)
	default:
		return nil
	}
	envelopes := make([]envelope, len(notices))
	for i, n := range notices {
		envelopes[i] = envelope{notice: n, SessionID: e.SessionID, RunID: e.TurnID, Time: e.Time}
	}
	envelopes[len(envelopes)-1].Position = e.Position
	return envelopes
}

func (e envelope) frame() ([]byte, error) {
	var runID *string
	if e.RunID != "" {
		runID = &e.RunID
	}
	data, err := jsonx.Marshal(struct {
		Version   int     `json:"v"`
		Type      string  `json:"type"`
		SessionID string  `json:"sessionId"`
		RunID     *string `json:"runId"`
		RequestID any     `json:"requestId"`
		Time      int64   `json:"ts"`
		Payload   any     `json:"payload"`
	}{1, e.kind, e.SessionID, runID, e.RequestID, e.Time.UnixMilli(), e.payload})
	var frame []byte
	if e.Position != 0 {
		frame = fmt.Appendf(frame, "id: %d\n", e.Position)
	}
	return fmt.Appendf(frame, "event: %s\ndata: %s\n\n", e.kind, data), err
}

// runFeeds carry the events of model calls that are no turns, and so are in no
// transcript, to the event streams of the session that they name.
type runFeeds struct {
	mu        sync.RWMutex
	bySession map[string]*runFeed
}

type runFeed struct {
	hub     broadcast.Hub[envelope]
	readers int
}

func (fs *runFeeds) publish(e envelope) {
	fs.mu.RLock()
	defer fs.mu.RUnlock()
	if feed := fs.bySession[e.SessionID]; feed != nil {
		feed.hub.Publish(e)
	}
}

func (fs *runFeeds) subscribe(ctx context.Context, sessionID string) (envelopes iter.Seq2[envelope, error], leave func()) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.bySession == nil {
		fs.bySession = map[string]*runFeed{}
	}
	feed := fs.bySession[sessionID]
	if feed == nil {
		feed = &runFeed{}
		fs.bySession[sessionID] = feed
	}
	feed.readers++
	return feed.hub.Subscribe(ctx), func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if feed.readers--; feed.readers == 0 {
			delete(fs.bySession, sessionID)
		}
	}
}
