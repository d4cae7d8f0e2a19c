package main

import (
	"database/sql"
	"path/filepath"

	"github.com/glebarez/sqlite"
	adk "google.golang.org/adk/v2/session"
	"google.golang.org/adk/v2/session/database"
	"google.golang.org/genai"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

const adkUser = "user"

// An adkSession is one session of an ADK service.
type adkSession struct {
	*lab
	service adk.Service
	session adk.Session
}

func newADKSession(l *lab, service adk.Service) adkSession {
	return adkSession{l, service, must(service.Create(l.ctx, &adk.CreateRequest{AppName: agentID, UserID: adkUser})).Session}
}

// adkOnSQLite returns a session that holds the texts. It uses the driver of
// ADK's own tests, and syncs every commit as a transcript does.
func adkOnSQLite(l *lab, texts []string) adkSession {
	db := must(sql.Open(sqlite.DriverName, filepath.Join(l.tempDir(), "adk.db")))
	l.closeAtEnd(db)
	db.SetMaxOpenConns(1) // a pragma holds for one connection
	service := must(database.NewSessionService(sqlite.Dialector{Conn: db}, &gorm.Config{Logger: logger.Discard, PrepareStmt: true}))
	check(database.AutoMigrate(service))

	must(db.Exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")) // to fill it quickly
	s := newADKSession(l, service)
	for i, text := range texts {
		s.append(i, text)
	}
	must(db.Exec("PRAGMA synchronous = FULL; PRAGMA wal_checkpoint(TRUNCATE)"))
	l.atEnd(func() {
		var durability string
		check(db.QueryRow("SELECT journal_mode || ' ' || synchronous FROM pragma_journal_mode, pragma_synchronous").Scan(&durability))
		expect("SQLite's journal mode and sync level", durability, "wal 2")
	})
	return s
}

// append adds the message at place i, where the user and the model alternate.
func (s adkSession) append(i int, text string) {
	role := [...]genai.Role{genai.RoleUser, genai.RoleModel}[i%2]
	event := adk.NewEvent(s.ctx, turnID)
	event.Author, event.Content = string(role), genai.NewContentFromText(text, role)
	check(s.service.AppendEvent(s.ctx, s.session, event))
}

// read returns the last n events, or all of them for 0.
func (s adkSession) read(n int) adk.Events {
	request := &adk.GetRequest{AppName: agentID, UserID: adkUser, SessionID: s.session.ID(), NumRecentEvents: n}
	return must(s.service.Get(s.ctx, request)).Session.Events()
}

func textsOfADK(events adk.Events) (texts []string) {
	for event := range events.All() {
		texts = append(texts, event.Content.Parts[0].Text)
	}
	return texts
}
