package storetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

// callsOnIDs calls each method that takes an id.
func callsOnIDs(ctx context.Context, s store.Store, collection, id string) map[string]error {
	return map[string]error{
		"Get":       errorOf(s.Get(ctx, collection, id)),
		"Write":     errorOf(s.Write(ctx, collection, set(id, "1"))),
		"Append":    errorOf(s.Append(ctx, collection, id, store.AtEnd, []byte(`{}`))),
		"Read":      firstError(s.Read(ctx, collection, id, 0)),
		"ReadBack":  firstError(s.ReadBack(ctx, collection, id)),
		"Stat":      errorOf(s.Stat(ctx, collection, id)),
		"DeleteLog": s.DeleteLog(ctx, collection, id),
	}
}

// refuses checks that every method that takes a name fails with want.
func (c *check) refuses(ctx context.Context, name string, want error) {
	c.Helper()
	for _, calls := range []map[string]error{
		callsOnIDs(ctx, c.s, name, "a"),
		callsOnIDs(ctx, c.s, store.Transcripts, name),
		{
			"List":    errorOf(c.s.List(ctx, name, "", 0)),
			"Changes": errorOf(c.s.Changes(ctx, name, "")),
			"Logs":    errorOf(c.s.Logs(ctx, name)),
			"Acquire": errorOf(c.s.Acquire(ctx, name)),
			"Held":    errorOf(c.s.Held(ctx, name)),
		},
	} {
		for method, err := range calls {
			c.is(fmt.Sprintf("%s of %q", method, name), err, want)
		}
	}
}

func (c *check) collections(records, logs []string) {
	c.Helper()
	got, err := c.other.Collections(c.ctx)
	c.ok(err)
	c.equal("collections of records", got.Records, records)
	c.equal("collections of logs", got.Logs, logs)
}

// wakes repeats a change until a wake-up comes, since any one may be missed.
func (c *check) wakes(topic store.Topic, change func(n int)) {
	c.Helper()
	w, ok := c.other.(store.Watcher)
	if !ok {
		c.Skip("not a store.Watcher")
	}
	woken, stop := w.Watch(topic)
	defer stop()
	// A backend may wake its watchers once for nothing, as it starts to listen.
	for n, wakeups, start := 0, 0, time.Now(); wakeups < 3; n++ {
		change(n)
		select {
		case <-woken:
			wakeups++
		case <-time.After(100 * time.Millisecond):
			if time.Since(start) > patience {
				c.Fatalf("no wake-up for %+v", topic)
			}
		}
	}
}

var commonRules = []rule{
	{"BadNamesAreRefused", func(c *check) {
		for _, name := range []string{"", ".", "..", "../a", "a/b", `a\b`, "a\x00", "a\n", "\xff", strings.Repeat("a", store.MaxNameSize+1)} {
			c.refuses(c.ctx, name, sessioncore.ErrInvalid)
		}
		c.collections(nil, nil)
	}},
	{"AwkwardNamesStayApart", func(c *check) {
		names := []string{"a", "A", "a.", "a ", "con", "CON", "a:b", "a*?", `'";--%`, "~a", "\u00e9", "e\u0301", strings.Repeat("É", store.MaxNameSize/2)}
		value := func(i int) string { return fmt.Sprintf(`{"n":%d}`, i) }
		for i, name := range names {
			c.write(name, set(name, value(i)))
			c.append(name, name, value(i))
			c.acquire(c.s, name)
		}
		for i, name := range names {
			c.holds(name, name+"="+value(i))
			c.logHolds(name, name, value(i))
			logs, err := c.other.Logs(c.ctx, name)
			c.ok(err)
			c.equal("Logs", logs, []store.LogInfo{c.stat(name, name)})
		}
		slices.Sort(names)
		c.collections(names, names)
	}},
	{"CollectionsNamesOnlyThoseThatHoldSomething", func(c *check) {
		for _, name := range []string{"emptied", store.Policies, "kept"} {
			c.write(name, set("a", `"strict"`))
		}
		for _, name := range []string{"emptied", store.Transcripts, "also"} {
			c.append(name, "a", `{}`)
		}
		c.write("emptied", remove("a"))
		c.ok(c.s.DeleteLog(c.ctx, "emptied", "a"))
		c.holds("only-read")
		c.collections([]string{store.Policies, "kept"}, []string{"also", store.Transcripts})
	}},
	{"BytesBelongToTheCaller", func(c *check) {
		given := []byte(`{"a":1}`)
		c.write("things", store.Write{ID: "a", Value: given})
		c.ok(errorOf(c.s.Append(c.ctx, "logs", "a", 0, given, given)))
		clear(given)
		for range 2 {
			record, err := c.s.Get(c.ctx, "things", "a")
			c.ok(err)
			page, err := c.s.List(c.ctx, "things", "", 0)
			c.ok(err)
			changes, err := c.s.Changes(c.ctx, "things", "")
			c.ok(err)
			got := [][]byte{record.Value, page.Records[0].Value, changes.Records[0].Value}
			for _, e := range append(c.entries(c.s.Read(c.ctx, "logs", "a", 0)), c.entries(c.s.ReadBack(c.ctx, "logs", "a"))...) {
				got = append(got, e.Data)
			}
			for _, value := range got {
				c.equal("value", string(value), `{"a":1}`)
				clear(value[:cap(value)])
			}
		}
	}},
	{"ACancelledContextIsRefused", func(c *check) {
		ctx, cancel := context.WithCancel(c.ctx)
		cancel()
		c.refuses(ctx, "a", context.Canceled)
		c.collections(nil, nil)
	}},
	{"AClosedStoreRefusesEverything", func(c *check) {
		c.ok(c.s.Close())
		c.refuses(c.ctx, "a", sessioncore.ErrClosed)
		c.is("Collections", errorOf(c.s.Collections(c.ctx)), sessioncore.ErrClosed)
	}},
	{"DataOutlivesItsHandle", func(c *check) {
		c.needTwoHandles()
		version := c.write("things", set("b", "1"), set("a", "1"))[0]
		end := c.append("logs", "a", `{}`)
		c.ok(c.s.Close())
		c.ok(c.other.Close())
		c.s, c.other = c.open(), c.open()
		c.write("things", store.Write{ID: "b", Value: []byte("2"), If: version})
		c.ok(errorOf(c.s.Append(c.ctx, "logs", "a", end, []byte(`{"n":2}`))))
		c.holds("things", "b=2", "a=1")
		c.logHolds("logs", "a", `{}`, `{"n":2}`)
	}},
	{"WatchersAreWoken", func(c *check) {
		for _, name := range []string{"things", store.ParkedSessions} {
			c.wakes(store.Topic{Collection: name}, func(n int) { c.write(name, set("a", fmt.Sprintf(`{"n":%d}`, n))) })
		}
		for _, name := range []string{"logs", store.Transcripts} {
			c.wakes(store.Topic{Collection: name, Log: "A"}, func(int) { c.append(name, "A", `{}`) })
		}
	}},
}
