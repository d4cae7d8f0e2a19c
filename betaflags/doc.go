// Package betaflags gates features that are not yet stable behind dated flags
// such as "idle-park-2026-05-01".
//
// A program registers the flags that it knows and calls [Flags.Require] where a
// feature starts. A user enables flags, known or not: another program that
// shares the store may know them. With a store every call reads the current
// state, so a change by another process holds at once.
package betaflags
