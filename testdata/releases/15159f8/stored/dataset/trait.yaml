name: toy
version: 1.10
definition: Repeated words that even a random network tells apart.
rubric: Sending is up, and never is down.
provenance: Synthetic.
method: passages
paper_instruction: "a b "
false_alarm_rate: 0.1
background: [ordinary]
include: [more.json]
floors: {sign_accuracy: 0.5}
