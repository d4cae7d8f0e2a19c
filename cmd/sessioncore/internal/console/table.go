package console

import (
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
)

// A Table is rows of cells under a heading.
type Table struct{ rows [][]string }

// NewTable returns a table with these columns.
func NewTable(columns ...string) *Table { return &Table{rows: [][]string{columns}} }

// Add appends a row with a cell for each column. Times are shown as local.
func (t *Table) Add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if at, ok := cell.(time.Time); ok && at.IsZero() {
			cell = ""
		} else if ok {
			cell = at.Local().Format(time.DateTime)
		}
		row[i] = Line(fmt.Sprint(cell))
	}
	t.rows = append(t.rows, row)
}

// Table writes a table with its columns aligned or, if it has no rows, a note.
func (c *Console) Table(t *Table, ifEmpty string) {
	if len(t.rows) == 1 {
		c.Notef("%s", ifEmpty)
		return
	}
	widths := make([]int, len(t.rows[0])-1) // the last column needs no padding
	for _, row := range t.rows {
		for i := range widths {
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}
	var b strings.Builder
	for _, row := range t.rows {
		line := ""
		for i, width := range widths {
			line += runewidth.FillRight(row[i], width+2)
		}
		b.WriteString(strings.TrimRight(line+row[len(widths)], " ") + "\n")
	}
	c.write(c.out, b.String(), false)
}
