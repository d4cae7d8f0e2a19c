package ideindex

import (
	"encoding/json"
	"strings"
	"time"
)

// members is a JSON object. Reading takes the known members out, which leaves
// those that have to be written back as they are.
type members map[string]json.RawMessage

// take removes a member and returns as much of it as fits T.
func take[T any](m members, key string) (v T) {
	_ = json.Unmarshal(m[key], &v) // what does not fit counts as missing
	delete(m, key)
	return v
}

// takeTime reads milliseconds since 1970, or RFC 3339. Like JavaScript, it takes
// a space for the T and an offset without its colon.
func takeTime(m members, key string) (t time.Time) {
	switch v := take[any](m, key).(type) {
	case string:
		v = strings.Replace(strings.TrimSpace(v), " ", "T", 1)
		if t, _ = time.Parse(time.RFC3339, v); t.IsZero() {
			t, _ = time.Parse("2006-01-02T15:04:05Z0700", v)
		}
	case float64:
		t = time.UnixMilli(int64(v))
	}
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return time.Time{}
	}
	return t
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// after encodes the struct known, followed by the members of m.
func (m members) after(known any) ([]byte, error) {
	head, err := json.Marshal(known)
	if err != nil || len(m) == 0 {
		return head, err
	}
	tail, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	head[len(head)-1] = ','
	return append(head, tail[1:]...), nil
}
