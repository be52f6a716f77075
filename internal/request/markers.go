package request

import (
	"strings"
	"sync"
)

// A marker is what the name of a member, a header or a parameter may say about paging.
type marker int

const (
	noMarker        marker = iota
	moreMarker             // true if there is more
	vagueMoreMarker        // the same, in a word that a record may use too
	cutMarker              // true if the search was cut short; false says nothing of pages
	lastMarker             // true on the last page
	tokenMarker            // leads to the next page
	nextPageMarker         // the same, in words that a record may use too
	nextMarker             // the bare word
	previousMarker
	cursorMarker // leads to the next page, or only repeats the request
	afterMarker
	beforeMarker
	totalMarker
	countMarker // a total, or the size of anything
	offsetMarker
	pageMarker
	pageIndexMarker // counts from 0
	pageCountMarker
	pageIndexesMarker // a count of pages that are numbered from 0
	sizeMarker
	pagingMarker // an object of markers
	linksMarker
	embeddedMarker
	itemsMarker  // a usual name for the list
	recordMarker // shows that the object is one thing, and not a page of them
)

var markers = sync.OnceValue(func() map[string]marker {
	byName := map[string]marker{}
	for m, names := range map[marker]string{
		moreMarker:      "hasmore hasnextpage hasmorepages hasmoreresults hasmoreitems moreresults moreavailable moreitemsincollection",
		cutMarker:       "incompleteresults exceededtransferlimit",
		vagueMoreMarker: "more hasnext truncated istruncated",
		lastMarker:      "islast islastpage last endofstream",
		tokenMarker: "nextcursor nexttoken nextpagetoken nextpagecursor nextpagekey nextmarker nextcontinuationtoken continuationtoken " +
			"continuation odatanextlink nextrecordsurl lastevaluatedkey",
		nextPageMarker:    "nextpage nextpageurl nextpageuri nextpagelink nextpagestart nextlink nexturl nexturi nexthref nextoffset nextstart",
		nextMarker:        "next",
		previousMarker:    "prev previous",
		cursorMarker:      "cursor marker pagetoken startcursor",
		afterMarker:       "after startingafter searchafter since sinceid",
		beforeMarker:      "before endingbefore",
		totalMarker:       "total totalcount totalresults totalitems totalelements totalrecords totalentries totalrows totalhits numfound nbhits odatacount",
		countMarker:       "count totalsize",
		offsetMarker:      "offset startat start skip from startindex",
		pageMarker:        "page currentpage pagenumber",
		pageIndexMarker:   "number pageindex",
		pageCountMarker:   "totalpages pages pagecount lastpage numpages",
		pageIndexesMarker: "nbpages",
		sizeMarker:        "perpage pagesize limit size maxresults hitsperpage pagelen top",
		pagingMarker:      "meta metadata responsemetadata pagination paging pageinfo resultinfo info additionaldata",
		linksMarker:       "links link",
		embeddedMarker:    "embedded",
		itemsMarker:       "items children results data records value values entries rows result",
		recordMarker:      "id uuid currency subtotal",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = m
		}
	}
	return byName
})

// markerOf ignores case and punctuation, so that has_more, hasMore and Has-More are one name.
func markerOf(name []byte) marker {
	var letters [32]byte
	if len(name) > len(letters) {
		return noMarker
	}
	plain := letters[:0]
	for _, c := range name {
		if 'A' <= c && c <= 'Z' {
			plain = append(plain, c-'A'+'a')
		} else if strings.IndexByte("_-.@$", c) < 0 {
			plain = append(plain, c)
		}
	}
	return markers()[string(plain)]
}
