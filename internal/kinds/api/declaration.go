package api

import "github.com/mcptool/mcptool/internal/config"

// Key declares a tool of this kind.
var Key = config.KindKey[*HTTP]{Name: Kind.Name, Doc: "one operation of an API."}

// HTTP is the value of the key http.
type HTTP struct {
	config.Decl
	API          config.String             `key:"api" doc:"The name of an entry of apis."`
	Request      config.String             `key:"request,required,short" doc:"METHOD /path on an api, or METHOD https://host/path. Each {name} is an argument."`
	Path         *config.Node              `key:"path" shape:"fields" doc:"Types for the path's arguments."`
	Query        *config.Node              `key:"query" shape:"queryFields" doc:"Arguments sent in the query, and templates over $caller and $state."`
	Header       *config.Node              `key:"header" shape:"fields" doc:"Arguments sent as headers."`
	Headers      config.Map[config.String] `key:"headers" doc:"Fixed headers of this request, beside the api's. Values may hold secrets, and templates over $caller and $state."`
	Body         *config.Node              `key:"body" shape:"fields" doc:"Arguments sent as a JSON body."`
	Form         *config.Node              `key:"form" shape:"fields" doc:"Arguments sent as a form."`
	Multipart    *config.Node              `key:"multipart" shape:"fields" doc:"Arguments sent as the parts of a multipart form. They may have type file."`
	Raw          *config.Node              `key:"raw" shape:"fields" doc:"One argument, text or a file, that is sent as the whole body."`
	Set          *config.Node              `key:"set" doc:"Body values that the caller can neither see nor change."`
	Paginate     *Paginate                 `key:"paginate" doc:"Reads page after page, and joins their items."`
	Select       config.String             `key:"select" doc:"An expression over $result and $response that trims the answer."`
	Unrestricted config.Bool               `key:"unrestricted" doc:"Admits that none of the API's restrictions applies to this operation."`
}

// Paginate says how an operation gets from one page to the next. With no other way given, that is the Link header.
type Paginate struct {
	config.Decl
	Follow    config.String `key:"follow,short" enum:"link" doc:"Follows the Link header."`
	Next      config.String `key:"next" doc:"An expression that gives the URL of the next page."`
	Cursor    config.String `key:"cursor" doc:"An expression that gives the cursor of the next page."`
	Param     config.String `key:"param" doc:"The parameter that takes the cursor."`
	Page      config.String `key:"page" doc:"The parameter that takes a page's number."`
	FirstPage config.String `key:"first_page" doc:"The number of the first page: 0, or by default 1."`
	Offset    config.String `key:"offset" doc:"The parameter that takes the number of items to pass over."`
	In        config.String `key:"in" enum:"query,body,header" doc:"Where that parameter goes. Default: the body or form if there is one, else the query."`
	Items     config.String `key:"items" doc:"An expression that gives a page's list. Default: $result."`
	More      config.String `key:"more" doc:"An expression that is false on the last page."`
	MaxItems  config.Count  `key:"max_items" doc:"The most items that one call returns. Default: 1000."`
}
