package api_test

import (
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
)

func TestArgumentsGoToTheirPlaceOrAreRefused(t *testing.T) {
	enginetest.Serve(t, `
apis: { shop: { base_url: "http://127.0.0.1:1/v1/", restrict: { team: [shop-*] } } }
tools:
  find: { http: { api: shop, request: "GET /{team}/items", query: { q: { type: string, optional: true } } } }
`).Preview([]enginetest.Case{
		{"find", `{"team":"shop-a"}`, "GET http://127.0.0.1:1/v1/shop-a/items\n…"},
		{"find", `{"team":"shop-?","q":"a&b=c"}`, "GET http://127.0.0.1:1/v1/shop-%3F/items?q=a%26b%3Dc\n…"},
		{"find", `{"team":"other"}`, "refused…"},
		{"find", `{}`, "bad_arguments…"},
	})
}

func TestNoArgumentCanReplaceWhatTheFileFixes(t *testing.T) {
	operation := func(keys string) string {
		return `tools: { a: { http: { request: "POST http://127.0.0.1:1/?k=1&f[owner]=me", ` + keys + ` } } }`
	}
	enginetest.Lint(t, map[string]string{
		operation(`query: { other: string }`):                           "",
		operation(`query: { k: string }`):                               "set both by the request line and by the argument k",
		operation(`query: { f: object }`):                               "could also set f[owner], which is fixed",
		operation(`query: { f: { properties: { size: string } } }`):     "",
		operation(`headers: { X-Team: a }, header: { x-team: string }`): "set both by headers and by the argument x-team",
		operation(`set: { owner: me }, body: { owner: string }`):        "set both by set and by the argument owner",
		operation(`set: { owner: me }, query: { owner: string }`):       "the caller still chooses the one in the query",
	})
}

func TestAnArgumentThatIsNotSentMustBeReadByName(t *testing.T) {
	const unsent = `nothing says where the argument "id" is sent`
	with := func(keys, selector string) string {
		return `tools: { a: { input: { id: string }, ` + keys + `, http: { request: "GET http://127.0.0.1:1/", select: ` + selector + ` } } }`
	}
	enginetest.Lint(t, map[string]string{
		with(`require: [$state.valid]`, `$result`):           unsent,
		with(`require: ['$state.id == "id"']`, `$result.id`): unsent,
		with(`require: ['id != ""']`, `$result`):             "",
		with(`confirm: '$args["id"] == "1"'`, `$result`):     "",
		with(`title: a`, `"$result[id]"`):                    "",
		with(`title: a`, `$args`):                            "",
	})
}
