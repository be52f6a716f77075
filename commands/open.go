package commands

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/calllog"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

func configFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "config", Aliases: []string{"c"}, Sources: cli.EnvVars("MCPTOOL_CONFIG"), TakesFile: true,
		Usage: "the `FILE` to use (default: ./tools.yaml, then the one in your config folder)",
	}
}

// fileFlags say where the file and its data are.
func fileFlags() []cli.Flag {
	return []cli.Flag{
		configFlag(),
		&cli.StringFlag{Name: "data-dir", TakesFile: true, Usage: "the `DIR` of tables and the call log (default: .mcptool/ beside the file)"},
	}
}

// toolFlags are those that shape the tools, on every verb that loads them.
func toolFlags(own ...cli.Flag) []cli.Flag {
	return slices.Concat(own, fileFlags(), []cli.Flag{
		&cli.StringFlag{Name: "group", Usage: "use only the group `NAME`"},
		&cli.StringSliceFlag{Name: "state", Usage: "a start value of $state, as `KEY=VALUE`"},
		&cli.StringSliceFlag{Name: "claim", Usage: "one of the local caller's $caller.claims, as `KEY=VALUE`"},
	}, scopeFlags(), gatewayFlags())
}

// locate finds the file. With search unset, only a flag names one.
func locate(c *cli.Command, search bool) (config.Location, error) {
	if path := c.String("config"); path != "" {
		return config.Locate(path)
	}
	if search {
		return config.Find()
	}
	return config.NoFile()
}

func dataDir(c *cli.Command, location config.Location) (string, error) {
	if dir := c.String("data-dir"); dir != "" {
		return filepath.Abs(config.ExpandHome(dir))
	}
	return location.DataDir(), nil
}

// keyValues reads a repeated KEY=VALUE flag. A value that is JSON keeps its type; any other is text.
func keyValues(c *cli.Command, flag string) (map[string]any, error) {
	values := map[string]any{}
	for _, pair := range c.StringSlice(flag) {
		key, text, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, usageError(c, "--%s takes KEY=VALUE, got %q", flag, pair)
		}
		var err error
		if values[key], err = value.Decode([]byte(text)); err != nil {
			values[key] = text
		}
	}
	return values, nil
}

// A purpose says how a verb uses the engine.
type purpose struct {
	serving   bool // a client's connection, not one command
	overStdio bool
	logsCalls bool
	adjust    func(*engine.Options) // may choose another file, so it runs before anything depends on that
}

// An opened is an engine with the file loaded, or with the reason why not in its Report.
type opened struct {
	*engine.Engine
	view   tool.View // the local caller's
	loaded time.Time
	served string // what to call it for a person
	// out and logger write to stderr without ever blocking.
	out      *patientWriter
	logger   *slog.Logger
	jsonLogs bool
	closers  []func()
}

// open loads the file. Its error is for the flags; see ready for the file.
func (a *app) open(ctx context.Context, c *cli.Command, use purpose) (*opened, error) {
	options, claims, err := a.options(c)
	if err != nil {
		return nil, err
	}
	if use.adjust != nil {
		use.adjust(&options)
	}
	options.Location.Untrusted = use.overStdio && options.Location.Discovered
	o := &opened{view: tool.View{Group: cmp.Or(c.String("group"), tool.AllGroups), Caller: tool.Owner(claims)}, out: newPatientWriter(a.stderr)}
	o.served = cmp.Or(options.Location.Name, c.String("servers"), "no file")
	if options.Location.Name == "" && c.IsSet("upstream") {
		o.served = "an upstream" // its URL may hold a key
	}
	o.jsonLogs = use.serving && c.String("log-format") == "json"
	if o.jsonLogs {
		o.logger = slog.New(slog.NewJSONHandler(o.out, nil))
	} else {
		o.logger = slog.New(slog.NewTextHandler(o.out, nil))
	}
	options.Logger, options.LogFailures = o.logger, use.serving
	if use.logsCalls {
		if !c.Bool("no-call-log") && options.DataDir != "" {
			options.Log = calllog.New(options.DataDir, func(err error) { o.logger.Warn("calls are not being logged", "error", err.Error()) })
		}
		o.closers = append(o.closers, options.Log.Close, a.startTelemetry(ctx, &options))
	}
	o.Engine, o.loaded = engine.New(options), time.Now()
	_ = o.Reload() // ready reports it
	return o, nil
}

func (a *app) options(c *cli.Command) (options engine.Options, claims map[string]any, err error) {
	options.Version = a.Version
	if options.Scope, err = scopeOptions(c); err != nil {
		return options, nil, err
	}
	var standalone bool
	if options.Gateway, standalone, err = gatewayOptions(c); err != nil {
		return options, nil, err
	}
	if options.Location, err = locate(c, !standalone); err != nil {
		return options, nil, err
	}
	if options.DataDir, err = dataDir(c, options.Location); err != nil {
		return options, nil, err
	}
	if options.State, err = keyValues(c, "state"); err != nil {
		return options, nil, err
	}
	claims, err = keyValues(c, "claim")
	return options, claims, err
}

// ready returns why the file cannot be used as the flags ask, if so.
func (o *opened) ready() error {
	if err := o.Report().Err(); err != nil {
		return err
	}
	w := o.Now()
	if !w.HasGroup(o.view.Group) {
		return fmt.Errorf("there is no group %q: %s", o.view.Group, phrase.Suggest(o.view.Group, w.Groups))
	}
	if w.File.Location.Path == "" && len(w.Items) <= 1 && len(w.Sources) == 0 {
		o.say("%s", noFileHint)
	}
	return nil
}

const noFileHint = "there is no tools.yaml here: write one with mcptool init, or name one with --config"

// say writes for the person, in the format that was asked for.
func (o *opened) say(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if o.jsonLogs {
		o.logger.Info(text)
	} else {
		fmt.Fprintln(o.out, phrase.Printable(text))
	}
}

func (o *opened) close() {
	o.Close()
	for _, closer := range o.closers {
		closer()
	}
	o.out.finish()
}

// withTools runs use on a file that can be served.
func (a *app) withTools(ctx context.Context, c *cli.Command, how purpose, use func(*opened) error) error {
	o, err := a.open(ctx, c, how)
	if err != nil {
		return err
	}
	defer o.close()
	if err := o.ready(); err != nil {
		return err
	}
	return use(o)
}
