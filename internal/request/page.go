package request

import (
	"cmp"
	"strconv"
	"strings"
)

// A section is where a marker stands: among a page's own members, or in a part that is only about paging.
type section bool

const (
	own    section = false
	paging section = true
)

// A position says where a page starts. What is not known is 0.
type position struct {
	offset, number, size int
	hasOffset            bool
	byCursor             bool // it follows other pages, and how many is not known
}

func (p *position) note(m marker, text string) {
	n, err := strconv.Atoi(text)
	switch {
	case err != nil || n < 0:
	case m == offsetMarker:
		p.offset, p.hasOffset = n, true
	case m == pageMarker:
		p.number = max(n, 1)
	case m == pageIndexMarker:
		p.number = n + 1
	case m == sizeMarker:
		p.size = n
	}
}

func (p *position) noteRequest(m marker, text string) {
	if m == pageIndexMarker {
		m = pageMarker // JSON:API's page[number] counts from 1.
	}
	p.note(m, text)
	_, err := strconv.Atoi(text)
	isCursor := m == cursorMarker || m == tokenMarker || m == afterMarker || m == beforeMarker || err != nil && (m == pageMarker || m == offsetMarker)
	p.byCursor = p.byCursor || isCursor && text != ""
}

// A page is what one object of an answer says about the list that it holds.
type page struct {
	position
	items, total, count, pages int
	hasList, hasUsualList      bool
	isRecord                   bool
	fromZero                   bool // its pages are numbered from 0
	firstIsZero                bool // its own number is 0

	// Each of these pairs is set by a marker that says so outright.
	more, noMore           bool
	vagueMore, vagueNoMore bool
	hasToken, hasNoToken   bool

	hasNextPage, hasNext, hasAfter bool
	hasBefore, linksBack           bool
}

func (p *page) noteList(items int, usual bool) {
	if usual && !p.hasUsualList {
		p.items = 0
	}
	if usual || !p.hasUsualList {
		p.items = max(p.items, items)
	}
	p.hasList, p.hasUsualList = true, p.hasUsualList || usual
}

func (p *page) adoptList(inner *page) {
	if inner.hasList {
		p.noteList(inner.items, inner.hasUsualList)
	}
}

// note takes a marker's value as text. That of null is empty.
func (p *page) note(m marker, text string, in section) {
	p.position.note(m, text)
	n, _ := strconv.Atoi(text)
	leadsOn := text != "" && text != "false" && text != "0" && text != "-1"
	switch m {
	case moreMarker:
		p.more, p.noMore = p.more || text == "true", p.noMore || text == "false"
	case cutMarker:
		p.more = p.more || text == "true"
	case vagueMoreMarker:
		p.vagueMore, p.vagueNoMore = p.vagueMore || text == "true", p.vagueNoMore || text == "false"
	case lastMarker:
		p.vagueMore, p.vagueNoMore = p.vagueMore || text == "false", p.vagueNoMore || text == "true"
	case tokenMarker:
		p.hasToken = p.hasToken || leadsOn
	case nextPageMarker:
		p.hasNextPage = p.hasNextPage || leadsOn
	case nextMarker:
		isLink := strings.HasPrefix(text, "http") || strings.HasPrefix(text, "/") || strings.HasPrefix(text, "?")
		p.hasNextPage = p.hasNextPage || leadsOn && (in == paging || isLink)
		p.hasNext = leadsOn
	case previousMarker:
		p.linksBack = true
	case afterMarker:
		p.hasAfter = p.hasAfter || leadsOn && in == own
	case beforeMarker:
		p.hasBefore = true
	case offsetMarker:
		// Airtable's offset is a cursor.
		p.hasNextPage = p.hasNextPage || strings.HasPrefix(text, "itr")
	case pageMarker:
		p.firstIsZero = text == "0"
	case totalMarker:
		p.total = max(p.total, n)
	case countMarker:
		p.count = n
	case pageCountMarker, pageIndexesMarker:
		p.pages, p.fromZero = n, m == pageIndexesMarker
	case recordMarker:
		p.isRecord = p.isRecord || in == own
	}
	p.hasNoToken = p.hasNoToken || !leadsOn && (m == tokenMarker || m == nextPageMarker || m == nextMarker)
}

// hasMore trusts a flag over a cursor, and a cursor over arithmetic: many APIs send a cursor with their last page too.
func (p *page) hasMore(asked position) bool {
	isList := p.hasList && !p.isRecord
	switch {
	case p.more:
		return true
	case isList && (p.vagueMore || p.vagueNoMore):
		return p.vagueMore
	case p.noMore:
		return false
	case p.hasToken:
		return true
	case !isList:
		return false
	case p.hasNextPage || p.hasNext && p.linksBack && p.hasUsualList || p.hasAfter && p.hasBefore && p.hasUsualList:
		return true
	case p.hasNoToken || p.linksBack:
		return false
	}
	return p.endsBeforeTotal(asked)
}

func (p *page) endsBeforeTotal(asked position) bool {
	number, size := cmp.Or(p.number, asked.number), cmp.Or(p.size, asked.size)
	if p.fromZero && !p.firstIsZero {
		number++
	}
	total := p.total
	if total == 0 && p.hasUsualList {
		total = p.count
	}
	switch {
	case p.pages > 0 && number > 0:
		return number < p.pages
	case p.hasOffset:
		return p.items > 0 && p.offset+p.items < total
	case asked.hasOffset:
		return p.items > 0 && asked.offset+p.items < total
	case asked.byCursor:
		return false
	case number > 1:
		// A page that is not full is the last, and without its size nothing shows whether it is full.
		return size > 0 && p.items >= size && number*p.items < total
	}
	return p.items > 0 && p.items < total || p.pages > 1 && p.hasUsualList
}
