package trace

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/traitvec/traitvec/cmd/internal/behavior/unique"
)

// maxSpans bounds the memory of the index.
const maxSpans = 1_000_000

// A moment is a span's start or end, or an event, and where its JSON lies.
type moment struct {
	time         uint64
	offset, size int64
	line         int32
	what         uint8
}

// What a moment is, in the order that those at one time take. So an event is
// before a call only if the clock says so.
const (
	spanEnd = iota
	spanStart
	spanInstant // a span that starts and ends at one time
	spanEvent
)

// An index is what a first pass over OTLP JSON learns. Exporters write a span
// when it ends, so the file's order is not the run's.
type index struct {
	moments []moment
	events  int
	parents map[uint64]uint64 // of every span
	orphans map[uint64]int    // a parent not yet seen, and the line of its first child
	tools   map[uint64]*toolSpan
	ordered []*toolSpan // as in the file
}

// readSpans reads one OTLP export request, or one on each line.
func readSpans(whole region, r *run) error {
	x := index{parents: map[uint64]uint64{}, orphans: map[uint64]int{}, tools: map[uint64]*toolSpan{}}
	x.moments = make([]moment, 0, min(whole.size/32, 2*maxSpans)) // growing it would hold two copies
	err := whole.scan().each(func(v region) error { return x.descend(v, "resourceSpans", "scopeSpans", "spans") })
	if err == nil {
		err = x.findEchoes()
	}
	if err != nil {
		return err
	}
	slices.SortFunc(x.moments, func(a, b moment) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.what, b.what), cmp.Compare(a.offset, b.offset))
	})
	x.parents = nil
	g := newGenAI(r, x.ordered)
	for _, m := range x.moments {
		if err := g.moment(m.what, region{file: whole.file, offset: m.offset, size: m.size, line: int(m.line)}); err != nil {
			return err
		}
	}
	orphan := 0
	for _, line := range x.orphans {
		orphan = min(cmp.Or(orphan, line), line)
	}
	if orphan > 0 {
		return cutOff(orphan, "this span's parent is not in the file; export the spans after the run has ended")
	}
	if err := g.called.cover(g.mentioned); err != nil {
		return err
	}
	if r.last.Kind == "" {
		return damaged(1, "no span has GenAI messages or records a tool call; have the instrumentation capture content")
	}
	return r.finished(g.stop)
}

// descend follows keys through nested arrays to the spans.
func (x *index) descend(v region, keys ...string) error {
	if len(keys) == 0 {
		return x.span(v)
	}
	m, err := v.members(keys[0], "resource_spans", "scope_spans", "instrumentationLibrarySpans")
	if err != nil {
		return err
	}
	if _, ok := m[keys[0]]; len(m) > 1 || len(m) == 1 && !ok {
		return damaged(v.line, "spans lie under a key that is not OTLP JSON's; write resourceSpans and scopeSpans")
	}
	if keys[0] == "resourceSpans" && len(m) == 0 {
		return damaged(v.line, "this has no resourceSpans; keep only the export of traces in the file")
	}
	return m[keys[0]].elements(func(inner region) error { return x.descend(inner, keys[1:]...) })
}

func (x *index) span(v region) error {
	const remoteParent = 0x200 // SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
	var s struct {
		span
		Events json.RawMessage
	}
	if err := v.decodeCaseless(&s, unique.Everywhere); err != nil {
		return err
	}
	id, err := strconv.ParseUint(s.SpanID, 16, 64)
	parent, parentErr := strconv.ParseUint(cmp.Or(s.ParentSpanID, "0"), 16, 64)
	start, end := uint64(s.StartTimeUnixNano), uint64(s.EndTimeUnixNano)
	_, twice := x.parents[id]
	switch {
	case err != nil || parentErr != nil:
		return damaged(v.line, "spanId and parentSpanId must be 16 hexadecimal digits")
	case twice:
		return damaged(v.line, "the span %s appears twice; keep one", s.SpanID)
	case end == 0:
		return cutOff(v.line, "the span %s has not ended", s.SpanID)
	case start == 0 || end < start:
		return damaged(v.line, "the span %s has no start, or ends before it", s.SpanID)
	case s.DroppedEventsCount > 0 || s.DroppedAttributesCount > 0:
		return damaged(v.line, "the span %s lost events or attributes; raise the SDK's span limits", s.SpanID)
	}
	x.parents[id] = parent
	delete(x.orphans, id)
	if _, seen := x.parents[parent]; parent != 0 && !seen && s.Flags&remoteParent == 0 {
		x.orphans[parent] = cmp.Or(x.orphans[parent], v.line)
	}
	if t := s.asTool(); t != nil {
		t.id, t.where = id, region{file: v.file, offset: v.offset, size: v.size, line: v.line}
		x.tools[id], x.ordered = t, append(x.ordered, t)
	}
	if start == end {
		err = x.add(spanInstant, start, v)
	} else {
		err = cmp.Or(x.add(spanStart, start, v), x.add(spanEnd, end, v))
	}
	if err != nil || isEmpty(s.Events) {
		return err
	}
	m, err := v.members("events")
	if err != nil {
		return err
	}
	return m["events"].elements(x.event)
}

func (x *index) event(v region) error {
	var e struct{ TimeUnixNano number }
	if err := v.decode(&e); err != nil {
		return err
	}
	if e.TimeUnixNano == 0 {
		return damaged(v.line, "an event has no timeUnixNano")
	}
	x.events++
	return x.add(spanEvent, uint64(e.TimeUnixNano), v)
}

func (x *index) add(what uint8, time uint64, v region) error {
	if len(x.parents)+x.events > maxSpans {
		return damaged(v.line, "over the limit of %d spans and events; export fewer", maxSpans)
	}
	x.moments = append(x.moments, moment{time, v.offset, v.size, int32(v.line), what})
	return nil
}
