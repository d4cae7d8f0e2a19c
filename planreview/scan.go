package planreview

import (
	"regexp"
	"strings"
)

var (
	headingLine = regexp.MustCompile(`^##\s+(.*?)\s*$`)
	itemLine    = regexp.MustCompile(`^\d+[.)]\s`)
	// A bullet that is indented further belongs to the comment above it.
	fieldLine  = regexp.MustCompile(`(?i)^(?: {0,4}|\t)[-*+]\s+(id|impact|status|progress|error|comment)\s*[:：](.*)$`)
	bulletLine = regexp.MustCompile(`^ ?[-*+](?:\s(.*))?$`)
)

// A line is one line of a document, with its place in the structure.
type line struct {
	text string
	// name is that of an item's bullet, "note" for a bullet among the reviewer's
	// notes, "text" for prose in an item or the notes, and otherwise empty.
	name  string
	value string
	// item holds the bullets of the item that the line is in, by name.
	item map[string]string
}

func scan(doc string) []line {
	var (
		lines   []line
		section string
		item    map[string]string
	)
	for text := range strings.SplitSeq(clean(doc), "\n") {
		l := line{text: text}
		switch heading := headingLine.FindStringSubmatch(text); {
		case heading != nil:
			section, item = strings.ToLower(heading[1]), nil
		case section == "plan items" && itemLine.MatchString(text):
			item = map[string]string{}
		case item != nil:
			l.name, l.value, l.item = "text", strings.TrimSpace(text), item
			if m := fieldLine.FindStringSubmatch(text); m != nil {
				l.name, l.value = strings.ToLower(m[1]), strings.TrimSpace(m[2])
				if item[l.name] == "" {
					item[l.name] = l.value
				}
			}
		case section == "reviewer notes":
			l.name, l.value = "text", strings.TrimSpace(text)
			if m := bulletLine.FindStringSubmatch(text); m != nil {
				l.name, l.value = "note", strings.TrimSpace(m[1])
			}
		}
		lines = append(lines, l)
	}
	return lines
}
