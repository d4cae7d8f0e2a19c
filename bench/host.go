package main

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/transcript"
)

const (
	turnsPerSession = 10
	reply           = "This answer comes in ten tokens and takes no time."
)

// An instantModel answers at once, so that only the host is measured. The model
// of package streamtest would check and keep every request.
type instantModel struct{}

func (instantModel) Info() stream.ModelInfo {
	return stream.ModelInfo{Provider: "bench", Name: "instant"}
}

func (instantModel) Stream(context.Context, llm.Request) iter.Seq2[stream.Event, error] {
	return func(yield func(stream.Event, error) bool) {
		if !yield(stream.Event{Type: stream.EventStart}, nil) {
			return
		}
		for token := range strings.SplitAfterSeq(reply, " ") {
			if !yield(stream.Event{Type: stream.EventToken, Text: token}, nil) {
				return
			}
		}
		yield(stream.Event{Type: stream.EventEnd, Usage: &llm.Usage{InputTokens: 100, OutputTokens: 10}}, nil)
	}
}

// openHost turns compaction off, which would cut a long history short.
func openHost(l *lab, backend store.Store) *host.Host {
	h := must(host.Open(l.ctx, host.Config{Store: backend, Model: instantModel{}, CompactAt: -1}))
	l.closeAtEnd(h)
	return h
}

// converse runs a whole turn, and reads the time until its first token.
func converse(l *lab, s *host.Session, text string) (r reading) {
	var answer strings.Builder
	start := time.Now()
	for ev, err := range s.Send(l.ctx, text) {
		check(err)
		if ev.Type == stream.EventToken {
			if answer.Len() == 0 {
				r = reading{time.Since(start).Seconds(), 1}
			}
			answer.WriteString(ev.Text)
		}
	}
	expect("the answer", answer.String(), reply)
	return r
}

// firstToken measures turns of a session that the host has loaded.
func firstToken(l *lab, size int) round {
	h, texts := openHost(l, l.files()), corpus(size)
	return func() (r reading) {
		s := must(h.NewSession(l.ctx, host.SessionOptions{}))
		must(h.Transcripts().Append(l.ctx, s.ID(), messages(texts)...))
		converse(l, s, texts[0])
		for range turnsPerSession {
			r = r.plus(converse(l, s, texts[0]))
		}
		expect("stored messages", len(must(s.Messages(l.ctx))), size+2*(1+turnsPerSession))
		return r
	}
}

// firstTokenOfNewSession measures first turns, which recall memories.
func firstTokenOfNewSession(l *lab, size int) round {
	files, _ := homeWithMemories(l, size)
	h, text := openHost(l, files), corpus(1)[0]
	round := func() reading {
		s := must(h.NewSession(l.ctx, host.SessionOptions{}))
		r := converse(l, s, text)
		expect("the session starts with the memory", strings.Contains(must(s.Messages(l.ctx))[0].Text(), "] "+text), true)
		return r
	}
	round() // reads and indexes the memories, which is the work of recallProcess
	return round
}

func completedTurns(l *lab, s *host.Session) (n int) {
	for _, turn := range must(s.Turns(l.ctx)) {
		if turn.Status == transcript.TurnCompleted {
			n++
		}
	}
	return n
}
