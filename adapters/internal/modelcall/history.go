package modelcall

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/llm"
)

// Nudge is the user's text where a provider needs some and the history has none.
const Nudge = "Continue."

// tidy returns a history in the form that every provider takes: nothing empty,
// nothing sealed by another provider, no two neighbours of one role, results
// right after their calls, ids that are acceptable and unique, and a user who
// speaks first. It leaves the original as it is.
func (e Endpoint) tidy(history []llm.Message) ([]llm.Message, error) {
	var tidied []llm.Message
	for i, m := range history {
		if !slices.Contains([]llm.Role{llm.RoleSystem, llm.RoleUser, llm.RoleAssistant, llm.RoleTool}, m.Role) {
			return nil, fmt.Errorf("history: %w: message %d has the role %q", sessioncore.ErrInvalid, i, m.Role)
		}
		m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), e.useless)
		if !slices.ContainsFunc(m.Parts, func(p llm.Part) bool { return p.Type != llm.PartThinking }) {
			continue
		}
		at := len(tidied)
		if m.Role == llm.RoleTool && at > 0 && tidied[at-1].Role == llm.RoleSystem {
			at--
		}
		if at > 0 && tidied[at-1].Role == m.Role {
			tidied[at-1].Parts = join(tidied[at-1].Parts, m.Parts)
		} else {
			tidied = slices.Insert(tidied, at, m)
		}
	}
	if err := llm.CheckHistory(tidied); err != nil {
		return nil, err
	}
	e.repairCalls(tidied)
	first := 0
	if len(tidied) > 0 && tidied[0].Role == llm.RoleSystem {
		first = 1
	}
	if first == len(tidied) || tidied[first].Role != llm.RoleUser {
		tidied = slices.Insert(tidied, first, llm.TextMessage(llm.RoleUser, Nudge))
	}
	return tidied, nil
}

func (e Endpoint) useless(p llm.Part) bool {
	switch p.Type {
	case llm.PartText:
		return strings.TrimSpace(p.Text) == ""
	case llm.PartThinking:
		return p.Provider != e.Provider && (p.Provider != "" || p.Signature != "")
	case llm.PartOpaque:
		return p.Provider != e.Provider
	default:
		return p.Call == nil && p.Result == nil
	}
}

// join keeps a blank line between the texts of two messages.
func join(first, second []llm.Part) []llm.Part {
	if i := slices.IndexFunc(second, func(p llm.Part) bool { return p.Type == llm.PartText }); i >= 0 {
		second[i].Text = "\n\n" + second[i].Text
	}
	return append(first, second...)
}

// repairCalls replaces the ids that the provider would refuse, the same way in
// every request so that its cache stays good, and completes the results.
func (e Endpoint) repairCalls(history []llm.Message) {
	latest := map[string]*llm.ToolCall{} // by the original id
	count := 0
	for _, m := range history {
		for i := range m.Parts {
			switch p := &m.Parts[i]; {
			case p.Call != nil:
				id := p.Call.ID
				p.Call = new(*p.Call)
				if count++; latest[id] != nil || e.AcceptsID != nil && !e.AcceptsID(id) {
					p.Call.ID = fmt.Sprintf("call_%.12x", sha256.Sum256(fmt.Append(nil, count, ":", id)))
				}
				latest[id] = p.Call
			case p.Result != nil:
				call, result := latest[p.Result.CallID], *p.Result
				result.CallID, result.Name = call.ID, cmp.Or(result.Name, call.Name)
				if strings.TrimSpace(result.Content) == "" {
					result.Content = "(no output)"
				}
				p.Result = &result
			}
		}
	}
}

// ResultText is a result for a provider that has no mark for failure.
func ResultText(r llm.ToolResult) string {
	if r.IsError {
		return "Error: " + r.Content
	}
	return r.Content
}
