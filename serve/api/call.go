package api

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/internal/guard"
	"github.com/sessioncore/sessioncore/store"
)

// A route answers one type of message.
type route struct {
	kind  routeKind
	start starter
}

type routeKind int

const (
	// brief routes finish even if their client leaves, so that it can send a
	// write and hang up.
	brief routeKind = iota
	// lengthy routes end with their socket.
	lengthy
	// streaming routes are lengthy, send events and end with "<route>.end".
	streaming
)

// A starter is called in the order of a socket's messages and must not wait. The
// work that it returns runs beside that of other messages.
type starter func(ctx context.Context, c *call) (work func() (fields, error))

// A call is a message that is being answered.
type call struct {
	message
	socket *socket
}

// takes makes a starter of a function that takes the message's fields as a P.
func takes[P any](answer func(context.Context, *call, P) (fields, error)) starter {
	return func(ctx context.Context, c *call) func() (fields, error) {
		return func() (fields, error) {
			var p P
			if err := decode(c.data, &p); err != nil {
				return nil, err
			}
			return answer(ctx, c, p)
		}
	}
}

// none is the P of a route that takes no fields.
type none struct{}

// onID is takes for a message that names a session, which need not exist.
func onID[P any](answer func(context.Context, string, P) (fields, error)) starter {
	return takes(func(ctx context.Context, c *call, p P) (fields, error) {
		id, err := c.sessionID()
		if err != nil {
			return nil, err
		}
		return answer(ctx, id, p)
	})
}

// onSession is takes for a message that names an existing session.
func onSession[P any](answer func(context.Context, *call, *host.Session, P) (fields, error)) starter {
	return takes(func(ctx context.Context, c *call, p P) (fields, error) {
		id, err := c.sessionID()
		if err != nil {
			return nil, err
		}
		session, err := c.socket.s.h.Session(ctx, id)
		if err != nil {
			return nil, err
		}
		return answer(ctx, c, session, p)
	})
}

func (c *call) sessionID() (string, error) {
	var p struct {
		SessionID string `json:"sessionId"`
	}
	if err := decode(c.data, &p); err != nil {
		return "", err
	}
	if p.SessionID == "" {
		return "", missing("sessionId")
	}
	return p.SessionID, store.CheckName(p.SessionID)
}

// emit sends one event of a streaming route.
func (c *call) emit(event any) {
	f, _ := event.(fields)
	c.socket.sendAfter(fields{"id": c.id, "type": "stream.event", "event": event}, func() { c.socket.noteShown(f) })
}

func (c *socket) dispatch(m message) {
	r, ok := c.s.routes[m.kind]
	if !ok {
		c.protocolError(m, "UNKNOWN_TYPE", fmt.Sprintf("there is no message type %.80q", m.kind))
		return
	}
	parent := c.ctx
	if r.kind == brief {
		parent = c.s.patient
	}
	ctx, cancel := context.WithCancel(parent)
	duplicate, err := c.begin(m.id, cancel)
	switch {
	case duplicate:
		cancel()
		c.protocolError(m, "DUPLICATE_ID", "a request with this id is still in flight")
	case err != nil:
		cancel()
		c.send(c.reply(m, r, nil, err))
	default:
		work := r.start(ctx, &call{m, c})
		go func() {
			defer c.calls.Done()
			defer cancel()
			result, err := guard.Call(m.kind, work)
			// The id and its slot are free before the client can know it, but not
			// while replies pile up behind one that it does not read.
			c.sendAfter(c.reply(m, r, result, err), func() {
				c.noteShown(result)
				c.finish(m.id)
			})
		}()
	}
}

func (c *socket) begin(id any, cancel context.CancelFunc) (duplicate bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch limit := c.s.opts.MaxInFlight; {
	case c.inFlight[id] != nil:
		return true, nil
	case c.closing:
		return false, errShuttingDown
	case len(c.inFlight) >= limit:
		return false, &fault{Code: codeBusy, Message: fmt.Sprintf("too many requests in flight: at most %d", limit)}
	}
	c.inFlight[id] = cancel
	c.calls.Add(1)
	return false, nil
}

func (c *socket) finish(id any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.inFlight, id)
}

// cancelCall has no reply of its own: the call ends, or has just done so.
func (c *socket) cancelCall(id any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.inFlight[id]; cancel != nil {
		cancel()
	}
}

func (c *socket) reply(m message, r route, result fields, err error) fields {
	reply := fields{"id": m.id, "type": m.kind + ".response", "ok": err == nil}
	if r.kind == streaming {
		reply["type"] = m.kind + ".end"
	}
	if err != nil {
		f := c.s.report(err)
		f.Status, reply["error"] = 0, &f
		if r.kind != streaming { // a stream keeps what it has made so far
			return reply
		}
	}
	for key, value := range result {
		reply[key] = value
	}
	return reply
}
