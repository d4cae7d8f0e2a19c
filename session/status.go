package session

import (
	"fmt"
	"strings"

	"github.com/sessioncore/sessioncore"
)

// A Status is a state in a session's life.
type Status string

// The statuses.
const (
	// StatusRunning counts as runtime. It leads to idle or closed.
	StatusRunning Status = "running"
	// StatusIdle counts as idle time. It leads to any other status.
	StatusIdle Status = "idle"
	// StatusParked counts as neither. It leads to running or closed.
	StatusParked Status = "parked"
	// StatusClosed is final.
	StatusClosed Status = "closed"
)

// ParseStatus reads a status's name, whatever its case and surrounding space.
func ParseStatus(s string) (Status, error) {
	if status := Status(strings.ToLower(strings.TrimSpace(s))); status.known() {
		return status, nil
	}
	return "", fmt.Errorf("status %q: %w: want running, idle, parked or closed", s, sessioncore.ErrInvalid)
}

func (s Status) known() bool { return s.active() || s == StatusParked || s == StatusClosed }

func (s Status) active() bool { return s == StatusRunning || s == StatusIdle }

func (s Status) leadsTo(to Status) bool {
	switch s {
	case StatusRunning:
		return to == StatusIdle || to == StatusClosed
	case StatusIdle:
		return to == StatusRunning || to == StatusParked || to == StatusClosed
	case StatusParked:
		return to == StatusRunning || to == StatusClosed
	default:
		return false
	}
}
