// Package group joins agents into a team that shares a task list and exchanges
// messages, in one process or, on a store, in many.
//
// Members are peers or children. Peers see each other's messages; the group's
// parent and each child see each other's; nobody else sees anything.
// [Group.Send] delivers under that rule. A recipient either reads from a cursor
// of its own with [Group.Inbox] and [Group.Wait], or takes what is unread with
// [Group.Receive].
//
// [Group.Tools] gives one member's model the tools to take part.
package group
