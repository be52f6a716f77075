package workbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcptool/mcptool/internal/store"
	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/workspace"
)

func (b *Workbench) writeTable(ctx context.Context, input store.Table) error {
	return b.space.WriteTable(ctx, input.Name, input.Columns)
}

func (b *Workbench) dropTable(ctx context.Context, input named) error {
	return b.space.DropTable(ctx, input.Name)
}

func rowsAnswer(rows store.Rows, total int, start time.Time) object {
	return object{"columns": rows.Columns, "rows": string(rows.JSON), "total": total, "truncated": rows.Truncated, "ms": milliseconds(time.Since(start))}
}

func (b *Workbench) pageTable(ctx context.Context, input struct {
	Name          string
	Offset, Limit int
}) (any, error) {
	start := time.Now()
	total, err := b.space.Tables().Count(ctx, input.Name)
	if err != nil {
		return nil, err
	}
	rows, err := b.space.Tables().Page(ctx, input.Name, input.Offset, input.Limit)
	return rowsAnswer(rows, total, start), err
}

func (b *Workbench) queryTables(ctx context.Context, input struct{ SQL string }) (any, error) {
	start := time.Now()
	rows, err := b.space.Query(ctx, input.SQL)
	return rowsAnswer(rows, rows.Count, start), err
}

type row struct {
	Name   string
	ID     *int64 `json:",string"` // nil for a new row
	Values string
}

func (b *Workbench) writeRow(ctx context.Context, input row) error {
	written, err := value.DecodeWritten([]byte(input.Values))
	members, ok := written.(value.Object)
	if err != nil || !ok {
		return cmp.Or(err, errors.New("a row's values must be a JSON object"))
	}
	values := members.Map()
	if input.ID == nil {
		_, err := b.space.Tables().Insert(ctx, input.Name, values)
		return err
	}
	found, err := b.space.Tables().Update(ctx, input.Name, *input.ID, values)
	if err == nil && !found {
		return fmt.Errorf("%w row %d any more", workspace.ErrNotFound, *input.ID)
	}
	return err
}

func (b *Workbench) deleteRow(ctx context.Context, input struct {
	Name string
	ID   int64 `json:",string"`
}) error {
	_, err := b.space.Tables().Delete(ctx, input.Name, input.ID)
	return err
}
