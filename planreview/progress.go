package planreview

import "strings"

// MergeProgress writes the status, progress and error of u's items into a
// document, and keeps every other line. The result has LF line ends.
func MergeProgress(doc string, u Update) string {
	items := make(map[string]Item, len(u.Items))
	for i, it := range u.Items {
		items[inline(it.id(i))] = it
	}
	var out []string
	for _, l := range scan(doc) {
		it, known := items[l.item["id"]]
		_, hasStatus := l.item["status"]
		switch {
		case known && l.name == "status":
			out = append(out, it.progressLines()...)
		case known && l.name == "id" && !hasStatus:
			out = append(append(out, l.text), it.progressLines()...)
		case known && (l.name == "progress" || l.name == "error"):
		default:
			out = append(out, l.text)
		}
	}
	return strings.Join(out, "\n")
}
