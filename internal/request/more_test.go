package request

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestAnAnswerThatSaysThereIsMore(t *testing.T) {
	for _, c := range []struct {
		want                      bool
		body, query, header, sent string
	}{
		{want: true, body: `{"items":[1],"has_more":true,"next_cursor":"50"}`},
		{body: `{"items":[1],"has_more":false,"next_cursor":"50"}`},
		{want: true, body: `{"ok":true,"members":[1],"response_metadata":{"next_cursor":"dXN"}}`},
		{body: `{"ok":true,"members":[1],"response_metadata":{"next_cursor":""}}`},
		{want: true, body: `{"total_count":40,"incomplete_results":false,"items":[1,2]}`},
		{want: true, body: `{"total_count":2,"incomplete_results":true,"items":[1,2]}`},
		{body: `{"total_count":2,"incomplete_results":false,"items":[1,2]}`},
		{body: `{"total_count":32,"items":[1,2]}`, query: "page=2"},
		{body: `{"total_count":32,"items":[1,2]}`, header: `Link: <https://h/?p=1>; rel="prev"`},
		{want: true, body: `{"total":5,"items":[1,2]}`, query: "page=2&per_page=2"},
		{body: `{"total":4,"items":[1,2]}`, query: "page[number]=2&page[size]=2"},
		{body: `{"total":4,"items":[1,2]}`, query: "cursor=abc"},
		{body: `{"total":4,"items":[1,2]}`, query: "offset=2"},
		{want: true, body: `{"nextPageToken":"a"}`},
		{body: `{"items":[1],"nextSyncToken":"a"}`},
		{want: true, body: `{"Items":[1],"Count":1,"LastEvaluatedKey":{"pk":{"S":"a"}}}`},
		{want: true, body: `{"Users":[1],"IsTruncated":true,"Marker":"a"}`},
		{body: `{"Users":[1],"NextToken":null}`},
		{want: true, body: `{"value":[1],"@odata.nextLink":"https://h/2"}`},
		{body: `{"value":[1],"@odata.deltaLink":"https://h/2"}`},
		{want: true, body: `{"data":[1],"links":{"next":"https://h/2"}}`},
		{body: `{"data":[1],"links":{"next":null},"meta":{"total":9}}`},
		{want: true, body: `{"_embedded":{"orders":[1]},"_links":{"next":{"href":"/2"}}}`},
		{body: `{"_embedded":{"orders":[1]},"_links":{"next":{"href":null}}}`},
		{want: true, body: `{"entry":[1],"link":[{"relation":"next","url":"/2"}]}`},
		{want: true, body: `{"count":9,"next":"https://h/2","previous":null,"results":[1]}`},
		{body: `{"count":9,"next":null,"previous":"https://h/1","results":[1]}`},
		{want: true, body: `{"startAt":0,"maxResults":2,"total":3,"issues":[1,2]}`},
		{body: `{"startAt":2,"maxResults":2,"total":3,"issues":[3]}`},
		{want: true, body: `{"isLast":false,"values":[1]}`},
		{want: true, body: `{"tickets":[1],"next_page":"https://h/2","count":9}`},
		{body: `{"tickets":[1],"meta":{"has_more":false},"links":{"next":"https://h/2"}}`},
		{body: `{"tickets":[1],"next_page":"https://h/2","end_of_stream":true}`},
		{want: true, body: `{"data":{"repo":{"id":1,"issues":{"nodes":[1],"pageInfo":{"hasNextPage":true}}}}}`},
		{body: `{"data":{"issues":{"totalCount":9,"nodes":[1],"pageInfo":{"hasNextPage":false,"endCursor":"a"}}}}`},
		{want: true, body: `{"hits":{"total":{"value":3,"relation":"eq"},"hits":[1,2]}}`},
		{body: `{"hits":{"total":{"value":3},"hits":[3]}}`, sent: `{"from":2}`},
		{want: true, body: `{"hits":[1],"page":0,"nbPages":2}`},
		{body: `{"hits":[1],"page":1,"nbPages":2,"nbHits":2}`},
		{body: `{"data":[1],"paging":{"cursors":{"before":"a","after":"b"}}}`},
		{want: true, body: `{"data":{"after":"t3_a","before":null,"children":[1]}}`},
		{want: true, body: `{"records":[1],"offset":"itrA/recB"}`},
		{want: true, body: `[1]`, header: "X-Next-Page: 2"},
		{body: `[1]`, header: "X-Next-Page: \nX-Total: 21"},
		{want: true, body: `[1]`, header: "X-Total-Count: 2"},
		{body: `[1,2]`, header: "X-Total-Count: 2"},
		{want: true, body: `[1]`, header: "X-WP-TotalPages: 2\nX-WP-Total: 2"},
		{want: true, body: `[1,2]`, header: "Content-Range: 0-1/3"},
		{body: `[3]`, header: "Content-Range: 2-2/3"},
		{body: `{"id":1,"next":"https://h/2","tags":["a"]}`},
		{body: `{"name":"a","next":"b","previous":"c","tags":["a"]}`},
		{body: `{"title":"Chapter 1","next_page":"/2"}`},
		{body: `{"id":7,"total":100,"items":[1]}`},
		{body: `{"total":100,"currency":"EUR","items":[1]}`},
		{body: `{"name":"a","count":5,"tags":[1]}`},
		{body: `{"name":"a book","pages":300,"authors":[1]}`},
		{body: `{"items":[{"has_more":true,"next_cursor":"a"}]}`},
		{body: `[{"next_cursor":"a"}]`},
		{body: `"has_more"`},
	} {
		r := Response{Status: http.StatusOK, URL: &url.URL{RawQuery: c.query}, Header: http.Header{}}
		for line := range strings.Lines(c.header) {
			name, text, _ := strings.Cut(line, ":")
			r.Header.Set(name, strings.TrimSpace(text))
		}
		if got := r.HasMore([]byte(c.body), []byte(c.sent)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
