package store

import (
	"context"
	"time"
)

// A Topic is what can be watched: the records of a collection, or, with Log
// set, the log of that id in the collection.
type Topic struct {
	Collection string
	Log        string
}

// A Watcher is a [Store] that can tell when to look again. Wake-ups only
// shorten polling: they may be missed or come for nothing.
type Watcher interface {
	// Watch returns a channel that receives soon after a change to the topic,
	// until stop is called.
	Watch(topic Topic) (woken <-chan struct{}, stop func())
}

// A Poller paces a loop that follows a topic. Make it before the first read, so
// that no change falls between a read and the wait after it. It is for one
// goroutine.
type Poller struct {
	interval time.Duration
	woken    <-chan struct{}
	stop     func()
}

// NewPoller returns a Poller that wakes on the store's wake-ups, if it is a
// [Watcher], and after interval (by default a second) at the latest.
func NewPoller(s Store, topic Topic, interval time.Duration) *Poller {
	p := &Poller{interval: interval, stop: func() {}}
	if interval <= 0 {
		p.interval = time.Second
	}
	if w, ok := s.(Watcher); ok {
		p.woken, p.stop = w.Watch(topic)
	}
	return p
}

// Wait returns when it is time to look again, or with ctx's error.
func (p *Poller) Wait(ctx context.Context) error {
	timer := time.NewTimer(p.interval)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-p.woken:
	case <-timer.C:
	}
	return ctx.Err()
}

// Stop releases the Poller.
func (p *Poller) Stop() { p.stop() }
