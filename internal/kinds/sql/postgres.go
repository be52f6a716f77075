package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/lease"
	"github.com/mcptool/mcptool/internal/postgres"
	"github.com/mcptool/mcptool/internal/quota"
	"github.com/mcptool/mcptool/internal/tool"
)

const defaultConnections = 10

// A server is an entry of databases: that is a PostgreSQL database.
type server struct {
	compiler *compiler
	name     string
	at       config.Pos
	db       *postgres.DB
	// identity tells apart the caches of two databases that had the same name in turn.
	identity string

	// These are what lint --connect checks.
	tools      []*SQL
	statements map[*SQL]*postgres.Statement
}

func (c *compiler) declareServer(name string, declared *config.Database) *server {
	source := declared.URL
	c.NeedTrust(source.Pos, "a database server")
	url := c.Secret("", source)
	if len(url) > 0 && url[0].Literal != "" && (len(url) == 1 || strings.Contains(url[0].Literal, "://")) {
		if err := postgres.CheckURL(strings.TrimSpace(url[0].Literal)); err != nil {
			c.Report.Errorf(source.Pos, "%v", err).Fix("PostgreSQL is the one kind of server, and a SQLite file is named by its path")
		}
	}
	if config.FindPasswords(source.Value) != nil {
		c.Report.Warnf(source.Pos, "whatever can read this file, commands included, can read this password").Fix("write ${env:NAME} or ${file:PATH} in its place")
	}
	c.Hidden = append(c.Hidden, postgres.PasswordFiles()...)
	secrets := c.Secrets // The pool outlives this version of the file, and must not hold on to it.
	settings := postgres.Settings{
		URL:            func() (string, error) { return secrets.Resolve(url) },
		Mask:           secrets.RememberCredential,
		MaxConnections: cmp.Or(declared.MaxConnections.Value, defaultConnections),
	}
	s := &server{compiler: c, name: name, at: source.Pos, identity: url.String(), statements: map[*SQL]*postgres.Statement{}}
	key := fmt.Sprintf("database %q %d %s", name, settings.MaxConnections, s.identity)
	s.db = lease.Hold(c.Lease, key, func() *postgres.DB { return postgres.New(settings) }, (*postgres.DB).Close)
	c.OnLive = append(c.OnLive, s.db.MaskPassword)
	c.OnConnect = append(c.OnConnect, s.check)
	return s
}

func (*server) dialect() string { return "PostgreSQL" }

// version knows only of the writes that this process makes.
func (s *server) version(context.Context) string {
	return strconv.FormatInt(s.db.Writes(), 10) + " " + s.identity
}

func (s *server) declare(declared *SQL, types map[string]string) *statement {
	read, err := postgres.Declare(declared.Query.Value, declared.Write.Value, types)
	if err != nil {
		s.report(declared, err)
		return nil
	}
	s.statements[declared] = read
	return &statement{
		parameters: read.Parameters(),
		onlyAdds:   read.OnlyAdds(),
		run: func(ctx context.Context, who quota.Holder, args map[string]any, maxRows int) (answer, error) {
			return s.query(ctx, postgres.Request{Statement: read, Who: who, Args: args, MaxRows: maxRows})
		},
	}
}

func (s *server) explore(ctx context.Context, who quota.Holder, sql string, maxRows int) (answer, error) {
	read, err := postgres.Foreign(sql)
	if err != nil {
		return answer{}, err
	}
	return s.query(ctx, postgres.Request{Statement: read, Who: who, MaxRows: maxRows})
}

func (s *server) describe(ctx context.Context, who quota.Holder, maxRows int) (answer, error) {
	return s.query(ctx, postgres.Request{Statement: postgres.Tables, Who: who, MaxRows: maxRows})
}

func (s *server) query(ctx context.Context, request postgres.Request) (answer, error) {
	tool.WatchLate(ctx)
	rows, err := s.db.Query(ctx, request)
	if _, powerful := errors.AsType[*postgres.PowerError](err); powerful {
		return answer{}, tool.Errorf(tool.Refused, "%v", err)
	}
	switch {
	case errors.Is(err, postgres.ErrUncertain): // A timeout would otherwise take its place.
		return answer{}, tool.Errorf(tool.Failed, "%v", err)
	case err == nil && rows.JSON == nil:
		return changed(rows.Changes, 0)
	}
	return answer{rows.JSON, rows.Truncated}, err
}

func (s *server) report(declared *SQL, err error) {
	problem := s.compiler.Report.Errorf(declared.Query.Pos, "%s", s.compiler.Secrets.MaskMessage(err.Error()))
	if errors.Is(err, postgres.ErrReadOnly) {
		problem.Hint = writeHint
	}
}

// check is lint --connect.
func (s *server) check(ctx context.Context) {
	report := s.compiler.Report
	err := inTime(ctx, s.db.CheckRole)
	power, powerful := errors.AsType[*postgres.PowerError](err)
	if powerful {
		report.Warnf(s.at, "%s", s.compiler.Secrets.Mask(power.Power)).Fix("connect as a role that has only the grants which these tools need")
	} else if err != nil {
		report.Errorf(s.at, "the database %s: %s", s.name, s.compiler.Secrets.MaskMessage(err.Error()))
		return
	}
	for _, declared := range s.tools {
		if declared.Any.Value && powerful {
			report.Errorf(declared.Any.Pos, "%s", s.compiler.Secrets.Mask(power.Error()))
		}
		if read := s.statements[declared]; read != nil {
			if err := inTime(ctx, func(ctx context.Context) error { return s.db.Check(ctx, read) }); err != nil {
				s.report(declared, err)
			}
		}
	}
}

// inTime gives a check as long as a call has. Even preparing a statement waits for a table that is locked.
func inTime(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, tool.DefaultTimeout)
	defer cancel()
	err := check(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer in %s", tool.DefaultTimeout)
	}
	return err
}
