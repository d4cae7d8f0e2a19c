package storetest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/sessioncore/sessioncore/store"
)

// A replica follows a collection by its changes, as a cache does.
type replica struct {
	cursor  store.Cursor
	records []store.Record
}

func (r *replica) catchUp(c *check, collection string) store.Changes {
	c.Helper()
	changes, err := c.other.Changes(c.ctx, collection, r.cursor)
	c.ok(err)
	r.cursor = changes.Cursor
	r.records = slices.DeleteFunc(r.records, func(old store.Record) bool {
		return changes.Reset || slices.Contains(changes.Deleted, old.ID)
	})
	for _, record := range changes.Records {
		if i := slices.IndexFunc(r.records, func(old store.Record) bool { return old.ID == record.ID }); i >= 0 {
			r.records[i] = record
		} else {
			r.records = append(r.records, record)
		}
	}
	return changes
}

var changeRules = []rule{
	{"ChangesTellOnlyWhatIsNew", func(c *check) {
		c.write("things", set("c", "1"), set("b", "1"), set("a", "1"), set("quiet", "1"))
		var r replica
		c.equal("Reset for the zero cursor", r.catchUp(c, "things").Reset, true)
		c.equal("records", pairs(r.records), []string{"c=1", "b=1", "a=1", "quiet=1"})

		c.write("things", set("a", "2"), remove("b"))
		c.write("things", set("new", "1"), set("a", "3"), set("c", "2"))
		changes := r.catchUp(c, "things")
		c.equal("Reset", changes.Reset, false)
		c.equal("Deleted", changes.Deleted, []string{"b"})
		c.equal("Records", pairs(changes.Records), []string{"c=2", "a=3", "new=1"})

		c.write("elsewhere", set("a", "1"))
		changes = r.catchUp(c, "things")
		c.equal("anything after no change", changes.Reset || len(changes.Deleted)+len(changes.Records) > 0, false)
	}},
	{"AnUnknownCursorResets", func(c *check) {
		c.write("things", set("a", "1"))
		r := replica{cursor: "made up"}
		c.equal("Reset", r.catchUp(c, "things").Reset, true)
		c.equal("records", pairs(r.records), []string{"a=1"})
	}},
	{"AReplicaFollowsRandomWrites", func(c *check) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, collection := range []string{"things", store.ParkedSessions} {
			var r replica
			for step := range 60 {
				w := set(strconv.Itoa(random.IntN(6)), fmt.Sprintf(`{"step":%d}`, step))
				if random.IntN(3) == 0 {
					w.Value = nil
				}
				c.ok(errorOf(c.either(step/8).Write(c.ctx, collection, w)))
				if random.IntN(4) == 0 {
					r.catchUp(c, collection)
					c.holds(collection, pairs(r.records)...)
				}
			}
		}
	}},
	{"AReplicaFarBehindCatchesUp", func(c *check) {
		c.write("things", set("gone", "1"))
		var r replica
		r.catchUp(c, "things")
		var writes, removals []store.Write
		for i := range 1500 {
			writes, removals = append(writes, set(strconv.Itoa(i), "1")), append(removals, remove(strconv.Itoa(i)))
		}
		c.write("things", append(writes, remove("gone"))...)
		c.write("things", removals[1:]...)
		r.catchUp(c, "things")
		c.equal("records", pairs(r.records), []string{"0=1"})
	}},
	{"AReplicaMissesNoConcurrentWrite", func(c *check) {
		const workers, each = 6, 10
		finished := make(chan []error, 1)
		go func() {
			finished <- race(workers, func(i int) (err error) {
				for n := 0; n < each && err == nil; n++ {
					_, err = c.either(i).Write(c.ctx, "things", set(fmt.Sprint(i, "-", n), "1"))
				}
				return err
			})
		}()
		var r replica
		for len(finished) == 0 {
			r.catchUp(c, "things")
		}
		c.ok(errors.Join(<-finished...))
		r.catchUp(c, "things")
		c.equal("records seen", len(r.records), workers*each)
	}},
}
