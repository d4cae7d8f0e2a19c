package planreview

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	diffStart = "<!-- cc-plan-diff:start -->"
	diffEnd   = "<!-- cc-plan-diff:end -->"
)

// Diff returns a Markdown section on the items that were added, removed and
// changed from one plan to the next. Items are paired by id.
func Diff(previous, next Update) string {
	before, after := previous.summaries(), next.summaries()
	var added, removed, changed []string
	for i, it := range next.Items {
		id := it.id(i)
		switch old, ok := before[id]; {
		case !ok:
			added = append(added, inline(id)+": "+after[id])
		case old != after[id]:
			changed = append(changed, inline(id)+": "+old+" → "+after[id])
		}
	}
	for i, it := range previous.Items {
		if id := it.id(i); after[id] == "" {
			removed = append(removed, inline(id)+": "+before[id])
		}
	}

	var b strings.Builder
	b.WriteString(diffStart + "\n## Changes Since Previous Plan\n\n")
	fmt.Fprintf(&b, "- Previous: %s\n- Current: %s\n", previous.name(), next.name())
	fmt.Fprintf(&b, "- Summary: %d added, %d removed, %d changed\n", len(added), len(removed), len(changed))
	section := func(title string, entries []string) {
		if len(entries) > 0 {
			fmt.Fprintf(&b, "\n### %s\n- %s\n", title, strings.Join(entries, "\n- "))
		}
	}
	section("Added", added)
	section("Removed", removed)
	section("Changed", changed)
	b.WriteString(diffEnd)
	return b.String()
}

func (u Update) name() string {
	return fmt.Sprintf("%s (v%d)", cmp.Or(inline(u.PlanID), "unknown"), cmp.Or(u.PlanVersion, 1))
}

func (u Update) summaries() map[string]string {
	byID := make(map[string]string, len(u.Items))
	for i, it := range u.Items {
		byID[it.id(i)] = fmt.Sprintf("%s [%s]", it.label(), cmp.Or(inline(it.Impact), "low"))
	}
	return byID
}
