package workbench

import (
	"context"
	"fmt"

	"github.com/mcptool/mcptool/internal/clients"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/workspace"
)

func (b *Workbench) listGroup(ctx context.Context, input named) (any, error) {
	answer := object{}
	for _, class := range tool.Classes {
		listing, err := b.space.Listing(ctx, input.Name, class)
		if err != nil {
			return nil, err
		}
		answer[class.String()+"s"] = string(listing)
	}
	name := b.space.Name()
	if input.Name != tool.DefaultGroup {
		name += "-" + input.Name
	}
	local, _ := b.space.URLs(input.Name)
	server := clients.Server{Name: clients.Slug(name), URL: local}
	configurations := map[string]string{}
	for _, name := range clients.Names() {
		client, _ := clients.Find(name)
		if text, err := client.Print(server); err == nil {
			configurations[name] = text
		}
	}
	answer["configurations"], answer["tokenVariable"], answer["server"] = configurations, server.TokenVariable(), server.Name
	return answer, nil
}

func (b *Workbench) createGroup(ctx context.Context, input struct{ Name, Description string }) error {
	if b.space.Engine.Now().HasGroup(input.Name) {
		return fmt.Errorf("there is already a group named %s", input.Name)
	}
	return b.space.EditGroup(ctx, workspace.GroupEdit{Slug: input.Name, Description: input.Description})
}

func (b *Workbench) changeGroup(ctx context.Context, input struct {
	Name        string
	Add, Remove []string
}) error {
	return b.space.EditGroup(ctx, workspace.GroupEdit{Slug: input.Name, Add: input.Add, Remove: input.Remove})
}

func (b *Workbench) deleteGroup(ctx context.Context, input named) error {
	return b.space.DeleteGroup(ctx, input.Name)
}
