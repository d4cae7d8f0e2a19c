// Package idemcp lets an agent see and use an editor, through an MCP server on
// the loopback interface. An IDE's backend implements [Editor] and opens a server:
//
//	srv, err := idemcp.Open(ctx, editor, idemcp.Options{Home: home, IDE: "my-ide"})
//	defer srv.Close()
//
// The tools are getActiveFile, getSelection, getDiagnostics, getOpenEditors,
// openDiff and, for an editor that is a [CodeRunner], executeCode.
//
// Every request needs the server's bearer token. Agents find it, with the URL, in
// the file <home>/ide/<port>.json, which only its owner can read.
package idemcp
