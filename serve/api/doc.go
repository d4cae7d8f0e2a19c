// Package api serves a [host.Host] to other programs: a WebSocket on "/" for
// sessions, turns, approvals, plans and memory, and HTTP under "/v1" for event
// streams, undo and snapshots. docs/protocols.md lists the routes.
//
// A [Server] is an [http.Handler]. Give it a port of its own, or mount it:
//
//	srv, err := api.New(h, api.Options{Token: token})
//	mux.Handle("/agent/", http.StripPrefix("/agent", srv))
//	defer srv.Shutdown(ctx)
//
// Clients can answer approvals only if the host has
// [host.Config.RemoteApprovals].
//
// Whoever has the token can do all that the host's tools can, since a client may
// change a session's policy. Use TLS beyond the loopback interface.
package api
