// Package stream is the one protocol in which models, turns and wires report
// progress: a sequence of seven types of [Event] that begins with one start
// and finishes with one end.
//
// A stream is an iter.Seq2[Event, error]. A failure arrives as an error event
// paired with its error, so the usual loop works:
//
//	for ev, err := range model.Stream(ctx, req) {
//		if err != nil {
//			return err
//		}
//		fmt.Print(ev.Text)
//	}
//
// A loop that goes on instead gets the end event. [Normalize] makes a stream of
// anything that can answer, [Collect] adds one up, and a [Router] does that
// while it calls back.
package stream
