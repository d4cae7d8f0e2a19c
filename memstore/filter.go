package memstore

import "slices"

// A Filter selects memories. Every field that is set must hold, so the zero
// value selects all memories of all scopes.
type Filter struct {
	Scope Scope
	// ScopeID is ignored with ScopeGlobal.
	ScopeID  string
	Category string
	// Tags selects memories that have any one of them.
	Tags []string
}

func (f Filter) check() (err error) {
	if f.Scope != "" {
		_, err = ParseScope(string(f.Scope))
	}
	return err
}

func (f Filter) selects(m *Memory) bool {
	return (f.Scope == "" || f.Scope == m.Scope) &&
		(f.ScopeID == "" || f.ScopeID == m.ScopeID || f.Scope == ScopeGlobal) &&
		(f.Category == "" || f.Category == m.Category) &&
		(len(f.Tags) == 0 || slices.ContainsFunc(m.Tags, func(tag string) bool { return slices.Contains(f.Tags, tag) }))
}
