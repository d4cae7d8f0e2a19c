// Package approval decides whether a tool call may run.
//
// A tool rates a call, and a session's [Policy] says which risks need a person:
//
//	           low    medium   high
//	strict     allow  confirm  confirm
//	trusted    allow  allow    confirm
//	autopilot  allow  allow    allow
//
// [Gate.Decide] applies the table and, where it says confirm, asks a
// [Confirmer]. Whatever goes wrong denies the call: nobody to ask, an error, a
// panic, a timeout. An unknown risk is high and an unknown policy is strict.
//
// A [Posture] is the same setting as editors show it, with one addition: under
// [PostureAutoReview] a [Reviewer] answers instead of a person. A [Mode] is
// independent of both, and grants nothing.
//
// [Gate.Set] stores a session's setting, which then beats the session's own in
// every process that shares the store. An [Inbox] shares the questions in the
// same way, so that one process can answer what another asks.
package approval
