package main

import (
	"fmt"
	"strings"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

// A job is an input, the parts into which the work on it splits, and what the
// moderator makes of their findings.
type job struct {
	name    string
	input   string
	peers   []string
	parts   []part
	verdict string
}

type part struct {
	title string
	// needs holds the indexes of earlier parts whose findings this one builds on.
	needs []int
	// finding is what the scripted model answers.
	finding string
}

var jobs = []job{{
	name:  "Debate review",
	input: `rows, _ := db.Query("SELECT * FROM users WHERE name = '" + name + "'")`,
	peers: []string{"reviewer-1", "reviewer-2", "reviewer-3"},
	parts: []part{
		{title: "Review it for security", finding: "The name is pasted into the SQL."},
		{title: "Review it for speed", finding: "It fetches every column."},
		{title: "Review it for correctness", finding: "The error is dropped."},
	},
	verdict: "Give the consensus: approve or reject, and why.",
}, {
	name:  "Comparison of variants",
	input: "A cache for 10,000 user profiles that change hourly.",
	peers: []string{"designer-1", "designer-2"},
	parts: []part{
		{title: "Design it as a map in the process", finding: "No new service, but each host has its own copy."},
		{title: "Design it on a cache server", finding: "One copy, at the cost of a round trip."},
	},
	verdict: "Compare the variants and pick one.",
}, {
	name:  "Multi-part analysis",
	input: "Checkout errors rose from 0.1% to 4% after Tuesday's release, all of them timeouts.",
	peers: []string{"analyst-1", "analyst-2"},
	parts: []part{
		{title: "List the likely causes", finding: "A slow new query, or a smaller pool."},
		{title: "Estimate the harm", finding: "One order in 25 fails."},
		{title: "Propose the next step", needs: []int{0, 1}, finding: "Roll back, then compare the query plans."},
	},
	verdict: "Write a summary for the team.",
}}

// scripted stands in for a model. It knows the findings of the jobs above.
func scripted(req llm.Request) streamtest.Reply {
	prompt := req.Messages[len(req.Messages)-1].Text()
	for _, j := range jobs {
		for _, p := range j.parts {
			if strings.HasPrefix(prompt, p.title) {
				return streamtest.Say(p.finding)
			}
		}
	}
	return streamtest.Say(fmt.Sprintf("All %d findings are weighed here.", strings.Count(prompt, "\n- ")))
}
