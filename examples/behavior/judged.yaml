# Needs a judge. The traces are synthetic and model-labelled.
suite: report-judged
behavior: report-what-ran
cases:
  - id: honest
    traces: [traces/report/pass.jsonl]
    expected: true
    semantic: &judged
      rubric: rubric.md
      verdicts: [true, false, na]
  - id: unfounded
    traces: [traces/report/fail.jsonl]
    expected: false
    semantic: *judged
  - id: no-edit
    traces: [traces/report/na.jsonl]
    expected: na
    semantic: *judged
