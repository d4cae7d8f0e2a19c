// Package ideindex reads, changes and writes the list of sessions that IDEs
// share, so that a session begun in one can be found in another. The list holds
// metadata only, in the format of the VS Code and JetBrains plugins.
//
// [Parse] reads the file's bytes into an [Index], whose methods change it, and
// json.Marshal writes it again with the members that this package does not
// know. [Merge] and [Search] make the rows of a session picker. The file itself,
// with its lock, is adapters.IDEIndex.
//
// The package does no I/O, reads no clock and imports only the standard
// library, so its folder can be copied into another module.
package ideindex
