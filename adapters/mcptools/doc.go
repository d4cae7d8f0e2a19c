// Package mcptools turns the tools of an MCP server into [llm.Tool] values.
//
// A [Connector] starts a server as a child process that speaks over its standard
// input and output, or reaches one over streamable HTTP. Give it to
// [customize.Standard], or call [Connector.Connect] yourself.
//
// A tool is named mcp__<server>__<tool>. Its risk is high and it is never
// read-only, whatever the server says about it, so the approval and plan gates
// treat it like any unknown tool.
package mcptools
