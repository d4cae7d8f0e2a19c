package storetest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

var recordRules = []rule{
	{"CompactJSONComesBackByteForByte", func(c *check) {
		for i, value := range []string{
			`{"z":1,"a":{"10":[],"2":{}},"z":2}`, `"\u0000\ud800\/<é>你好🌍 \t"`, `12345678901234567890123.50e+1`, `null`, `[]`,
		} {
			id := strconv.Itoa(i)
			version := c.write("things", set(id, value))[0]
			got, err := c.other.Get(c.ctx, "things", id)
			c.ok(err)
			c.equal("record", got, store.Record{ID: id, Value: []byte(value), Version: version})
			c.equal("the version is a reserved one", version == store.Absent || version == store.AnyVersion, false)
		}
		c.write("things", set("spaced", "{\r\n\t\"a\" : 1\n}\n"))
		got, err := c.other.Get(c.ctx, "things", "spaced")
		c.ok(err)
		c.equal("tokens", strings.Join(strings.Fields(string(got.Value)), ""), `{"a":1}`)
	}},
	{"AMissingRecordIsNotFound", func(c *check) {
		c.write("elsewhere", set("a", "1"))
		err := errorOf(c.s.Get(c.ctx, "things", "a"))
		c.is("Get", err, sessioncore.ErrNotFound)
		c.equal("reported as damaged", errors.Is(err, sessioncore.ErrCorrupt), false)
		c.holds("things")
	}},
	{"AWriteNeedsItsVersion", func(c *check) {
		first := c.write("things", store.Write{ID: "a", Value: []byte("1")})[0]
		second := c.write("things", store.Write{ID: "a", Value: []byte("2"), If: first})[0]
		for what, w := range map[string]store.Write{
			"creating again":          {ID: "a", Value: []byte("3")},
			"a stale update":          {ID: "a", Value: []byte("3"), If: first},
			"a stale deletion":        {ID: "a", If: first},
			"deleting as if absent":   {ID: "a"},
			"updating what is absent": {ID: "b", Value: []byte("3"), If: second},
			"deleting what is absent": {ID: "b", If: second},
		} {
			c.is(what, errorOf(c.other.Write(c.ctx, "things", w)), sessioncore.ErrConflict)
		}
		c.holds("things", "a=2")
		versions := c.write("things", store.Write{ID: "a", If: second}, store.Write{ID: "b"}, remove("c"))
		c.equal("versions after deletions", versions, []store.Version{store.Absent, store.Absent, store.Absent})
		c.write("things")
		c.holds("things")
	}},
	{"OneFailedConditionStopsTheBatch", func(c *check) {
		c.write("things", set("a", "1"), set("b", "1"), set("z", "1"))
		_, err := c.s.Write(c.ctx, "things", set("a", "2"), remove("b"), set("c", "2"), store.Write{ID: "z", Value: []byte("2")})
		c.is("Write", err, sessioncore.ErrConflict)
		c.holds("things", "a=1", "b=1", "z=1")
	}},
	{"MalformedWritesAreRefused", func(c *check) {
		for _, bad := range []store.Write{set("a", "2"), set("b", "{"), {ID: "b", Value: []byte{}}} {
			c.is("Write", errorOf(c.s.Write(c.ctx, "things", set("a", "1"), bad)), sessioncore.ErrInvalid)
		}
		c.holds("things")
	}},
	{"ValuesHaveALimit", func(c *check) {
		largest := `"` + strings.Repeat("x", store.MaxValueSize-2) + `"`
		c.is("over", errorOf(c.s.Write(c.ctx, "things", set("a", largest+" "))), sessioncore.ErrLimit)
		c.write("things", set("a", largest))
		c.holds("things", "a="+largest)
	}},
	{"ListsAreInOrderOfCreation", func(c *check) {
		c.write("things", set("c", "1"), set("10", "1"), set("b", "1"), set("2", "1"))
		c.holds("things", "c=1", "10=1", "b=1", "2=1")
		c.write("things", set("c", "2"), remove("10"))
		c.write("things", set("10", "2"))
		c.holds("things", "c=2", "b=1", "2=1", "10=2")
	}},
	{"PagesSurviveWritesBetweenThem", func(c *check) {
		c.write("things", set("e", "1"), set("d", "1"), set("c", "1"), set("b", "1"), set("a", "1"))
		page, err := c.other.List(c.ctx, "things", "", 2)
		c.ok(err)
		c.equal("first page", pairs(page.Records), []string{"e=1", "d=1"})
		c.write("things", remove("d"), remove("c"), set("e", "2"))
		page, err = c.other.List(c.ctx, "things", page.Next, 2)
		c.ok(err)
		c.equal("last page", pairs(page.Records), []string{"b=1", "a=1"})
		c.equal("cursor after a full last page", page.Next, store.Cursor(""))
		c.is("a made-up cursor", errorOf(c.s.List(c.ctx, "things", "made up", 1)), sessioncore.ErrInvalid)
	}},
	{"TheSharedCollectionsHoldTheirShapes", func(c *check) {
		for collection, value := range map[string]string{
			store.Memories:       `{"content":"<猫>","id":"ID","big":12345678901234567890,"tags":[]}`,
			store.BetaFlags:      `true`,
			store.Policies:       `"trusted"`,
			store.ParkedSessions: `{"sessionId":"ID","metadata":{}}`,
		} {
			of := func(id string) string { return strings.ReplaceAll(value, "ID", id) }
			versions := c.write(collection, set("b", of("b")), set("a", of("a")), set("c", of("c")))
			c.ok(errorOf(c.other.Write(c.ctx, collection, store.Write{ID: "c", If: versions[2]})))
			c.holds(collection, "b="+of("b"), "a="+of("a"))
		}
	}},
	{"ACreationHasOneWinner", func(c *check) {
		c.oneWins(sessioncore.ErrConflict, func(i int) error {
			return errorOf(c.either(i).Write(c.ctx, "things", store.Write{ID: "a", Value: fmt.Append(nil, i)}))
		})
	}},
	{"ConcurrentUpdatesLoseNothing", func(c *check) {
		c.write("things", set("count", "0"))
		c.ok(errors.Join(race(32, func(i int) error {
			return store.Update(c.ctx, c.either(i), "things", "count", func(old []byte) ([]byte, error) {
				n, err := strconv.Atoi(string(old))
				return fmt.Append(nil, n+1), err
			})
		})...))
		c.holds("things", "count=32")
	}},
	{"OverlappingBatchesAllSucceed", func(c *check) {
		c.ok(errors.Join(race(16, func(i int) error {
			ids := []string{"a", "b", "c", "a", "b"}[i%3:]
			return errorOf(c.either(i).Write(c.ctx, "things", set(ids[0], "1"), set(ids[1], "1"), set(ids[2], "1")))
		})...))
	}},
}
