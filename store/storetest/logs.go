package storetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

// lineOf returns an entry of size bytes, which is at least 8.
func lineOf(size int) string { return `{"x":"` + strings.Repeat("x", size-8) + `"}` }

func (c *check) stat(collection, id string) store.LogInfo {
	c.Helper()
	info, err := c.other.Stat(c.ctx, collection, id)
	c.ok(err)
	return info
}

var logRules = []rule{
	{"PositionsCountBytes", func(c *check) {
		lines := []string{`{"z":1, "a":"\u0000猫"}`, `{}`, lineOf(65 << 10), lineOf(9), lineOf(5 << 20), `{"last":true}`}
		var want []store.Entry
		var end store.Position
		for _, line := range lines {
			want = append(want, store.Entry{Data: []byte(line), Start: end, Next: end + store.Position(len(line)) + 1})
			end = want[len(want)-1].Next
		}
		c.equal("end after two", c.append(store.Transcripts, "a", lines[:2]...), want[1].Next)
		c.equal("end", c.append(store.Transcripts, "a", lines[2:]...), end)
		c.equal("End", c.stat(store.Transcripts, "a").End, end)
		for from, first := range map[store.Position]int{0: 0, 1: 1, want[3].Start: 3, want[4].Start + 1: 5, end - 1: 6, end: 6, end + 99: 6} {
			c.equal(fmt.Sprint("from ", from), c.entries(c.other.Read(c.ctx, store.Transcripts, "a", from)), want[first:])
		}
		slices.Reverse(want)
		c.equal("backward", c.entries(c.other.ReadBack(c.ctx, store.Transcripts, "a")), want)
	}},
	{"ALongLogReadsBothWays", func(c *check) {
		var lines []string
		for i := range 3000 {
			lines = append(lines, lineOf(8+i*7%900))
		}
		c.append("logs", "a", lines...)
		c.logHolds("logs", "a", lines...)
		back := c.entries(c.s.ReadBack(c.ctx, "logs", "a"))
		slices.Reverse(back)
		c.equal("backward", back, c.entries(c.s.Read(c.ctx, "logs", "a", 0)))
	}},
	{"AMissingLogIsNotFound", func(c *check) {
		c.append("logs", "deleted", `{}`)
		c.ok(c.other.DeleteLog(c.ctx, "logs", "deleted"))
		c.is("Append", errorOf(c.s.Append(c.ctx, "logs", "refused", 3, []byte(`{}`))), sessioncore.ErrConflict)
		for _, id := range []string{"never", "deleted", "refused"} {
			c.is("Read", firstError(c.s.Read(c.ctx, "logs", id, 0)), sessioncore.ErrNotFound)
			c.is("ReadBack", firstError(c.s.ReadBack(c.ctx, "logs", id)), sessioncore.ErrNotFound)
			c.is("Stat", errorOf(c.s.Stat(c.ctx, "logs", id)), sessioncore.ErrNotFound)
			c.is("DeleteLog", c.s.DeleteLog(c.ctx, "logs", id), sessioncore.ErrNotFound)
		}
		c.equal("end of a log made again", c.append("logs", "deleted", `{"a":1}`), store.Position(8))
		c.logHolds("logs", "deleted", `{"a":1}`)
	}},
	{"AnAppendAtAPositionHasOneWinner", func(c *check) {
		for _, at := range []store.Position{0, 3} {
			c.oneWins(sessioncore.ErrConflict, func(i int) error {
				return errorOf(c.either(i).Append(c.ctx, "logs", "a", at, []byte(`{}`)))
			})
		}
		c.is("past the end", errorOf(c.s.Append(c.ctx, "logs", "a", 7, []byte(`{}`))), sessioncore.ErrConflict)
		c.logHolds("logs", "a", `{}`, `{}`)
	}},
	{"ConcurrentAppendsStayWhole", func(c *check) {
		ends := make([]store.Position, 32)
		c.ok(errors.Join(race(len(ends), func(i int) (err error) {
			line := []byte(lineOf(8 + i))
			ends[i], err = c.either(i).Append(c.ctx, "logs", "a", store.AtEnd, line, line)
			return err
		})...))
		entries := c.entries(c.s.Read(c.ctx, "logs", "a", 0))
		c.equal("entries", len(entries), 2*len(ends))
		for pair := range slices.Chunk(entries, 2) {
			c.equal("the two entries of a batch", pair[1].Data, pair[0].Data)
			c.equal("the end that Append returned", ends[len(pair[0].Data)-8], pair[1].Next)
		}
	}},
	{"MalformedEntriesAreRefused", func(c *check) {
		c.is("no entry", errorOf(c.s.Append(c.ctx, "logs", "a", 0)), sessioncore.ErrInvalid)
		for _, bad := range []string{"", "[]", "{\n}", "{}\r"} {
			c.is(bad, errorOf(c.s.Append(c.ctx, "logs", "a", 0, []byte(`{}`), []byte(bad))), sessioncore.ErrInvalid)
		}
		c.is("Stat", errorOf(c.s.Stat(c.ctx, "logs", "a")), sessioncore.ErrNotFound)
	}},
	{"EntriesHaveALimit", func(c *check) {
		c.is("over", errorOf(c.s.Append(c.ctx, "logs", "a", 0, []byte(lineOf(store.MaxValueSize+1)))), sessioncore.ErrLimit)
		largest := lineOf(store.MaxValueSize)
		c.append("logs", "a", largest)
		c.logHolds("logs", "a", largest)
		c.equal("size read backward", len(c.entries(c.s.ReadBack(c.ctx, "logs", "a"))[0].Data), len(largest))
	}},
	{"ALoopBodyMayUseTheStoreAndStop", func(c *check) {
		c.append("logs", "a", `{"n":1}`, `{"n":2}`)
		for range 20 { // more than a pool has connections
			for _, err := range c.s.Read(c.ctx, "logs", "a", 0) {
				c.ok(err)
				for _, err := range c.s.ReadBack(c.ctx, "logs", "a") {
					c.ok(err)
					c.append("logs", "a", `{}`)
					break
				}
				break
			}
		}
		c.equal("End", c.stat("logs", "a").End, store.Position(16+20*3))
	}},
	{"AStampFollowsTheContent", func(c *check) {
		stamps := map[string]bool{}
		for i := range 5 {
			for range 2 {
				c.append("logs", "a", fmt.Sprintf(`{"n":%d}`, i))
				info := c.stat("logs", "a")
				c.equal("an unchanged log", c.stat("logs", "a"), info)
				stamps[info.Stamp] = true
			}
			c.ok(c.s.DeleteLog(c.ctx, "logs", "a"))
		}
		c.equal("different stamps", len(stamps), 10)
	}},
	{"LogsAreOrderedByID", func(c *check) {
		for _, collection := range []string{"logs", store.Transcripts} {
			var want []store.LogInfo
			for _, id := range []string{"é", "a.b", "a-b", "a", "Z"} {
				c.append(collection, id, `{}`)
				want = slices.Insert(want, 0, c.stat(collection, id))
				c.equal("ID", want[0].ID, id)
			}
			got, err := c.other.Logs(c.ctx, collection)
			c.ok(err)
			c.equal("Logs", got, want)
		}
		got, err := c.s.Logs(c.ctx, "unused")
		c.ok(err)
		c.equal("logs of an unused collection", len(got), 0)
	}},
}
