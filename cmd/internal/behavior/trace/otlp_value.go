package trace

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

// A span holds the fields of an OTLP span that steps need. An event has the
// same Name and Attributes.
type span struct {
	Name, SpanID, ParentSpanID                 string
	StartTimeUnixNano, EndTimeUnixNano, Flags  number
	DroppedAttributesCount, DroppedEventsCount number
	Kind                                       json.RawMessage
	Attributes                                 attributes
	Status                                     struct {
		Code    json.RawMessage
		Message string
	}
}

func (s span) failed() bool {
	code := asText(s.Status.Code)
	return code == "2" || code == "STATUS_CODE_ERROR" || s.Attributes.text("error.type") != ""
}

// A number is an unsigned integer, which OTLP may write as a string.
type number uint64

func (n *number) UnmarshalJSON(data []byte) error {
	if isEmpty(data) {
		return nil
	}
	value, err := strconv.ParseUint(asText(data), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40s is not a whole number", data)
	}
	*n = number(value)
	return nil
}

type attributes []struct {
	Key   string
	Value anyValue
}

// An anyValue is OTLP's tagged form of a JSON value.
type anyValue struct {
	StringValue, BytesValue, BoolValue, DoubleValue json.RawMessage
	IntValue                                        json.Number
	ArrayValue                                      *struct{ Values []anyValue }
	KvlistValue                                     *struct{ Values attributes }
}

// text returns the string of the first of the keys that has one.
func (a attributes) text(keys ...string) string {
	for _, key := range keys {
		for _, attribute := range a {
			if attribute.Key == key && !isEmpty(attribute.Value.StringValue) {
				return asText(attribute.Value.StringValue)
			}
		}
	}
	return ""
}

// check refuses a key that appears twice, at any depth.
func (a attributes) check(line int) error {
	keys := make([]string, len(a))
	for i, attribute := range a {
		keys[i] = attribute.Key
		if err := attribute.Value.check(line); err != nil {
			return err
		}
	}
	slices.Sort(keys)
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] {
			return damaged(line, "the attribute %.80q appears twice; keep one", keys[i])
		}
	}
	return nil
}

func (v anyValue) check(line int) error {
	if v.ArrayValue != nil {
		for _, value := range v.ArrayValue.Values {
			if err := value.check(line); err != nil {
				return err
			}
		}
	}
	if v.KvlistValue != nil {
		return v.KvlistValue.Values.check(line)
	}
	return nil
}

// object returns the attributes as plain JSON.
func (a attributes) object() object {
	o := make(object, len(a))
	for _, attribute := range a {
		if o[attribute.Key] = attribute.Value.StringValue; o[attribute.Key] == nil {
			o[attribute.Key] = encode(attribute.Value.plain())
		}
	}
	return o
}

func (v anyValue) plain() any {
	switch {
	case v.IntValue != "":
		return v.IntValue
	case v.ArrayValue != nil:
		values := make([]any, len(v.ArrayValue.Values))
		for i, value := range v.ArrayValue.Values {
			values[i] = value.plain()
		}
		return values
	case v.KvlistValue != nil:
		values := map[string]any{}
		for _, attribute := range v.KvlistValue.Values {
			values[attribute.Key] = attribute.Value.plain()
		}
		return values
	}
	for _, value := range []json.RawMessage{v.StringValue, v.BytesValue, v.BoolValue, v.DoubleValue} {
		if value != nil {
			return value
		}
	}
	return nil
}
