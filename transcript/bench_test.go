package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sessioncore/sessioncore/transcript"
)

func BenchmarkSessionOf10000Events(b *testing.B) {
	h, text := newHome(b), strings.Repeat("some ordinary words ", 10)
	var events []transcript.Event
	for i := range 10_000 / 8 {
		events = append(events, wholeTurn(fmt.Sprintf("turn_%016x", i), text, 1)...)
	}
	h.add("s", events...)
	ctx, memory := b.Context(), transcript.New(transcript.Options{})
	for _, c := range []struct {
		name string
		run  func() error
	}{
		{"Events", func() error { _, _, err := h.Events(ctx, "s"); return err }},
		{"History", func() error { _, err := h.History(ctx, "s"); return err }},
		{"Last50", func() error { _, _, err := h.Last(ctx, "s", 50); return err }},
		{"Verify", func() error { _, err := h.Verify(ctx, "s"); return err }},
		{"Append", func() error { _, err := h.Append(ctx, "s", say(text)); return err }},
		{"AppendInMemory", func() error { _, err := memory.Append(ctx, "s", say(text)); return err }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := c.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
