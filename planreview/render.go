package planreview

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Meta says whose plan a document or a review is about, and when. Every field
// is optional.
type Meta struct {
	ConversationID    string
	ConversationTitle string
	SessionID         string
	// PermissionMode goes into the lock that an approval proposes.
	PermissionMode string
	Now            time.Time
}

const help = `
## Review Actions

Approve runs the items below, and Reject discards them. Request changes sends
this document back to the agent. Regenerate asks for a new plan.

## Inline Comments

Write after "comment:" under an item, and indent any further lines. Remarks on
the whole plan go under Reviewer Notes.

## Plan Items

`

// Render returns the review document for a plan. No text in u or meta can add a
// line to it.
func Render(u Update, meta Meta) string {
	var b strings.Builder
	bullet := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&b, "- %s: %s\n", name, inline(value))
		}
	}
	b.WriteString("# ChainlessChain Plan Review\n\n")
	bullet("Conversation", cmp.Or(meta.ConversationTitle, "Chat"))
	bullet("Session", cmp.Or(meta.SessionID, "(pending)"))
	bullet("State", cmp.Or(u.State, "analyzing"))
	bullet("Updated", Time{meta.Now}.String())
	if u.Risk.Level != "" {
		bullet("Risk", fmt.Sprintf("%s (%d)", u.Risk.Level, u.Risk.TotalScore))
	}
	bullet("Note", u.Note)
	b.WriteString(help)
	if len(u.Items) == 0 {
		b.WriteString("The plan has no items yet.\n")
	}
	for i, it := range u.Items {
		lines := []string{fmt.Sprintf("%d. %s", i+1, it.label()), field("id", it.id(i)), field("impact", cmp.Or(it.Impact, "low"))}
		b.WriteString(strings.Join(append(lines, it.progressLines()...), "\n"))
		b.WriteString("\n   - comment:\n")
	}
	b.WriteString("\n## Reviewer Notes\n\n- \n")
	return b.String()
}

func field(name, value string) string { return "   - " + name + ": " + inline(value) }

func (it Item) label() string {
	// With a space for its line break, a second command would pass for arguments.
	title := cmp.Or(inline(strings.ReplaceAll(strings.TrimSpace(it.Title), "\n", " ⏎ ")), "(untitled)")
	if it.Tool == "" {
		return title
	}
	return inline(it.Tool) + ": " + title
}

// progressLines returns the bullets that change while a plan runs.
func (it Item) progressLines() []string {
	var parts []string
	if it.Turn > 0 {
		parts = append(parts, "turn "+strconv.Itoa(it.Turn))
	}
	for _, part := range [][2]string{{"tool use ", it.ToolUseID}, {"started ", it.StartedAt.String()}, {"completed ", it.CompletedAt.String()}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	lines := []string{field("status", cmp.Or(it.Status, "pending"))}
	if len(parts) > 0 {
		lines = append(lines, field("progress", strings.Join(parts, "; ")))
	}
	if it.Error != "" {
		lines = append(lines, field("error", it.Error))
	}
	return lines
}
