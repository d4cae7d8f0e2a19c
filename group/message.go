package group

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/store"
)

// MaxMessageSize is the most bytes in the text of a message.
const MaxMessageSize = 1 << 20

// ErrNotVisible marks a message that the visibility rule keeps from everyone
// it is meant for.
var ErrNotVisible = fmt.Errorf("%w: not visible", sessioncore.ErrDenied)

// A Cursor is a place among a group's messages. The zero value is the start.
// It stays good across processes and restarts.
type Cursor int64

// A Message is text from one agent to others.
type Message struct {
	From string
	// To names the recipients. They are fixed when the message is sent.
	To   []string
	Text string
	Time time.Time
	// Cursor is the place just after the message.
	Cursor Cursor
}

type messageJSON struct {
	From   string   `json:"from"`
	To     []string `json:"to"`
	Text   string   `json:"text"`
	Time   int64    `json:"ts"`
	Cursor Cursor   `json:"cursor,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (m Message) MarshalJSON() ([]byte, error) {
	return jsonx.Marshal(messageJSON{m.From, append([]string{}, m.To...), m.Text, m.Time.UnixMilli(), m.Cursor})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Message) UnmarshalJSON(data []byte) error {
	var j messageJSON
	err := json.Unmarshal(data, &j)
	*m = Message{j.From, j.To, j.Text, time.UnixMilli(j.Time), j.Cursor}
	return err
}

// Send delivers text to one agent. It returns ErrUnknownMember if either is
// not in the group, and ErrNotVisible if they do not see each other.
func (g *Group) Send(ctx context.Context, from, to, text string) (Message, error) {
	r, err := g.loadAs(ctx, from)
	if err == nil {
		err = r.check(to)
	}
	if err != nil {
		return Message{}, err
	}
	if !r.CanSee(from, to) {
		return Message{}, fmt.Errorf("group %s: %w: %q does not see messages from %q", r.ID, ErrNotVisible, to, from)
	}
	return g.deliver(ctx, Message{From: from, To: []string{to}, Text: text})
}

// Broadcast delivers text to all who see the sender. It returns ErrNotVisible
// if nobody does.
func (g *Group) Broadcast(ctx context.Context, from, text string) (Message, error) {
	r, err := g.loadAs(ctx, from)
	if err != nil {
		return Message{}, err
	}
	to := r.Visible(from)
	if len(to) == 0 {
		return Message{}, fmt.Errorf("group %s: %w: nobody sees messages from %q", r.ID, ErrNotVisible, from)
	}
	return g.deliver(ctx, Message{From: from, To: to, Text: text})
}

func (g *Group) deliver(ctx context.Context, m Message) (Message, error) {
	if strings.TrimSpace(m.Text) == "" {
		return Message{}, fmt.Errorf("message: %w: it has no text", sessioncore.ErrInvalid)
	}
	if len(m.Text) > MaxMessageSize {
		return Message{}, fmt.Errorf("message: %w: %d bytes, at most %d", sessioncore.ErrLimit, len(m.Text), MaxMessageSize)
	}
	m.Time = time.UnixMilli(g.opts.Now().UnixMilli())
	entry, err := jsonx.Marshal(m)
	if err != nil {
		return Message{}, err
	}
	end, err := g.opts.Store.Append(ctx, messages, g.ID(), store.AtEnd, entry)
	if err != nil {
		return Message{}, err
	}
	m.Cursor = Cursor(end)
	return m, nil
}
