package main

import (
	"strings"

	"github.com/sessioncore/sessioncore/stream"
)

func routeTokens(read meter) side {
	return func(_ *lab, size int) round {
		answer := newWriter(5).text(size, 0)
		tokens := strings.SplitAfter(answer, " ")
		events := func(yield func(stream.Event, error) bool) {
			for _, token := range tokens {
				if !yield(stream.Event{Type: stream.EventToken, Text: token}, nil) {
					return
				}
			}
		}
		return func() reading {
			var response stream.Response
			seen := 0
			router := stream.Router{OnToken: func(string) { seen++ }}
			r := read(size, func() { response = must(router.Route(events)) })
			expect("tokens", seen, size)
			expect("the tokens add up to the answer", response.Text == answer, true)
			return r
		}
	}
}
