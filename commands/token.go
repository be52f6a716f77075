package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/auth"
	"github.com/mcptool/mcptool/internal/compile"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// unlockPatience gives a person time to answer the keyring's own prompt.
const unlockPatience = time.Minute

func (a *app) tokenCommand() *cli.Command {
	noFile := func() cli.Flag {
		return &cli.BoolFlag{Name: "no-file", Usage: "for servers that have no file, such as those of --upstream"}
	}
	return &cli.Command{
		Name:  "token",
		Usage: "show and manage the tokens of serve --http",
		Description: `mcptool token show                                        the owner's token
mcptool token create ci --group readers --expires 30d     a lesser one, for this file`,
		Commands: []*cli.Command{
			{Name: "show", Usage: "print the owner's token", Action: a.withStore(a.showToken)},
			{Name: "refresh", Usage: "replace the owner's token, and print the new one", Action: a.withStore(a.refreshToken)},
			{
				Name: "create", Usage: "print a new token that is limited to one file and some of its groups", ArgsUsage: "NAME",
				Flags: []cli.Flag{
					configFlag(), noFile(),
					&cli.StringSliceFlag{Name: "group", Usage: "a group `NAME` that it may use (default: default)"},
					&cli.StringSliceFlag{Name: "claim", Usage: "one of its $caller.claims, as `KEY=VALUE`"},
					&cli.StringFlag{Name: "expires", Usage: "how long it lasts, as a `DURATION` such as 12h or 30d (default: for ever)"},
				},
				Action: a.withStore(a.createToken),
			},
			{
				Name: "list", Usage: "list lesser tokens and OAuth grants",
				Flags:  []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "print JSON"}},
				Action: a.withStore(a.listTokens),
			},
			{
				Name: "revoke", Usage: "end a token or an OAuth grant, also in running servers", ArgsUsage: "NAME",
				Flags:  []cli.Flag{configFlag(), noFile()},
				Action: a.withStore(a.revokeToken),
			},
		},
	}
}

func (a *app) withStore(action func(context.Context, *cli.Command, *auth.Store) error) cli.ActionFunc {
	return func(ctx context.Context, c *cli.Command) error {
		if c.ArgsUsage != "" && c.Args().Len() != 1 {
			return usageError(c, "%s takes one NAME", c.Name)
		}
		patience := startPatience
		if isTerminal(a.stderr) {
			patience = unlockPatience
		}
		store, err := auth.DefaultStore(patience)
		if err != nil {
			return err
		}
		return action(ctx, c, store)
	}
}

func (a *app) showToken(ctx context.Context, _ *cli.Command, store *auth.Store) error {
	return a.printOwner(store.Owner(ctx))
}

func (a *app) refreshToken(ctx context.Context, _ *cli.Command, store *auth.Store) error {
	if err := a.printOwner(store.Refresh(ctx)); err != nil {
		return err
	}
	a.say("The old token, and the OAuth grants that it approved, have stopped working.")
	return nil
}

func (a *app) printOwner(owner *auth.Owner, err error) error {
	if err != nil {
		return err
	}
	if owner.Place.KeyringError != nil {
		a.say("The token is kept in %s.", owner.Place)
	}
	_, err = fmt.Fprintln(a.stdout, owner.Token)
	return err
}

func tokenLocation(c *cli.Command) (config.Location, error) {
	if c.Bool("no-file") {
		return config.NoFile()
	}
	return locate(c, true)
}

func (a *app) createToken(ctx context.Context, c *cli.Command, store *auth.Store) error {
	location, err := tokenLocation(c)
	if err != nil {
		return err
	}
	token := auth.Token{Name: c.Args().First(), File: location.Path, Groups: slices.Compact(slices.Sorted(slices.Values(c.StringSlice("group"))))}
	if token.Groups == nil {
		token.Groups = []string{tool.DefaultGroup}
	}
	if token.Claims, err = keyValues(c, "claim"); err != nil {
		return err
	}
	if c.IsSet("expires") {
		lifetime, err := config.ParseDuration(c.String("expires"))
		if err != nil || lifetime <= 0 {
			return usageError(c, "--expires takes a length of time such as 12h or 30d, got %q", c.String("expires"))
		}
		token.Expires = time.Now().UTC().Add(lifetime)
	}
	if err := a.checkGroups(c, location, token.Groups); err != nil {
		return err
	}
	secret, err := store.Create(ctx, token)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(a.stdout, secret); err != nil {
		return err
	}
	routes := make([]string, len(token.Groups))
	for i, group := range token.Groups {
		routes[i] = "/mcp"
		if group != tool.DefaultGroup {
			routes[i] += "/" + group
		}
	}
	a.say("This token works for %s, at %s. It cannot be shown again.", tokenFile(location.Name), strings.Join(routes, " and "))
	return nil
}

// checkGroups only warns of a group that the file lacks, which may be about to be added.
func (a *app) checkGroups(c *cli.Command, location config.Location, groups []string) error {
	var data []byte
	if location.Path != "" {
		var err error
		if data, err = config.ReadFile(location.Path); err != nil {
			return err
		}
	}
	e := engine.New(engine.Options{Location: location, Options: compile.Options{Linting: true}})
	defer e.Close()
	known := e.Check(data, nil).Groups
	for _, group := range groups {
		if group == "" || group[0] == '_' || strings.ContainsAny(group, "*,/ ") {
			return usageError(c, "%q cannot be a token's group; give --group once for each", group)
		}
		if !slices.Contains(known, group) {
			a.say("Warning: there is no group %q yet: %s", group, phrase.Suggest(group, known))
		}
	}
	return nil
}

func tokenFile(name string) string { return cmp.Or(name, "servers with no file") }

func (a *app) listTokens(_ context.Context, c *cli.Command, store *auth.Store) error {
	tokens, err := store.List()
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return a.printJSON(tokens)
	case len(tokens) == 0:
		a.say("There are no tokens but the owner's. mcptool token create NAME makes one.")
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tGROUPS\tCLAIMS\tEXPIRES\tFILE\tOAUTH CLIENT")
	for _, t := range tokens {
		claims, expires, client := []byte("-"), "never", "-"
		if len(t.Claims) > 0 {
			claims, _ = value.Encode(t.Claims)
		}
		if !t.Expires.IsZero() {
			expires = t.Expires.Local().Format("2006-01-02 15:04")
			if time.Now().After(t.Expires) {
				expires = "expired"
			}
		}
		if t.Client != "" {
			client = fmt.Sprintf("%q, approved by %s", t.Client, t.ApprovedBy)
		}
		row := []string{t.Name, cmp.Or(strings.Join(t.Groups, ","), "all"), string(claims), expires, tokenFile(t.File), client}
		fmt.Fprintln(table, phrase.Printable(strings.Join(row, "\t")))
	}
	return table.Flush()
}

func (a *app) revokeToken(ctx context.Context, c *cli.Command, store *auth.Store) error {
	location, err := tokenLocation(c)
	if err != nil {
		return err
	}
	name := c.Args().First()
	if c.IsSet("config") || c.Bool("no-file") {
		if err := checkNotElsewhere(store, name, location); err != nil {
			return err
		}
	}
	revoked, err := store.Revoke(ctx, name, location.Path)
	if err == nil {
		a.say("Revoked %s, which worked for %s.", revoked.Name, tokenFile(revoked.File))
	}
	return err
}

// checkNotElsewhere keeps a revocation that names one file from ending another file's token of the same name.
func checkNotElsewhere(store *auth.Store, name string, location config.Location) error {
	tokens, err := store.List()
	named := slices.DeleteFunc(tokens, func(t auth.Token) bool { return t.Name != name })
	here := func(t auth.Token) bool { return t.File == auth.CanonicalFile(location.Path) }
	if len(named) > 0 && !slices.ContainsFunc(named, here) {
		return fmt.Errorf("no token for %s is named %q; the one for %s is left as it is", tokenFile(location.Name), name, tokenFile(named[0].File))
	}
	return err
}
