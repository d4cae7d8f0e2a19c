package group

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/sessioncore/sessioncore"
)

// MaxMembers is the most members in a group.
const MaxMembers = 1000

// ErrUnknownMember marks an agent that is neither a member nor the parent.
var ErrUnknownMember = fmt.Errorf("%w: no such member", sessioncore.ErrNotFound)

// A Relationship is a member's place in a group.
type Relationship string

// The relationships.
const (
	RelationshipPeer  Relationship = "peer"
	RelationshipChild Relationship = "child"
)

// ParseRelationship returns the relationship of that name, or ErrInvalid.
func ParseRelationship(name string) (Relationship, error) {
	if r := Relationship(name); r == RelationshipPeer || r == RelationshipChild {
		return r, nil
	}
	return "", fmt.Errorf("relationship %q: %w: want peer or child", name, sessioncore.ErrInvalid)
}

// A Member is an agent in a group. Only AgentID is required.
type Member struct {
	AgentID   string `json:"agentId"`
	SessionID string `json:"sessionId,omitempty"`
	// Relationship is by default RelationshipPeer.
	Relationship Relationship `json:"relationship"`
	// Role is free text, such as "security reviewer".
	Role string `json:"role,omitempty"`
}

// Info describes a group at one moment.
type Info struct {
	ID string `json:"groupId"`
	// Parent need not be a member. It joins as a peer if it is to see peers.
	Parent string `json:"parentAgentId,omitempty"`
	// Members are in the order in which they joined.
	Members []Member `json:"members"`
}

// Member returns the member that is agent.
func (i Info) Member(agent string) (Member, bool) {
	for _, m := range i.Members {
		if m.AgentID == agent {
			return m, true
		}
	}
	return Member{}, false
}

// Visible returns the agents that see agent's messages, which are also those
// whose messages it sees: a peer's fellow peers, the parent's children, and a
// child's parent.
func (i Info) Visible(agent string) []string {
	self, _ := i.Member(agent)
	if self.Relationship == RelationshipChild {
		return []string{i.Parent}
	}
	agents := []string{}
	for _, m := range i.Members {
		peers := m.Relationship == RelationshipPeer && self.Relationship == RelationshipPeer
		ownChild := m.Relationship == RelationshipChild && agent == i.Parent
		if m.AgentID != agent && (peers || ownChild) {
			agents = append(agents, m.AgentID)
		}
	}
	return agents
}

// CanSee reports whether two agents see each other's messages.
func (i Info) CanSee(a, b string) bool { return slices.Contains(i.Visible(a), b) }

func (i Info) check(agent string) error {
	if _, ok := i.Member(agent); ok || agent != "" && agent == i.Parent {
		return nil
	}
	return fmt.Errorf("group %s: agent %q: %w", i.ID, agent, ErrUnknownMember)
}

// Add lets an agent join. It returns ErrExists for one that has, and ErrInvalid
// for a child that has no parent or is the parent. Messages from before are not
// unread for the newcomer.
func (g *Group) Add(ctx context.Context, m Member) (err error) {
	if m.AgentID == "" || !utf8.ValidString(m.AgentID) {
		return fmt.Errorf("group %s: %w: a member needs an agent id, in UTF-8", g.ID(), sessioncore.ErrInvalid)
	}
	if m.Relationship, err = ParseRelationship(string(cmp.Or(m.Relationship, RelationshipPeer))); err != nil {
		return err
	}
	end, err := g.end(ctx)
	if err != nil {
		return err
	}
	return g.update(ctx, func(r *record) error {
		switch _, joined := r.Member(m.AgentID); {
		case joined:
			return fmt.Errorf("group %s: member %q: %w", r.ID, m.AgentID, sessioncore.ErrExists)
		case m.Relationship == RelationshipChild && (r.Parent == "" || r.Parent == m.AgentID):
			return fmt.Errorf("group %s: %w: the child %q needs a parent other than itself", r.ID, sessioncore.ErrInvalid, m.AgentID)
		case len(r.Members) >= MaxMembers:
			return fmt.Errorf("group %s: %w: at most %d members", r.ID, sessioncore.ErrLimit, MaxMembers)
		}
		r.Members = append(r.Members, m)
		if m.AgentID != r.Parent {
			r.Acked[m.AgentID] = end
		}
		return nil
	})
}

// Remove takes a member out, or returns ErrUnknownMember. Its tools stop
// working, and its claims are left to expire.
func (g *Group) Remove(ctx context.Context, agent string) error {
	return g.update(ctx, func(r *record) error {
		if _, ok := r.Member(agent); !ok {
			return fmt.Errorf("group %s: agent %q: %w", r.ID, agent, ErrUnknownMember)
		}
		r.Members = slices.DeleteFunc(r.Members, func(m Member) bool { return m.AgentID == agent })
		if agent != r.Parent {
			delete(r.Acked, agent)
		}
		return nil
	})
}
