package main

import (
	adk "google.golang.org/adk/v2/session"

	"github.com/sessioncore/sessioncore/trace"
)

// fillRing records as many events as the ring holds.
func fillRing(ring *trace.Recorder, texts []string) reading {
	r := timed(len(texts), func() {
		for _, text := range texts {
			check(ring.Record(sessionID, trace.EventMessage, trace.Payload{TurnID: turnID, Role: "user", Text: text}))
		}
	})
	var kept []string
	for _, e := range ring.List(trace.Filter{Limit: -1}) {
		kept = append(kept, e.Payload.Text)
	}
	expectLast(kept, texts, 0)
	return r
}

func traceFull(_ *lab, size int) round {
	ring, texts := trace.New(trace.Options{Capacity: size}), corpus(2*size)
	before, next := texts[:size], texts[size:]
	fillRing(ring, before)
	return func() reading {
		before, next = next, before
		return fillRing(ring, before)
	}
}

func traceNotFull(_ *lab, size int) round {
	texts := corpus(size)
	return func() reading { return fillRing(trace.New(trace.Options{Capacity: size}), texts) }
}

func traceADK(l *lab, size int) round {
	texts := corpus(size)
	return func() reading {
		s := newADKSession(l, adk.InMemoryService())
		r := timed(size, func() {
			for i, text := range texts {
				s.append(i, text)
			}
		})
		expectLast(textsOfADK(s.read(0)), texts, 0)
		return r
	}
}
