package main

import (
	"slices"
	"strings"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

// scriptedModel stands in for a provider's model, such as adapters/ollama's.
func scriptedModel() stream.Model {
	return streamtest.NewFunc(func(req llm.Request) streamtest.Reply {
		if results := req.Messages[len(req.Messages)-1].Results(); len(results) > 0 {
			if results[0].IsError {
				return streamtest.Say("The plan is ready for review.")
			}
			return streamtest.Say("The plan is carried out.")
		}
		reply := streamtest.Call("write_file", `{"path":"schema.sql","content":"CREATE TABLE notes (body TEXT);"}`)
		if slices.ContainsFunc(req.Messages, asksForChanges) {
			rollback := streamtest.Call("write_file", `{"path":"rollback.sql","content":"DROP TABLE notes;"}`)
			reply.Calls = append(rollback.Calls, reply.Calls...)
		}
		return reply
	})
}

func asksForChanges(m llm.Message) bool {
	return m.Role == llm.RoleUser && strings.Contains(m.Text(), "Keep plan mode active.")
}
