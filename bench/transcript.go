package main

import (
	"os"
	"path/filepath"
	"slices"

	adk "google.golang.org/adk/v2/session"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/transcript"
)

const (
	agentID   = "coder"
	sessionID = "bench"
	turnID    = "turn_0123456789abcdef"

	appendsPerRound = 50
	recentEvents    = 50
)

// message is the event at place i, where the user and the model alternate.
func message(i int, text string) transcript.Event {
	if i%2 == 0 {
		return transcript.UserMessage(turnID, text)
	}
	return transcript.Message(turnID, llm.TextMessage(llm.RoleAssistant, text))[0]
}

func messages(texts []string) []transcript.Event {
	events := make([]transcript.Event, len(texts))
	for i, text := range texts {
		events[i] = message(i, text)
	}
	return events
}

// transcriptsOn returns a store that has cached nothing.
func transcriptsOn(backend store.Store) *transcript.Store {
	return transcript.New(transcript.Options{Store: backend})
}

func homeWithTranscript(l *lab, texts []string) *adapters.Files {
	files := l.files()
	must(transcriptsOn(files).Create(l.ctx, sessionID, messages(texts)...))
	return files
}

func transcriptFile(files *adapters.Files) string {
	return filepath.Join(files.Home(), "sessions", sessionID+".jsonl")
}

func lastMessages(l *lab, files *adapters.Files, n int) []llm.Message {
	events, _, err := transcriptsOn(files).Last(l.ctx, sessionID, n)
	check(err)
	last := make([]llm.Message, len(events))
	for i, e := range events {
		last[i], _ = e.Message()
	}
	return last
}

func textsOf(messages []llm.Message) (texts []string) {
	for _, m := range messages {
		texts = append(texts, m.Text())
	}
	return texts
}

// expectLast checks that got is the last n of the texts, or all of them for 0.
func expectLast(got, texts []string, n int) {
	if n > 0 {
		texts = texts[max(len(texts)-n, 0):]
	}
	expect("messages", len(got), len(texts))
	expect("the messages are those stored", slices.Equal(got, texts), true)
}

// appending times add with new texts, and checks that last then returns them.
func appending(add func(i int, text string), last func(n int) []string) round {
	w := newWriter(4)
	return func() reading {
		texts := make([]string, appendsPerRound)
		for i := range texts {
			texts[i] = w.text(wordsPerMemory, 0)
		}
		r := timed(len(texts), func() {
			for i, text := range texts {
				add(i, text)
			}
		})
		expectLast(last(len(texts)), texts, 0)
		return r
	}
}

func appendOurs(l *lab, size int) round {
	files := homeWithTranscript(l, corpus(size))
	transcripts := transcriptsOn(files)
	return appending(
		func(i int, text string) { must(transcripts.Append(l.ctx, sessionID, message(i, text))) },
		func(n int) []string { return textsOf(lastMessages(l, files, n)) },
	)
}

func appendADK(l *lab, size int) round {
	s := adkOnSQLite(l, corpus(size))
	return appending(s.append, func(n int) []string { return textsOfADK(s.read(n)) })
}

// appendPlain writes lines of our mean length to a file that it keeps open.
func appendPlain(l *lab, size int) round {
	path := transcriptFile(homeWithTranscript(l, corpus(size)))
	content := must(os.ReadFile(path))
	line, length := content[:len(content)/size], len(content)
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	l.closeAtEnd(file)
	return func() reading {
		r := timed(appendsPerRound, func() {
			for range appendsPerRound {
				must(file.Write(line))
				check(file.Sync())
			}
		})
		length += appendsPerRound * len(line)
		expect("bytes in the file", must(os.Stat(path)).Size(), int64(length))
		return r
	}
}

// loadOurs goes all the way to messages, since ADK decodes its events too.
func loadOurs(l *lab, size int) round {
	texts := corpus(size)
	files := homeWithTranscript(l, texts)
	return func() reading {
		var loaded []llm.Message
		r := timed(1, func() { loaded = must(transcriptsOn(files).History(l.ctx, sessionID)).Messages() })
		expectLast(textsOf(loaded), texts, 0)
		return r
	}
}

func lastOurs(l *lab, size int) round {
	texts := corpus(size)
	files := homeWithTranscript(l, texts)
	return func() reading {
		var last []llm.Message
		r := timed(1, func() { last = lastMessages(l, files, recentEvents) })
		expectLast(textsOf(last), texts, recentEvents)
		return r
	}
}

// readADK reads the last n events, or all of them for 0.
func readADK(n int) side {
	return func(l *lab, size int) round {
		texts := corpus(size)
		s := adkOnSQLite(l, texts)
		return func() reading {
			var events adk.Events
			r := timed(1, func() { events = s.read(n) })
			expectLast(textsOfADK(events), texts, n)
			return r
		}
	}
}
