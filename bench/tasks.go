package main

import "github.com/sessioncore/sessioncore/tasklist"

func cycleTasks(l *lab, size int) round {
	return func() reading {
		list := tasklist.New(tasklist.Options{})
		r := timed(size, func() {
			for range size {
				must(list.Add(l.ctx, tasklist.Draft{Title: "Write the tests"}))
				must(list.Complete(l.ctx, must(list.ClaimNext(l.ctx, agentID)), ""))
			}
		})
		expect("completed tasks", must(list.Counts(l.ctx)).ByStatus[tasklist.StatusCompleted], size)
		return r
	}
}
