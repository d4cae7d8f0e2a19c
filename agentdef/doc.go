// Package agentdef describes agents: a name, a system prompt, a model, an
// approval policy and tools.
//
// A [Definition] never changes, so any number of sessions can share one. Make
// it from a [Spec] with [New], from JSON with encoding/json, or from a SKILL.md
// file with [ReadSkill] and [Skill.Spec]. To vary one, edit the copy that
// [Definition.Spec] returns and call New again.
//
// A [Cache] hands out one Definition for equal specs, and finds recent ones by
// id and by name.
package agentdef
