// Package ssm is the kind of tool that reads AWS Parameter Store.
package ssm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/lease"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

const parameterSchema = `{"type":"object","properties":{"name":{"type":"string"},"type":{"type":"string"},"value":{"type":"string"},"version":{"type":"integer"}},"required":["name","type","value","version"]}`

// Kind is declared with the key ssm.
var Kind = tool.Kind{Name: "ssm"}

type compiler struct{ *kinds.Build }

// New returns the kind's compiler.
func New(b *kinds.Build) kinds.Compiler { return compiler{b} }

func (c compiler) Compile(t *tool.Tool, a *config.Action) {
	t.External, t.Unlogged = true, true
	declared := Key.Of(a)
	if declared == nil {
		return
	}
	c.NeedTrust(declared.Pos, "ssm")
	if t.Input != nil {
		c.Report.Errorf(declared.Pos, "an ssm tool takes only the name of a parameter, so it has no input")
	}
	if a.Log.Value {
		c.Report.Errorf(a.Log.Pos, "an ssm tool is never logged").Fix("remove log")
	}
	names := c.parameterNames(declared)
	t.Input = schema.Object([]*schema.Field{parameterField(names, declared.Pos)})
	if t.Output == nil {
		t.Output = schema.FromJSON([]byte(parameterSchema))
	}
	t.Hints = tool.Hints{ReadOnly: new(true), Destructive: new(false), Idempotent: new(true), OpenWorld: new(true)}
	t.Description = "Reads from AWS Parameter Store: " + strings.Join(names, ", ")
	region, where := declared.Region.Value, ""
	if region != "" {
		where = " in " + region
	}
	t.Reach = strings.Join(names, ", ") + where
	t.Preview = func(_ context.Context, call *tool.Call) (string, error) {
		return fmt.Sprintf("GetParameter %s%s, decrypted", call.Args["name"], where), nil
	}
	store := lease.Hold(c.Lease, "ssm "+region, func() *parameterStore { return &parameterStore{region: region} }, nil)
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		return store.get(ctx, call.Args["name"].(string))
	}
}

func (c compiler) parameterNames(declared *SSM) (names []string) {
	for _, name := range declared.Parameters {
		if name.Value == "" || strings.ContainsAny(name.Value, "*?{ ") {
			c.Report.Errorf(name.Pos, "%s is not the name of a parameter", value.Brief(name.Value)).Fix("list each one in full: there are no globs or templates here")
		} else if !slices.Contains(names, name.Value) {
			names = append(names, name.Value)
		}
	}
	if len(declared.Parameters) == 0 && !declared.Flawed {
		c.Report.Errorf(declared.Pos, "this tool may read no parameter").Fix("list them: parameters: [/shop/key]")
	}
	return names
}

// parameterField is the guard: the engine refuses any other name before the tool runs.
func parameterField(names []string, at config.Pos) *schema.Field {
	field := schema.StringField("name", at)
	for _, name := range names {
		field.Enum = append(field.Enum, name)
	}
	published := append(field.Published.(value.Object), value.Member{Key: "enum", Value: field.Enum})
	if len(names) == 1 {
		field.Required, field.HasDefault, field.Default = false, true, names[0]
		published = append(published, value.Member{Key: "default", Value: names[0]})
	}
	field.Published = published
	return field
}

// A parameterStore reads AWS's configuration at its first call.
type parameterStore struct {
	region string
	client atomic.Pointer[ssmClient]
}

// An ssmClient holds only a function: with the SDK's type in a field, the linker would keep all 150 of its operations.
type ssmClient struct {
	region string
	get    func(ctx context.Context, name string) (*ssm.GetParameterOutput, error)
}

func (s *parameterStore) get(ctx context.Context, name string) (any, error) {
	client := s.client.Load()
	if client == nil {
		settings, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(s.region))
		if err != nil {
			return nil, fmt.Errorf("cannot read the AWS configuration: %w", err)
		}
		if settings.Region == "" {
			return nil, errors.New("no AWS region is set: add region to the tool, or set AWS_REGION")
		}
		if _, err := settings.Credentials.Retrieve(ctx); err != nil {
			return nil, fmt.Errorf("the server has no AWS credentials; set AWS_PROFILE or AWS_ACCESS_KEY_ID, or sign in again: %w", err)
		}
		service := ssm.NewFromConfig(settings)
		client = &ssmClient{settings.Region, func(ctx context.Context, name string) (*ssm.GetParameterOutput, error) {
			return service.GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)})
		}}
		s.client.Store(client)
	}
	answer, err := client.get(ctx, name)
	refusal, refused := errors.AsType[smithy.APIError](err)
	switch {
	case refused && refusal.ErrorCode() == "ParameterNotFound":
		return nil, fmt.Errorf("there is no parameter %s in %s", name, client.region)
	case err != nil:
		s.client.Store(nil) // the person may sign in again, and the next call should see that
		if refused {
			err = fmt.Errorf("%s: %s", refusal.ErrorCode(), refusal.ErrorMessage())
		}
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	case answer.Parameter == nil:
		return nil, fmt.Errorf("AWS answered with no value for %s", name)
	}
	return value.Object{
		{Key: "name", Value: name},
		{Key: "type", Value: string(answer.Parameter.Type)},
		{Key: "value", Value: aws.ToString(answer.Parameter.Value)},
		{Key: "version", Value: answer.Parameter.Version},
	}, nil
}
