package main

import (
	adk "google.golang.org/adk/v2/session"

	"github.com/sessioncore/sessioncore/session"
)

func createOurs(read meter) side {
	return func(l *lab, size int) round {
		return func() reading {
			m := session.New(session.Options{})
			r := read(size, func() {
				for range size {
					must(m.Create(l.ctx, session.CreateOptions{AgentID: agentID}))
				}
			})
			expect("sessions", len(must(m.List(l.ctx, session.Filter{}))), size)
			check(m.Close())
			return r
		}
	}
}

func createADK(read meter) side {
	return func(l *lab, size int) round {
		return func() reading {
			service := adk.InMemoryService()
			r := read(size, func() {
				for range size {
					newADKSession(l, service)
				}
			})
			expect("sessions", len(must(service.List(l.ctx, &adk.ListRequest{AppName: agentID, UserID: adkUser})).Sessions), size)
			return r
		}
	}
}
