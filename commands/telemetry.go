package commands

import (
	"context"

	"github.com/mcptool/mcptool/internal/engine"
)

func (a *app) startTelemetry(context.Context, *engine.Options) (stop func()) { return func() {} }
