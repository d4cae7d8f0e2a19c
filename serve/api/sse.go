package api

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
)

const keepAliveInterval = 15 * time.Second

// An eventStream is one client's server-sent events.
type eventStream struct {
	s         *Server
	sessionID string
	w         http.ResponseWriter
	ctx       context.Context
	end       context.CancelFunc
	writing   sync.Mutex
}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) {
	if !s.connections.take() {
		s.refuse(w, s.connections.full("connections"))
		return
	}
	defer s.connections.release()
	es := &eventStream{s: s, sessionID: r.PathValue("id"), w: w}
	es.ctx, es.end = until(r.Context(), s.open)
	defer es.end()

	from, err := resumePoint(r)
	if err := cmp.Or(err, store.CheckName(es.sessionID)); err != nil {
		s.refuse(w, err)
		return
	}
	from, turns, err := s.h.Follow(es.ctx, es.sessionID, from)
	if err != nil {
		s.refuse(w, err)
		return
	}
	lifecycle := s.h.Sessions().Subscribe(es.ctx)
	runs, leave := s.runs.subscribe(es.ctx, es.sessionID)
	defer leave()

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	// A client that is cut off before its first event resumes from here.
	es.write(fmt.Appendf(nil, ": connected\nid: %d\n\n", from))

	var pumps sync.WaitGroup
	pumps.Go(func() { pump(es, turns, envelopesOf) })
	pumps.Go(func() { pump(es, lifecycle, es.ofLifecycle) })
	pumps.Go(func() { pump(es, runs, func(e envelope) []envelope { return []envelope{e} }) })
	pumps.Go(es.keepAlive)
	<-es.ctx.Done()
	setWriteTimeout(w, closeGrace) // for a write that is stuck now
	pumps.Wait()
	setWriteTimeout(w, closeGrace) // for the end of the response
}

func resumePoint(r *http.Request) (store.Position, error) {
	last := r.Header.Get("Last-Event-ID")
	if last == "" {
		return store.AtEnd, nil
	}
	n, err := strconv.ParseUint(last, 10, 63)
	if err != nil {
		return 0, fmt.Errorf("header Last-Event-ID: %w: %.40q is no event's id", sessioncore.ErrInvalid, last)
	}
	return store.Position(n), nil
}

// pump writes the events of one source. When any source ends the stream does,
// so that the client reconnects and never has a silent gap.
func pump[E any](es *eventStream, source iter.Seq2[E, error], convert func(E) []envelope) {
	defer es.end()
	for e, err := range source {
		if err != nil {
			es.send(envelope{notice: notice{"stream.error", es.s.report(err)}, SessionID: es.sessionID, Time: es.s.opts.Now()})
			return
		}
		for _, envelope := range convert(e) {
			es.send(envelope)
		}
		if es.ctx.Err() != nil {
			return
		}
	}
}

func (es *eventStream) ofLifecycle(e session.Event) []envelope {
	if e.Session.ID != es.sessionID {
		return nil
	}
	return []envelope{{notice: notice{sessionEventName(e), e.Session}, SessionID: es.sessionID, Time: es.s.opts.Now()}}
}

func (es *eventStream) keepAlive() {
	ticker := time.NewTicker(keepAliveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			es.write([]byte(": keep-alive\n\n"))
		case <-es.ctx.Done():
			return
		}
	}
}

func (es *eventStream) send(e envelope) {
	frame, err := e.frame()
	if err != nil {
		es.s.opts.Logger.Error("could not encode an event", "session", es.sessionID, "error", err)
		es.end()
		return
	}
	es.write(frame)
}

// write ends the stream of a client that does not take the frame in time.
func (es *eventStream) write(frame []byte) {
	es.writing.Lock()
	defer es.writing.Unlock()
	setWriteTimeout(es.w, es.s.opts.StallTimeout)
	if es.ctx.Err() != nil {
		return
	}
	control := http.NewResponseController(es.w)
	if _, err := es.w.Write(frame); err != nil || control.Flush() != nil {
		es.end()
		return
	}
	_ = control.SetWriteDeadline(time.Time{}) // HTTP/2 would reset an idle stream
}
