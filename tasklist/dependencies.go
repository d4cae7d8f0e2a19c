package tasklist

import (
	"fmt"
	"slices"

	"github.com/sessioncore/sessioncore"
)

// distinct returns a copy of ids without repeats, in the same order.
func distinct(ids []string) []string {
	if len(ids) == 0 {
		return nil
	}
	seen := make(map[string]bool, len(ids))
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

func (b *board) checkExist(dependsOn []string) error {
	for _, id := range dependsOn {
		if b.nodes[id] == nil {
			return fmt.Errorf("dependency %s: %w", id, sessioncore.ErrNotFound)
		}
	}
	return nil
}

// checkAcyclic returns ErrCycle if a cycle can be reached from the roots.
func checkAcyclic(roots []string, dependsOn func(id string) []string) error {
	onPath := map[string]bool{} // false once everything below is explored
	var visit func(ids []string) error
	visit = func(ids []string) error {
		for _, id := range ids {
			if again, seen := onPath[id]; again {
				return fmt.Errorf("task %s: %w", id, ErrCycle)
			} else if seen {
				continue
			}
			onPath[id] = true
			if err := visit(dependsOn(id)); err != nil {
				return err
			}
			onPath[id] = false
		}
		return nil
	}
	return visit(roots)
}

// checkDependencies judges the new dependencies of a task on the board.
func (b *board) checkDependencies(t *Task) error {
	if err := b.checkExist(t.DependsOn); err != nil {
		return err
	}
	return checkAcyclic([]string{t.ID}, func(id string) []string {
		if id == t.ID {
			return t.DependsOn
		}
		return b.nodes[id].DependsOn
	})
}

func (b *board) checkMet(t *Task) error {
	for _, id := range t.DependsOn {
		if status := b.nodes[id].Status; status != StatusCompleted {
			return fmt.Errorf("task %s: %w: it depends on %s, which is %s", t.ID, ErrNotReady, id, status)
		}
	}
	return nil
}
