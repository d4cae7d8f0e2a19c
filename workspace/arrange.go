package workspace

import (
	"maps"
	"path"
	"slices"
)

// arrange fits steps to the folders that exist now. It adds the folders that
// are missing, spares those that hold something else, and sorts a folder before
// its content. blocked are the paths where something else is in the way; their
// steps are left out.
func arrange(steps []step, now *node) (arranged []step, blocked []string) {
	plan := map[string]step{}
	for _, s := range steps {
		if s.From != s.To {
			plan[s.Path] = s
		}
	}
	steps = slices.SortedFunc(maps.Values(plan), byPath)
	for _, s := range slices.Backward(steps) {
		if s.From.Kind != kindDir || s.To.Kind == kindDir || emptied(plan, s.Path, now.find(s.Path)) {
			continue
		}
		delete(plan, s.Path)
		if s.To.Kind != kindAbsent {
			blocked = append(blocked, s.Path)
		}
	}
	for _, s := range steps {
		if _, planned := plan[s.Path]; planned && s.To.Kind != kindAbsent && !ensureFolder(plan, path.Dir(s.Path), now) {
			delete(plan, s.Path)
			blocked = append(blocked, s.Path)
		}
	}
	return slices.SortedFunc(maps.Values(plan), byPath), blocked
}

// emptied reports whether the plan removes everything in a folder.
func emptied(plan map[string]step, dir string, n *node) bool {
	return !slices.ContainsFunc(n.Children, func(c *node) bool {
		s, planned := plan[path.Join(dir, c.Name)]
		return !planned || s.To.Kind != kindAbsent
	})
}

// ensureFolder reports whether dir will be a folder, and plans one if it is absent.
func ensureFolder(plan map[string]step, dir string, now *node) bool {
	if s, planned := plan[dir]; planned || dir == "." {
		return dir == "." || s.To.Kind == kindDir
	}
	current := now.find(dir).State.Kind
	if current == kindAbsent && ensureFolder(plan, path.Dir(dir), now) {
		plan[dir] = step{Path: dir, To: state{Kind: kindDir, Mode: 0o755}}
		return true
	}
	return current == kindDir
}
